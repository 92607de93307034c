"""The checks, one to a file."""
