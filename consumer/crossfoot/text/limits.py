"""How large input may be. Each limit is far above real use, and input past it is refused before any work is done."""

import decimal

MAX_RECORD_BYTES = 4 * 1024 * 1024
MAX_NESTING = 32
MAX_LINES = 20_000
MAX_WHOLE_DIGITS = 15
MAX_DECIMALS = 20  # a float that a model printed in full has 17
MAX_ID_CHARACTERS = 512
MAX_TEXT_CHARACTERS = 10_000

# Wide enough that no sum or product of numbers within the limits is rounded.
EXACT_ARITHMETIC = decimal.Context(prec=120)
