"""Finds numbers, dates, names and their labels in page text."""
