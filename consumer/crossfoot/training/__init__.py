"""Fits the weights by which a page's candidates are scored, and measures them on layouts that the fit has not seen."""
