"""Paragraphs gathered into sections, and the sections put in the order of the life.

People mostly tell things in order, and a section out of its place is worse than one left where it
was told. So only a section that stands alone moves: by its year, with the undated ones that follow
it, or to either end of the book if it plainly answers a question on beginnings or on reflections.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import groupby

from thinkpersona.english import words
from thinkpersona.graph.life import Life, Statement, Story
from thinkpersona.library.book import leaning
from thinkpersona.library.book.text import Paragraph, Piece, Typesetter, size

EARLY = ("origins", "childhood", "parents")
_REFLECTIVE = ("advice", "regret", "beliefs", "faith", "character")
_SURE = 0.65  # the chance of a topic that moves a section
_RARE = 0.12  # the share of sections that may hold a word which marks a subject
_TERSE = 3  # words in a question
_SLIGHT, _FULL, _LONG = 70, 130, 330  # words in a section
_A_LIFE, _GROWN, _ABOUT_THEN, _A_LEAP = 100, 18, 2, 20  # years


class Stage(IntEnum):
    BEGINNINGS = 0
    MIDDLE = 1
    REFLECTIONS = 2


@dataclass
class Section:
    """What the book prints under one title. It may hold several of the life's stories."""

    pieces: list[Piece]
    stage: Stage = Stage.MIDDLE
    year: int = 0

    @property
    def told(self) -> list[Statement]:
        return [said for piece in self.pieces for said in piece.told]

    @property
    def paragraphs(self) -> Iterator[Paragraph]:
        """Further down, only its question shows that the subject has changed."""
        for n, piece in enumerate(self.pieces):
            if n and piece.question and piece.paragraphs[0].kind != "asked":
                yield Paragraph("asked", piece.question)
            yield from piece.paragraphs

    @property
    def size(self) -> int:
        return size(self.told)

    def stories(self, life: Life) -> list[tuple[Story, float]]:
        """Each with its share of the words, the greatest first."""
        found, sizes = {}, Counter[str]()
        for said in self.told:
            if story := life.story_of(said.cited):
                found[story.id] = story
                sizes[story.id] += size([said])
        return [(found[key], n / max(sizes.total(), 1)) for key, n in sizes.most_common()]

    def chance(self, life: Life, topics: Sequence[str]) -> float:
        stories = self.stories(life)
        return sum(share * max(s.topics.get(t, 0.0) for t in topics) for s, share in stories)


def sections(setter: Typesetter) -> list[Section]:
    found: list[Section] = []
    for _, pieces in groupby(setter.pieces(), key=lambda piece: piece.told[0].cited.source):
        told = list(_divided(setter, pieces))
        _place(told, found[-1].year if found else 0, setter)
        found += _joined(told)
    return sorted(
        found, key=lambda section: (section.stage, section.year * (section.stage == Stage.MIDDLE))
    )


def year_of(said: Statement, setter: Typesetter) -> int | None:
    """The year that it gives, if that may be one of the narrator's life."""
    if not said.when or said.when.how == "near" or said.voice not in ("own", "written"):
        return None
    born, recorded = setter.life.born, setter.sources[said.cited.source].recorded
    earliest = born.year if born else (recorded or 0) - _A_LIFE
    return said.when.year if said.when.year >= earliest else None


def _divided(setter: Typesetter, pieces: Iterator[Piece]) -> Iterator[Section]:
    section = Section([next(pieces)])
    for piece in pieces:
        first, last = piece.told[0], section.pieces[-1]
        story = setter.life.story_of(first.cited)
        fresh = story is not setter.life.story_of(last.told[0].cited) or section.size >= _LONG
        long = section.size >= _LONG and fresh and not leaning.leans(first.told)
        if not last.paragraphs[-1].text.endswith(":") and (long or _opens(piece, fresh, setter)):
            yield section
            section = Section([])
        section.pieces.append(piece)
    yield section


def _opens(piece: Piece, fresh: bool, setter: Typesetter) -> bool:
    first = piece.told[0]
    if piece.paragraphs[0].kind == "asked":
        asked, length = piece.question, len(piece.question.split())
        follows_up = length < _TERSE or (length < 3 * _TERSE and leaning.points_back(asked))
        return not follows_up and not leaning.leans(asked)
    if leaning.leans(first.told) or first.voice == "reported":
        return False
    goes_on = piece.replies or leaning.goes_on(first.told)
    return bool(piece.question or (fresh and (not goes_on or _own_year(piece.told[:2], setter))))


def _own_year(told: Sequence[Statement], setter: Typesetter) -> int | None:
    own = (said for said in told if not said.about and leaning.is_of_self(said.told))
    return next(filter(None, (year_of(said, setter) for said in own)), None)


def _place(told: Sequence[Section], year: int, setter: Typesetter) -> None:
    """An answer may leap to another time. The talk comes back at a question on something else."""
    matters = [words.content(" ".join(said.told for said in section.told)) for section in told]
    counts = Counter(word for matter in matters for word in matter)
    common = {word for word, n in counts.items() if n > max(_RARE * len(told), 3)}
    left, asked = 0, False
    for n, section in enumerate(told):
        opening = section.pieces[0]
        goes_on = not opening.question and leaning.goes_on(opening.told[0].told)
        dated = _own_year(section.told[: 2 if goes_on else None], setter)
        if (
            left
            and opening.question
            and not matters[n - 1] & words.content(opening.question) - common
        ):
            year, left = left, 0
        # A book's author has put it in order.
        if setter.passages[opening.told[0].passage].chapter is None:
            section.stage = _stage(section, dated, setter.life, first=not n)
            if asked and not opening.question and not dated:
                section.stage = told[n - 1].stage  # The rest of an answer goes with its opening.
            if section.stage == Stage.MIDDLE and dated and not year - _ABOUT_THEN <= dated <= year:
                leaps = year and abs(dated - year) > _A_LEAP and not opening.question
                left, year = year if leaps else 0, dated
        section.year, asked = year, asked or bool(opening.question)


def _stage(section: Section, dated: int | None, life: Life, *, first: bool) -> Stage:
    opening, born = section.pieces[0], life.born
    young = not dated or not born or dated <= born.year + _GROWN
    if born and born.how == "said" and any(s.cited == born.basis[0] for s in opening.told[:3]):
        return Stage.BEGINNINGS
    if (opening.question or first) and young and section.chance(life, EARLY) >= _SURE:
        return Stage.BEGINNINGS
    if opening.question and not dated and section.chance(life, _REFLECTIVE) >= _SURE:
        return Stage.REFLECTIONS
    return Stage.MIDDLE


def _joined(told: Sequence[Section]) -> list[Section]:
    """A slight section joins the one before it, unless the book parts the two."""
    joined = list(told[:1])
    for section, following in zip(told[1:], [*told[2:], None], strict=False):
        last = joined[-1]
        together = section.year == last.year and section.stage in (last.stage, Stage.MIDDLE)
        starts_a_run = last.size >= _FULL and following and following.size < _SLIGHT
        slight = section.size < _SLIGHT and (not starts_a_run or not section.pieces[0].question)
        after_a_slight = last.size < _SLIGHT and last.stage == section.stage
        if together and (slight or after_a_slight):
            last.pieces += section.pieces
        else:
            joined.append(section)
    return joined
