"""The recorded words as a book prints them: in paragraphs, without asides or filler."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import dropwhile, groupby
from typing import Literal, NamedTuple

from thinkpersona.english import sentences, words
from thinkpersona.english.quotations import SAYING
from thinkpersona.english.tidying import without_notes
from thinkpersona.graph.life import Life, Statement
from thinkpersona.graph.schema import Passage, Source
from thinkpersona.graph.spelling import Spelling
from thinkpersona.library.book import leaning

_WORTH_PRINTING = 0.25
_TELLING = 0.5  # the salience that keeps a short reply to a mere remark
_SHORT_REPLY = 20  # words
_FULL_SENTENCE = 6
_LONG_QUESTION = 50
_LONG_PARAGRAPH = 110  # after so many, a new story starts a new one
_MARK = re.compile('["“”]')
_MISPLACED = re.compile(rf'(,"(?: \w+){{0,3}} {SAYING},) ?" (?=\w)')  # "No," he said," it isn't."
_REQUEST = re.compile(r"\b(?:(?:tell|give) (?:me|us)|describe|talk about|ask you)\b", re.I)
_NOISES = words.content("okay ok right sure exactly absolutely mm hmm uh huh um yep nope correct")


class Paragraph(NamedTuple):
    kind: Literal["said", "asked", "written"]  # by the narrator, an interviewer or a writer
    text: str


class Piece(NamedTuple):
    """A paragraph, after its question if it needs that."""

    told: Sequence[Statement]
    paragraphs: list[Paragraph]
    question: str = ""  # that it answers, whether printed or not
    replies: bool = False  # whether it opens a turn after somebody else's


@dataclass(frozen=True)
class Typesetter:
    life: Life
    sources: Mapping[str, Source]
    passages: Mapping[str, Passage]
    spelling: Spelling

    def pieces(self) -> Iterator[Piece]:
        """In the order told."""
        waiting, last = "", 0
        for (_, number), group in groupby(self.life.statements, key=self._turn):
            turn = list(group)
            asked = self.passages[turn[0].passage].asked
            heard = self.line(asked.quote) if asked else ""
            question = _question(heard) or waiting
            replies, last = bool(asked) or number > last + 1, number
            kept, prompt = _reply(turn, question, heard) if replies else (turn, "")
            pieces = list(self._answer(kept, question, prompt))
            pieces[:1] = [piece._replace(replies=replies) for piece in pieces[:1]]
            # After "A dress code?" and "Yes.", the first question still stands.
            waiting = question * (not pieces and turn[-1].told.endswith("?"))
            yield from pieces

    def line(self, quote: str) -> str:
        text = _balanced(without_notes(self.spelling.meant(words.spoken(quote))))
        return re.sub(r",(?=[\"”]?$)", ".", text)

    def _turn(self, said: Statement) -> tuple[str, int]:
        return said.cited.source, self.passages[said.passage].turn

    def _answer(self, turn: Sequence[Statement], question: str, prompt: str) -> Iterator[Piece]:
        last = ""
        for run in self._paragraphs(turn):
            kept = [said for said in run if self._is_printed(said)]
            if not kept and last.endswith(":"):  # A headline, say, that was just brought in.
                yield Piece(run, [self._paragraph(run)])
            elif not kept and self.sources[run[0].cited.source].label is None:
                prompt = question = self._writers_question(run)
            elif kept and not _is_label(kept) and (paragraph := self._paragraph(kept)).text:
                needed = prompt and _needs_its_question(kept[0].told)
                yield Piece(
                    kept, [*[Paragraph("asked", prompt)] * bool(needed), paragraph], question
                )
                prompt, question, last = "", "", paragraph.text

    def _is_printed(self, said: Statement) -> bool:
        story = self.life.story_of(said.cited)
        return said.voice != "aside" and (not story or story.worth >= _WORTH_PRINTING)

    def _paragraphs(self, turn: Sequence[Statement]) -> Iterator[list[Statement]]:
        text = self.sources[turn[0].cited.source].text if turn else ""
        blank = re.compile(r"\n\r?\n")
        breaks = blank if blank.search(text) else re.compile("\n")
        run: list[Statement] = []
        for said in turn:
            story = self.life.story_of(said.cited)
            opens = story and story.span.start == said.cited.start and not leaning.leans(said.told)
            if run and (
                breaks.search(text, run[-1].cited.end, said.cited.start)
                or (opens and size(run) >= _LONG_PARAGRAPH)
            ):
                yield run
                run = []
            run.append(said)
        if run:
            yield run

    def _paragraph(self, run: Sequence[Statement]) -> Paragraph:
        text = self.line(" ".join(said.cited.quote for said in run))
        if 2 * sum(said.voice == "written" for said in run) > len(run):
            return Paragraph("written", text)
        # A writer puts whole paragraphs of the narrator's between marks, which a book doesn't need.
        whole = len(_MARK.findall(text)) == 2 and _MARK.match(text) and _MARK.match(text[-1])
        own = not _MARK.search(run[0].told) and run[0].voice != "reported"
        return Paragraph("said", text[1:-1] if whole and own else text)

    def _writers_question(self, asides: Sequence[Statement]) -> str:
        text = self.line(" ".join(said.cited.quote for said in asides))
        return text if _MARK.match(text) and len(text.split()) <= _LONG_QUESTION else ""


def size(told: Sequence[Statement]) -> int:
    return sum(len(said.told.split()) for said in told)


def _reply(turn: Sequence[Statement], question: str, heard: str) -> tuple[list[Statement], str]:
    """What is worth printing of it, and the interviewer's words that it may need."""
    kept = [said for said in turn if said.voice != "aside"]
    while kept and kept[-1].told.endswith("?"):  # It would go unanswered here.
        kept.pop()
    if question or _adds_nothing(kept):
        return kept * bool(question), question
    remark = "".join(sentences.texts(heard)[-1:])
    if leaning.assents(kept[0].told) and len(remark.split()) >= _FULL_SENTENCE:
        return kept, remark
    return list(dropwhile(lambda said: _is_noise(said.told), kept)), ""


def _question(heard: str) -> str:
    """The last question, with as much before it as it leans on. A remark gives none."""
    said = sentences.texts(heard)
    asking = [n for n, text in enumerate(said) if text.endswith("?") or _REQUEST.search(text)]
    if not asking:
        return ""
    first, end = asking[-1], asking[-1] + 1
    while first and len(" ".join(said[first - 1 : end]).split()) <= _LONG_QUESTION:
        whole = len(said[first].split()) >= _FULL_SENTENCE and not leaning.points_back(said[first])
        if (whole and first - 1 not in asking) or _is_noise(said[first - 1]):
            break
        first -= 1
    return " ".join(said[first:end])


def _is_noise(text: str) -> bool:
    return not words.content(text) - _NOISES


def _adds_nothing(turn: Sequence[Statement]) -> bool:
    """As "That was nice, yes" does, in reply to "That's nice"."""
    kept = [said for said in turn if not _is_noise(said.told)]
    dated = any(said.when and said.when.how != "near" for said in kept)
    telling = any(said.salience >= _TELLING for said in kept)
    return size(kept) < _SHORT_REPLY and not dated and not telling


def _is_label(told: Sequence[Statement]) -> bool:
    """A line of an address or a title page."""
    return size(told) < _FULL_SENTENCE and told[-1].cited.quote.endswith(",")


def _needs_its_question(first: str) -> bool:
    own = re.search(r"\b(?:I|[Ww]e|[Mm]y|[Oo]ur)\b", first) and len(first.split()) >= _FULL_SENTENCE
    return not own or leaning.assents(first) or leaning.points_back(first)


def _balanced(text: str) -> str:
    """A quotation may open in an earlier paragraph, or close in a later one."""
    text = _MISPLACED.sub(r'\1 "', text)
    opened: list[int] = []
    loose: list[int] = []
    for mark in _MARK.finditer(text):
        before, after = text[max(mark.start() - 1, 0) : mark.start()], text[mark.end() :][:1]
        if mark[0] == "“" or (mark[0] == '"' and before in ("", " ", "(") and after.strip()):
            opened.append(mark.start())
        elif opened:
            opened.pop()
        else:
            loose.append(mark.start())
    # Words that were brought in, as by "he said,", keep their mark and gain its partner.
    brought_in = [at for at in opened if re.search(r'[,:] ?$|,["”] [^"“”]+$', text[:at])][-1:]
    dropped = {*opened, *loose} - set(brought_in)
    closing = "".join("”" if text[at] == "“" else '"' for at in brought_in)
    return words.one_line("".join(c for at, c in enumerate(text) if at not in dropped) + closing)
