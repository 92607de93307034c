"""The checks of a text that explains a price."""
