"""The numbers of other documents that a page cites."""

from itertools import dropwhile, islice, pairwise, takewhile

from crossfoot.page.grid import Grid
from crossfoot.page.labels import Labels
from crossfoot.page.lexicon import UNKNOWN
from crossfoot.page.meanings import DOCUMENTS, NumberRole, number_role
from crossfoot.page.tokens import Token, Tokens
from crossfoot.page.vocabulary import Phrases, Vocabulary

_MOST_CITED = 12
_MOST_TOKENS = 200
_REACH = 60
_SHORTEST = 3


class Citations:
    def __init__(self, grid: Grid, tokens: Tokens, labels: Labels, phrases: Phrases, vocabulary: Vocabulary) -> None:
        self._grid, self._tokens, self._labels, self._vocabulary = grid, tokens, labels, vocabulary
        self._phrases = phrases

    def replaced(self) -> list[str]:
        """The numbers that follow each "replaces", "corrects" or the like."""
        found = []
        for place in self._phrases.of("replaces")[:_MOST_CITED]:
            tokens = dropwhile(lambda token: token.kind == "date", self._tokens.within(place.end, place.end + _REACH))
            numbers = list(takewhile(lambda token: token.kind in ("code", "integer"), tokens))
            if numbers and self._is_of_a_bill(self._grid.text[place.start : numbers[0].start], numbers[0]):
                joined = (each for one, each in pairwise(numbers) if each.start - one.end <= len(", and "))
                found += [number.text for number in (numbers[0], *joined)]
        return found[:_MOST_CITED]

    def labelled(self, *roles: NumberRole) -> list[str]:
        numbers = islice(filter(_is_a_number, self._tokens.all), _MOST_TOKENS)
        found = ((token, self._labels.find(token, number_role)) for token in numbers)
        return list(dict.fromkeys(token.text for token, label in found if label and label[1] in roles))[:_MOST_CITED]

    def _is_of_a_bill(self, words: str, number: Token) -> bool:
        """Not in "Replacement valve 417", nor in "Replacement hinge for the door on invoice 5511"."""
        kinds = self._vocabulary.read(words, ("replaces", *DOCUMENTS, "number"))
        names_a_bill = not set(DOCUMENTS).isdisjoint(kinds)
        if self._grid.is_priced(self._grid.row_index(number.start)):
            return names_a_bill and kinds.count(UNKNOWN) < 2
        return names_a_bill or _is_a_number(number) or len(words.split()) == 2


def _is_a_number(token: Token) -> bool:
    return token.kind in ("code", "integer") and len(token.text) >= _SHORTEST
