"""Figures as tables, plots and parts of the manual."""
