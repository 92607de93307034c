"""The messages that Crossfoot reads and writes, as types."""
