"""How large input may be. Each limit is far above real use, and input past it is refused before any work is done."""

import decimal

MAX_RECORD_BYTES = 4 * 1024 * 1024
MAX_NESTING = 32
MAX_LINES = 20_000
MAX_WHOLE_DIGITS = 15
MAX_DECIMALS = 20  # a float that a model printed in full has 17
MAX_ID_CHARACTERS = 512
MAX_TEXT_CHARACTERS = 10_000

# A telephone bill of 200 pages, with 70 calls to a page in 8 columns, has 112,000 cells and some 85,000 tokens.
MAX_PAGE_CELLS = 300_000
MAX_PAGE_TOKENS = 150_000
MAX_PAGE_WORDS = 600_000  # each sign that is no letter or digit counts as one
MAX_PAGE_CHARACTERS = 8_000_000  # once words are spaced out as their boxes say

# Wide enough that no sum or product of numbers within the limits is rounded.
EXACT_ARITHMETIC = decimal.Context(prec=120)


class PageTooLarge(ValueError):
    """A page is past one of the limits above, and is not read.

    >>> print(PageTooLarge(MAX_PAGE_CELLS, "cells"))
    the page has more than 300,000 cells
    """

    def __str__(self) -> str:
        return "the page has more than {:,} {}".format(*self.args)
