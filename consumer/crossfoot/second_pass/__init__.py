"""A model reads the page again. `advance` decides and does no I/O; only `client` talks to the model."""

from crossfoot.second_pass.course import advance
from crossfoot.second_pass.requests import Request

__all__ = ["Request", "advance"]
