"""A second reading of the page by a model."""
