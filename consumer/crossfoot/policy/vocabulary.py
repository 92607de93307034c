"""A user's additions to the words that label things on a page."""

Vocabulary = dict[str, list[str]]
