"""The timeline and the people, each line a sentence that the book prints."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from thinkpersona.english import kinship, names, words
from thinkpersona.graph.life import Person, Statement
from thinkpersona.graph.schema import Citation
from thinkpersona.library.book import leaning
from thinkpersona.library.book.order import year_of
from thinkpersona.library.book.text import Typesetter, size

_BRIEF = 55  # words in a line
_FULL = 6  # words that carry meaning
_OFTEN = 3  # mentions, of somebody with no tie to the narrator
_REPEATS = 0.3  # the share of a line's words that the year's first has too


class Line(NamedTuple):
    label: str
    text: str
    anchor: str
    note: str = ""


@dataclass(frozen=True)
class Lists:
    setter: Typesetter
    anchors: Mapping[Citation, str]  # of the sentences that may be quoted

    def timeline(self) -> Iterator[Line]:
        told = (s for s in self.setter.life.statements if self._is_quotable(s) and _says_what(s))
        dated = [(year, said) for said in told if (year := year_of(said, self.setter))]
        dated.sort(key=lambda each: (each[0], leaning.leans(each[1].told), -each[1].salience))
        for year, group in groupby(dated, key=lambda each: each[0]):
            best, *others = (said for _, said in group)
            sure = any(said.when and said.when.how == "said" for said in (best, *others))
            more = [said for said in others if _adds_to(best, said)][:1]
            for said in sorted([best, *more], key=lambda said: said.cited.start):
                yield self._line(f"{'about ' * (not sure)}{year}", said)

    def people(self) -> Iterator[Line]:
        """The family first, and then those who are most spoken of."""
        people, used = self.setter.life.people, set[Citation]()
        known = [who for who in people if who.role or len(who.mentions) >= _OFTEN]
        for who in sorted(known, key=lambda p: (not kinship.family(p.role), -len(p.mentions))):
            if (who.name or _is_somebody(who)) and (said := self._introduction(who, used)):
                used.add(said.cited)
                name, role = self.setter.spelling.meant(who.name), f"my {who.role}" * bool(who.role)
                yield self._line(name or role.capitalize(), said)._replace(note=role * bool(name))

    def _introduction(self, who: Person, used: set[Citation]) -> Statement | None:
        """The sentence that names them most fully, and is about them."""
        called = set(words.tokens(who.name or who.role))

        def merit(said: Statement) -> tuple[float, ...]:
            named = len(called.intersection(words.tokens(said.told)))
            alone = not leaning.leans(said.told)
            own = said.about == who.id or said.cited == who.tie
            return said.cited not in used, named + alone + own + said.salience

        mentions = (self.setter.life.statement(c) for c in (who.tie, *who.mentions) if c)
        naming = [s for s in mentions if s and self._is_quotable(s) and _names(who, s.told)]
        return max(naming, key=merit, default=None)

    def _is_quotable(self, said: Statement) -> bool:
        quote = said.cited.quote
        whole = quote.count("[") == quote.count("]") and not said.told.endswith("?")
        own = said.voice in ("own", "written")
        return said.cited in self.anchors and whole and own and size([said]) <= _BRIEF

    def _line(self, label: str, said: Statement) -> Line:
        """With the sentence before it, if it leans on that and both are brief."""
        told = [s for s in self.setter.life.around(said.cited, 1) if s.cited.end <= said.cited.end]
        beside = said.cited.start - told[0].cited.end <= 2 and self._is_quotable(told[0])
        both = leaning.leans(said.told) and beside and size(told) <= _BRIEF
        text = self.setter.line(" ".join(each.cited.quote for each in (told if both else [said])))
        return Line(label, text, self.anchors[said.cited])


def _says_what(said: Statement) -> bool:
    """ "Yes, that was in 1980" doesn't."""
    full = len(words.content(said.told)) >= _FULL and not leaning.assents(said.told)
    return full or not leaning.leans(said.told)


def _adds_to(first: Statement, other: Statement) -> bool:
    alone = not leaning.points_back(other.told)
    return alone and words.coverage(other.told, first.told) < _REPEATS


def _is_somebody(who: Person) -> bool:
    """Unnamed, "my friend" may be several people, and "my niece" only a passing word."""
    return kinship.is_single(who.role) or (kinship.is_kin(who.role) and len(who.mentions) > 1)


def _names(who: Person, told: str) -> bool:
    """By a title too, since Mrs. Ray is not Dr. Ray."""
    if not who.name:
        return kinship.base(who.role) in kinship.roles(told)
    if names.is_titled(who.name) and len(who.name.split()) == 2:
        return who.name in told
    return any(re.search(rf"\b{re.escape(part)}\b", told, re.I) for part in names.parts(who.name))
