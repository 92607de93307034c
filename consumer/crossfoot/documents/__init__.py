"""The values that Crossfoot reads and writes, and how each is read from untrusted input."""
