"""Checks that each value is printed on the page, and in its role."""
