"""The error that is shown to a person as a message, without a traceback."""


class CrossfootError(Exception):
    """Something is wrong with the input or the surroundings, and the message says what."""
