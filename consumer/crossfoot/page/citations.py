"""The numbers of other documents that a page cites."""

from itertools import islice

from crossfoot.page.grid import Grid
from crossfoot.page.labels import Labels
from crossfoot.page.meanings import NumberRole, number_role
from crossfoot.page.tokens import Token, Tokens
from crossfoot.page.vocabulary import Vocabulary

_MOST_CITED = 12
_MOST_TOKENS = 200
_REACH = 60
_SHORTEST = 3


class Citations:
    def __init__(self, grid: Grid, tokens: Tokens, labels: Labels, vocabulary: Vocabulary) -> None:
        self._grid, self._tokens, self._labels, self._vocabulary = grid, tokens, labels, vocabulary

    def replaced(self) -> list[str]:
        """The first number after each "replaces", "corrects" or the like, but not in "Replacement valve 417"."""
        places = (place for each in self._vocabulary.find(self._grid, ("replaces",)).values() for place in each)
        found = []
        for place in islice(places, _MOST_CITED):
            numbers = filter(_is_a_number, self._tokens.within(place.end, place.end + _REACH))
            if (number := next(numbers, None)) and not self._is_an_item(number):
                found.append(number.text)
        return found

    def labelled(self, *roles: NumberRole) -> list[str]:
        numbers = islice(filter(_is_a_number, self._tokens.all), _MOST_TOKENS)
        found = ((token, self._labels.find(token, number_role)) for token in numbers)
        return list(dict.fromkeys(token.text for token, label in found if label and label[1] in roles))[:_MOST_CITED]

    def _is_an_item(self, number: Token) -> bool:
        names_a_bill = "invoice" in self._vocabulary.read(self._grid.before(number.start), ("invoice",))
        return self._grid.is_priced(self._grid.row_index(number.start)) and not names_a_bill


def _is_a_number(token: Token) -> bool:
    return token.kind in ("code", "integer") and len(token.text) >= _SHORTEST
