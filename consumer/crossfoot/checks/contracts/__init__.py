"""The checks of a period that was read from a contract."""
