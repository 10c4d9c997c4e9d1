"""The parts of a persona graph. Every offset counts characters of a source's text."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from thinkpersona.english import sentences, words
from thinkpersona.english.sentences import Span as Span

Kind = Literal["attribute", "event", "relationship", "value", "cognition", "decision"]
KINDS: tuple[Kind, ...] = get_args(Kind)
EntityKind = Literal["person", "place", "organisation"]
_NOWHERE = Span(0, 0)


@dataclass(frozen=True, kw_only=True)
class Source:
    """A file as it was read. The graph keeps the text, so that quotes outlive the file."""

    name: str
    digest: str
    text: str
    narrator: str
    format: str = "text"
    label: str | None = None  # the narrator's turns bear it; None in prose
    recorded: int | None = None


@dataclass(frozen=True, kw_only=True)
class Citation:
    """Words exactly as they stand in a source: `text[start:end] == quote`."""

    source: str
    start: int
    end: int
    quote: str
    speaker: str | None
    time: str | None = None


def touches(citation: Citation, span: Span) -> bool:
    return span.overlaps(Span(citation.start, citation.end))


@dataclass(frozen=True, kw_only=True)
class Passage:
    """A few whole sentences of one turn of the narrator's: the unit of search.

    An interviewer's words are never a passage. They only ride along as `asked`, on the
    passage that opens the answer. Later passages have the sentence before them as their `lead`.
    """

    id: str
    source: str
    turn: int
    span: Span
    text: str
    speaker: str
    time: str | None = None
    cues: tuple[tuple[int, str], ...] = ()  # later times within it, each from an offset on
    chapter: int | None = None  # counted from 1 through the book
    page: int | None = None
    asked: Citation | None = None
    lead: Citation | None = None

    @property
    def window(self) -> str:
        """The passage with what it leans on, as search and the models see it."""
        before = self.asked or self.lead
        return words.spoken(f"{before.quote} {self.text}" if before else self.text)

    @property
    def sentences(self) -> list[Citation]:
        offset = self.span.start
        return [self.cite(Span(offset + a, offset + b)) for a, b in sentences.split(self.text)]

    @property
    def told(self) -> tuple[Citation, ...]:
        """Its sentences, after the question that they answer."""
        return tuple(filter(None, (self.asked, *self.sentences)))

    def cite(self, span: Span) -> Citation:
        """Quote a part of the passage, given in the source's offsets."""
        quote = self.text[span.start - self.span.start : span.end - self.span.start]
        return Citation(
            source=self.source,
            start=span.start,
            end=span.end,
            quote=quote,
            speaker=self.speaker,
            time=next((time for at, time in reversed(self.cues) if at <= span.start), self.time),
        )


@dataclass(frozen=True, kw_only=True)
class Claim:
    """What a fact says. The head "I" is the narrator; `when` is as spoken."""

    kind: Kind
    head: str
    relation: str
    tail: str
    when: str = ""
    because: str = ""

    @property
    def sentence(self) -> str:
        words = " ".join(part for part in (self.head, self.relation, self.tail) if part)
        if self.when and self.when not in words:
            words += f" ({self.when})"
        return f"{words}, because: {self.because}" if self.because else words


@dataclass(frozen=True, kw_only=True)
class Fact(Claim):
    """A claim, with the words that state it and its year where that could be resolved."""

    id: str
    passage: str
    source: str
    span: Span
    quote: str
    year: int | None = None


@dataclass(frozen=True, kw_only=True)
class Entity:
    """A person, place or organisation, and the facts that are about it."""

    name: str
    kind: EntityKind
    aliases: tuple[str, ...] = ()
    roles: tuple[str, ...] = ()
    facts: tuple[str, ...] = ()


class Edge(NamedTuple):
    """Between two facts: `before` is the life course, `because_of` the inner logic."""

    kind: Literal["before", "because_of"]
    fact: str
    other: str


@dataclass(frozen=True, kw_only=True)
class Correction:
    """A change that a user made. It is kept, so that no later build undoes it.

    `strike` replaces the fact that read `old` at `span` with `new`, or with nothing. `rename`
    respells a name, `merge` makes `old` the same person as `new` (`facts` holds one about each),
    and `split` gives `facts` of `old` to a person called `new`.
    """

    action: Literal["strike", "rename", "merge", "split"]
    old: str
    new: str = ""
    facts: tuple[str, ...] = ()
    source: str = ""
    span: Span = _NOWHERE
