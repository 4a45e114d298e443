"""The last stage: boots an image, and reads its console."""
