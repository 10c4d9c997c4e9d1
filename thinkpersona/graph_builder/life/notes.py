"""The sentences of a record, as the steps of the derivation fill them in."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from thinkpersona.english import tidying, words
from thinkpersona.graph.life import Statement, Voice, When
from thinkpersona.graph.marks import Marked, Marks, Phrase
from thinkpersona.graph.schema import Citation, Correction, Passage, Source, Span, touches
from thinkpersona.graph.spelling import Spelling

_FORGOTTEN = "\n\n" + " " * 9  # how the blank in place of a sentence starts
_WRAPPED_WIDTH = range(50, 101)
_WORD = re.compile(r"\w+")


@dataclass(kw_only=True, eq=False)
class Note:
    cited: Citation
    passage: Passage
    source: Source
    marks: Marks
    phrases: tuple[Phrase, ...]  # spelled as `told` is
    told: str
    asked: Citation | None = None  # the question that it is the first to answer
    question: str = ""
    opens_turn: bool = False
    opens_paragraph: bool = False
    adrift: bool = False  # what came before it is gone, so its "he" and its "later" are unknown
    strikes: list[Correction] = field(default_factory=list)
    voice: Voice = "own"
    frame: str = ""  # the words that bring in its quotation
    quotes_another: bool = False
    about: str = ""
    antecedent: Citation | None = None
    when: When | None = None
    age: int | None = None

    @property
    def is_own(self) -> bool:
        """Whether it is claimed to have happened."""
        return self.voice in ("own", "written")

    @property
    def overruled(self) -> set[str]:
        """The stems that a user struck from its facts."""
        return {w for s in self.strikes for w in words.content(s.old) - words.content(s.new)}

    def found(self, *kinds: str) -> Iterator[tuple[Phrase, Span]]:
        """Where the marked phrases stand in `told`, or the most of each that does."""
        for phrase in (phrase for phrase in self.phrases if phrase.kind in kinds):
            if match := re.search(rf"(?<!\w){re.escape(phrase.text)}(?!\w)", self.told):
                yield phrase, Span(*match.span())
                continue
            told, sought = list(_WORD.finditer(self.told)), _WORD.findall(phrase.text)
            at, _, size = SequenceMatcher(None, [w[0] for w in told], sought).find_longest_match()
            if size and 2 * size >= len(sought):
                yield phrase, Span(told[at].start(), told[at + size - 1].end())

    def statement(self) -> Statement:
        return Statement(
            cited=self.cited,
            passage=self.passage.id,
            told=self.told,
            voice=self.voice,
            about=self.about,
            antecedent=self.antecedent,
            salience=self.marks.core,
            topics=self.marks.topics,
            when=self.when,
            age=self.age,
        )


def of_source(
    source: Source,
    passages: Sequence[Passage],
    marks: Mapping[str, Marked],
    corrections: Sequence[Correction],
) -> list[Note]:
    """Each is told as it was said, with names respelled, and without slips or an editor's notes."""
    meant = Spelling(corrections).meant
    strikes = [c for c in corrections if c.action == "strike" and c.source == source.name]
    lines = [len(line) for line in source.text.splitlines() if line.strip()]
    wrapped = 2 * sum(size in _WRAPPED_WIDTH for size in lines) > len(lines) > 20

    def tidied(text: str) -> str:
        said = words.spoken(text)
        return meant(tidying.without_notes(said) or said)

    notes: list[Note] = []
    for passage in passages:
        for n, sentence in enumerate(passage.sentences):
            last = notes[-1] if notes else None
            gap = source.text[last.cited.end : sentence.start] if last else ""
            opens_turn = not last or last.passage.turn != passage.turn
            breaks = gap.count("\n") > wrapped and not (passage.cues or passage.time)
            asked = None if n else passage.asked
            plain = Marks(opens=float(opens_turn))
            marked = marks.get(passage.id, {}).get(sentence.start, plain)
            note = Note(
                cited=sentence,
                passage=passage,
                source=source,
                marks=marked,
                phrases=tuple(p._replace(text=tidied(p.text)) for p in marked.phrases),
                told=tidying.without_slips(tidied(sentence.quote)),
                asked=asked,
                question=tidied(asked.quote) if asked else "",
                opens_turn=opens_turn,
                opens_paragraph=opens_turn or breaks,
                adrift=not last or _FORGOTTEN in gap,
                strikes=[strike for strike in strikes if touches(sentence, strike.span)],
            )
            follows = not note.opens_turn and not note.adrift
            if last and follows and (mended := tidying.put_right(last.told, note.told)):
                last.told, note.told = mended
            notes.append(note)
    return notes
