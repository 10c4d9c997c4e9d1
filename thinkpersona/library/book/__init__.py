"""A life as one printable page of HTML, in the recorded words."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined

from thinkpersona.english import words
from thinkpersona.errors import InputError
from thinkpersona.graph.life import Statement
from thinkpersona.graph.schema import Citation, Correction, touches
from thinkpersona.graph.spelling import Spelling
from thinkpersona.library.book import chapters, order, titles
from thinkpersona.library.book.lists import Lists
from thinkpersona.library.book.text import Paragraph, Typesetter
from thinkpersona.library.persona import Persona

_TEMPLATE = Path(__file__).with_name("page.html")


class Printed(NamedTuple):
    anchor: str
    title: str
    paragraphs: list[Paragraph]
    source: str
    corrections: list[str]


class Chapter(NamedTuple):
    heading: str
    stories: list[Printed]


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
    store = persona.runtime.store
    sources, made = store.sources(), store.corrections()
    setter = Typesetter(
        store.life(),
        {source.name: source for source in sources},
        {passage.id: passage for passage in store.passages()},
        Spelling(made),
    )
    sections = order.sections(setter)
    if not sections:
        raise InputError(
            f"{persona.narrator} has told no story yet. "
            f"Add some with: thinkpersona interview {persona.name}"
        )
    overruling = [c for c in made if c.new and c.action == "strike" and _overrules(c, setter)]
    printed: list[Printed] = []
    quotable: dict[Citation, str] = {}
    for number, section in enumerate(sections, 1):
        anchor, edits = f"story-{number}", {s.cited: _edits(s, overruling) for s in section.told}
        quotable |= {cited: anchor for cited, new in edits.items() if not new}
        corrections = dict.fromkeys(new for each in edits.values() for new in each)
        printed.append(
            Printed(
                anchor,
                titles.title(section, setter, {story.title for story in printed}),
                list(section.paragraphs),
                _source(section.told[0], setter),
                list(map(setter.spelling.meant, corrections)),
            )
        )
    lists, stories = Lists(setter, quotable), iter(printed)
    template = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return template.from_string(_TEMPLATE.read_text(encoding="utf-8")).render(
        narrator=persona.narrator,
        recorded=_between([source.recorded for source in sources if source.recorded]),
        written=any(p.kind == "written" for story in printed for p in story.paragraphs),
        chapters=[
            Chapter(heading, [next(stories) for _ in told])
            for heading, told in chapters.chapters(setter, sections)
        ],
        timeline=list(lists.timeline()),
        people=list(lists.people()),
    )


def _edits(said: Statement, overruling: Sequence[Correction]) -> list[str]:
    here = (edit for edit in overruling if edit.source == said.cited.source)
    return [edit.new for edit in here if touches(said.cited, edit.span)]


def _overrules(edit: Correction, setter: Typesetter) -> bool:
    """Whether a user's edit says what the words don't, and isn't only a better reading of them."""
    source = setter.sources.get(edit.source)
    said = setter.spelling.meant(edit.span.of(source.text)) if source else ""
    turned = words.negated(edit.new) not in (words.negated(edit.old), words.negated(said))
    return turned or not words.content(edit.new) <= words.content(f"{said} {edit.old}")


def _between(years: Sequence[int]) -> str:
    return "–".join(map(str, sorted({min(years), max(years)}))) if years else ""


def _source(said: Statement, setter: Typesetter) -> str:
    passage, source = setter.passages[said.passage], setter.sources[said.cited.source]
    place = {"chapter": passage.chapter, "page": passage.page, "at": said.cited.time}
    if not any(place.values()):
        place = {"line": source.text.count("\n", 0, said.cited.start) + 1}
    return ", ".join([source.name, *(f"{name} {at}" for name, at in place.items() if at)])
