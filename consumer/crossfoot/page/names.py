"""Company names: where each is printed, and whether it is printed in full."""

import re

from rapidfuzz.fuzz import partial_ratio_alignment

from crossfoot.page.spellings import Spellings
from crossfoot.page.text import PageText, Place
from crossfoot.text.folding import fold
from crossfoot.text.legal_forms import NAME_WORD, legal_form_of, split_legal_form
from crossfoot.text.names import TRADING_AS, with_umlauts_spelt_out

_REST_OF_NAME = re.compile(r"(?:[,.]? ?(?:& )?\(?[^\W\d_]++\.?\)?){1,7}")
_IN_AN_ADDRESS = re.compile(r"[-\w.]*(?:@|\.[a-z]{2,3}\b)")
_ASIDE = re.compile(r" ?\([^()\n]{1,20}\)")
_AND = re.compile(r" (?:and|und|et|y|e|en|och) ")
_ALIAS = re.compile(rf" {TRADING_AS.pattern} | \(|\)$")
_SPELT_OUT_UMLAUT = re.compile(r"(?<=[aou])e")
_TWO_MORE_WORDS = re.compile(r"(?: (?:& )?[^\W\d_]++(?:[-&'][^\W\d_]++)?){2,6}(?= *$|  | \()")
_LONGEST_NAME = 200
_SHORTEST_MISREAD = 6
_LEAST_RESEMBLANCE = 85


class Names:
    def __init__(self, grid: PageText, spellings: Spellings) -> None:
        self._grid, self._spellings = grid, spellings
        self._found: dict[str, list[Place]] = {}

    def find(self, name: str) -> list[Place]:
        """Where a name stands, in the closest spelling that the page has of it."""
        if name not in self._found:
            self._found[name] = self._find(name[:_LONGEST_NAME])
        return self._found[name]

    def longer_name(self, name: str) -> Place | None:
        """The name that this one only begins, if it never stands on its own."""
        if split_legal_form(fold(name[:_LONGEST_NAME]))[1] is not None:
            return None
        places = [place for place in self.find(name) if not _IN_AN_ADDRESS.match(self._grid.after(place.end))]
        continued = {place: self._continued(place) for place in places}
        longer = next(filter(None, continued.values()), None)
        if longer is None:
            return None
        next_words = {self._next_word(place) for place in places if continued[place]}
        return longer if all(self._next_word(place) in next_words for place in places) else None

    def _next_word(self, place: Place) -> str:
        return self._grid.after(place.end)[:_LONGEST_NAME].removeprefix(" ").partition(" ")[0]

    def _continued(self, place: Place) -> Place | None:
        """A brand may be followed by one word, as in Acme Superstore, unless a legal form shows it to be a name."""
        end, words_before, form = self._legal_form_after(place)
        if form:
            return Place(place.start, end) if words_before else None
        more = _TWO_MORE_WORDS.match(self._grid.after(place.end))
        is_one_word = " " not in self._grid.text[place.start : place.end]
        starts_its_line = not self._grid.before(place.start).strip()
        return Place(place.start, place.end + more.end()) if more and is_one_word and starts_its_line else None

    def resembling(self, name: str) -> Place | None:
        value = fold(name[:_LONGEST_NAME])
        near = partial_ratio_alignment(value, self._grid.text, score_cutoff=_LEAST_RESEMBLANCE)
        if near is None or len(value) < _SHORTEST_MISREAD:
            return None
        words = NAME_WORD.finditer(self._grid.text, max(0, near.dest_start - 20), near.dest_end + 20)
        touched = [word for word in words if word.end() > near.dest_start and word.start() < near.dest_end]
        return Place(touched[0].start(), touched[-1].end()) if touched else None

    def _find(self, name: str) -> list[Place]:
        value = fold(name)
        if places := self._whole(value) or self._spellings.find_wrapped(value):
            return places
        for spelling in _other_spellings(name):
            core, form = split_legal_form(spelling)
            if places := [place for place in self._respelt(core) if self._allows(place, form)]:
                return places
        if places := self._around_an_aside(value):
            return places
        parts = [part for part in _ALIAS.split(value) if part]
        if len(parts) == 2 and all(found := [self._whole(split_legal_form(part)[0]) for part in parts]):
            return found[0]
        return []

    def _around_an_aside(self, value: str) -> list[Place]:
        """Acme (UK) Ltd goes by Acme Ltd."""
        core, form = split_legal_form(value)
        asides = [(place, _ASIDE.match(self._grid.text, place.end)) for place in self._whole(core)]
        return [place for place, aside in asides if aside and self._allows(Place(place.start, aside.end()), form)]

    def _whole(self, value: str) -> list[Place]:
        grid = self._grid
        return [place for place in grid.places_of(value) if self._is_apart(place)] or [
            place for place in self._spellings.find(value) if grid.stands_alone(place)
        ]

    def _is_apart(self, place: Place) -> bool:
        """A branch's number may touch the name."""
        text = self._grid.text
        is_numbered = text[place.end - 1].isalpha() and text[place.end : place.end + 2].isdigit()
        return self._grid.stands_alone(place) or (is_numbered and not text[place.start - 1 : place.start].isalnum())

    def _respelt(self, core: str) -> list[Place]:
        misread = self._spellings.find_misread(core) if len(core) >= _SHORTEST_MISREAD else []
        whole = self._whole(core) or [place for place in misread if self._grid.stands_alone(place)]
        return whole or self._spellings.find_wrapped(core)

    def _allows(self, place: Place, form: str | None) -> bool:
        """A legal form may be left out, but Acme Ltd is neither Acme GmbH nor Acme Foods Ltd."""
        word_before = "".join(self._grid.before(place.start).split()[-1:])
        if form and legal_form_of(word_before) == form:
            return True
        _, words_before, printed_form = self._legal_form_after(place)
        return not (form and printed_form) or (printed_form == form and not words_before)

    def _legal_form_after(self, place: Place) -> tuple[int, int, str | None]:
        """Where the next legal form in the cell ends, how many words come before it, and which it is."""
        rest = _REST_OF_NAME.match(self._grid.after(place.end)[:60])
        words = list(NAME_WORD.finditer(rest[0])) if rest else []
        for first in range(len(words)):
            for last in range(len(words), first, -1):
                if form := legal_form_of("".join(word[0] for word in words[first:last])):
                    return place.end + words[last - 1].end(), first, form
        return place.end, 0, None


def _other_spellings(name: str) -> list[str]:
    """Müller & Co may be printed as Mueller and Co, and the reverse."""
    value = fold(name)
    vowels = (value, fold(with_umlauts_spelt_out(name)), _SPELT_OUT_UMLAUT.sub("", value))
    return list({each: None for text in vowels for each in (text, _AND.sub(" ", text), text.replace("&", "and"))})
