"""A life as one printable page of HTML, in the recorded words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined

from thinkpersona.english import kinship, words
from thinkpersona.errors import InputError
from thinkpersona.graph.life import Life, Person, Statement, Story
from thinkpersona.graph.schema import Correction, touches
from thinkpersona.graph.spelling import Spelling
from thinkpersona.library import book_chapters
from thinkpersona.library.book_text import Paragraph, Typesetter
from thinkpersona.library.persona import Persona

_TEMPLATE = Path(__file__).with_suffix(".html")
_WORTH_PRINTING = 0.25
_A_YEAR = 2  # lines of the timeline
_BRIEF = 45  # words in a line of the timeline, or about a person


class Printed(NamedTuple):
    anchor: str
    title: str
    paragraphs: list[Paragraph]
    source: str
    corrections: list[str]


class Chapter(NamedTuple):
    heading: str
    years: str
    stories: list[Printed]


class Line(NamedTuple):
    """A sentence that stands for a year or a person, and the story that it is from."""

    label: str
    text: str
    anchor: str
    note: str = ""


def write(persona: Persona, out: Path) -> None:
    page = render(persona)
    try:
        with out.open("x", encoding="utf-8", errors="replace") as file:
            file.write(page)
    except FileExistsError as error:
        raise InputError(f"{out} exists already. Choose another file with --out.") from error
    except BaseException:
        out.unlink(missing_ok=True)
        raise


def render(persona: Persona) -> str:
    store = persona._store
    life, sources, made = store.life(), store.sources(), store.corrections()
    setter = Typesetter(
        {source.name: source for source in sources},
        {passage.id: passage for passage in store.passages()},
        Spelling(made),
    )
    overruling = [c for c in made if c.new and c.action == "strike" and _overrules(c, setter)]
    editor = _Editor(life, setter, overruling)
    printed = {story.id: page for story in life.stories if (page := editor.story(story))}
    if not printed:
        raise InputError(
            f"{persona.narrator} has told no story yet. "
            f"Add some with: thinkpersona interview {persona.name}"
        )
    template = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return template.from_string(_TEMPLATE.read_text(encoding="utf-8")).render(
        narrator=persona.narrator,
        recorded=_between([source.recorded for source in sources if source.recorded]),
        written=any(p.kind == "written" for story in printed.values() for p in story.paragraphs),
        chapters=list(editor.chapters(printed)),
        timeline=list(editor.timeline(printed)),
        people=list(editor.people(printed)),
    )


def _overrules(edit: Correction, setter: Typesetter) -> bool:
    """Whether a user's edit says what the words don't, and isn't only a better reading of them."""
    source = setter.sources.get(edit.source)
    said = setter.spelling.meant(edit.span.of(source.text)) if source else ""
    turned = words.negated(edit.new) not in (words.negated(edit.old), words.negated(said))
    return turned or not words.content(edit.new) <= words.content(f"{said} {edit.old}")


def _between(years: Sequence[int]) -> str:
    return "–".join(map(str, sorted({min(years), max(years)}))) if years else ""


@dataclass(frozen=True)
class _Editor:
    life: Life
    setter: Typesetter
    overruling: Sequence[Correction]

    def story(self, story: Story) -> Printed | None:
        told = self.life.told_in(story)
        paragraphs = self.setter.paragraphs(told) if story.worth >= _WORTH_PRINTING else []
        if not paragraphs:
            return None
        title = self.setter.line(story.title)
        corrections = dict.fromkeys(edit.new for said in told for edit in self._edits(said))
        return Printed(
            f"story-{self.life.stories.index(story) + 1}",
            title[:1].upper() + title[1:],
            paragraphs,
            self._source(told[0]),
            list(map(self.setter.spelling.meant, corrections)),
        )

    def chapters(self, printed: dict[str, Printed]) -> Iterator[Chapter]:
        stories = [story for story in self.life.stories if story.id in printed]
        answers = {key for key, story in printed.items() if story.paragraphs[0].kind == "asked"}
        for heading, told in book_chapters.chapters(self.life, stories, answers):
            years = [year for story in told for year in book_chapters.years(self.life, story)]
            yield Chapter(heading, _between(years), [printed[story.id] for story in told])

    def timeline(self, printed: dict[str, Printed]) -> Iterator[Line]:
        dated = [
            (said.when.year, said.when.how, said)
            for said in self.life.statements
            if said.when and said.when.how != "near" and self._is_quotable(said)
        ]
        dated.sort(key=lambda each: each[0])
        for year, group in groupby(dated, key=lambda each: each[0]):
            best = sorted(group, key=lambda each: -each[2].salience)[:_A_YEAR]
            for _, how, said in sorted(best, key=lambda each: each[2].cited.start):
                yield self._line(f"{'about ' * (how != 'said')}{year}", said, printed)

    def people(self, printed: dict[str, Printed]) -> Iterator[Line]:
        """The family first, and then those who are most spoken of."""
        known = [p for p in self.life.people if p.role or len(p.mentions) > 1]
        for who in sorted(known, key=lambda p: (not kinship.family(p.role), -len(p.mentions))):
            if said := self._introduction(who):
                name, role = self.setter.spelling.meant(who.name), f"my {who.role}" * bool(who.role)
                line = self._line(name or role.capitalize(), said, printed)
                yield line._replace(note=role if name else "")

    def _introduction(self, who: Person) -> Statement | None:
        mentions = (self.life.statement(c) for c in (who.tie, *who.mentions) if c)
        naming = [said for said in mentions if said and self._is_quotable(said)]
        return max(naming, key=lambda said: (said.cited == who.tie, said.salience), default=None)

    def _is_quotable(self, said: Statement) -> bool:
        """Alone, away from its story."""
        whole = not said.antecedent and not said.told.endswith("?") and not self._edits(said)
        return whole and said.voice in ("own", "written") and len(said.told.split()) <= _BRIEF

    def _line(self, label: str, said: Statement, printed: dict[str, Printed]) -> Line:
        story = self.life.story_of(said.cited)
        anchor = printed[story.id].anchor if story and story.id in printed else ""
        return Line(label, self.setter.line(said.cited.quote), anchor)

    def _edits(self, said: Statement) -> list[Correction]:
        here = (edit for edit in self.overruling if edit.source == said.cited.source)
        return [edit for edit in here if touches(said.cited, edit.span)]

    def _source(self, said: Statement) -> str:
        passage, source = self.setter.passages[said.passage], self.setter.sources[said.cited.source]
        place = {"chapter": passage.chapter, "page": passage.page, "at": said.cited.time}
        if not any(place.values()):
            place = {"line": source.text.count("\n", 0, said.cited.start) + 1}
        return ", ".join([source.name, *(f"{name} {at}" for name, at in place.items() if at)])
