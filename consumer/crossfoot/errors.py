"""The errors that the whole package knows."""


class CrossfootError(Exception):
    """Something is wrong with the input or the surroundings, and the message says what. It needs no traceback."""


class Ambiguous(ValueError):
    """A number, date or currency can be read in more than one way."""
