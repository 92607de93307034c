"""Loads word lists: TOML files whose entries are phrases parted by commas."""

import tomllib
from functools import cache
from importlib.resources import files

from crossfoot.text.folding import fold

WordList = dict[str, dict[str, list[str]]]


@cache
def load_word_list(package: str, path: str) -> WordList:
    """A package's data file, with each entry folded and split into its phrases."""
    tables = tomllib.loads(files(package).joinpath(path).read_text(encoding="utf-8"))
    return {
        heading: {key: [phrase.strip() for phrase in fold(phrases).split(",")] for key, phrases in table.items()}
        for heading, table in tables.items()
    }
