"""The second stage: makes a whole, checked and placed system of a spec's entries."""
