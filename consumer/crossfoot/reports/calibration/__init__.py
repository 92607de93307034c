"""Measures the checks on labelled events."""
