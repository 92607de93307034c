"""Fits the weights that score a value without a label, and measures them on layouts that the fit has not seen."""
