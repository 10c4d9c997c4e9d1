"""A story as a book prints it: the recorded words in paragraphs, without asides or filler."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, NamedTuple

from thinkpersona.english import sentences, words
from thinkpersona.english.tidying import without_notes
from thinkpersona.graph.life import Statement
from thinkpersona.graph.schema import Citation, Passage, Source
from thinkpersona.graph.spelling import Spelling

_FULL_ANSWER = 6  # words
_LONG_QUESTION = 45
_MARK = re.compile('["“”]')
_YES_OR_NO = re.compile(r"\W*(?:oh\W+)?(?:yes|yeah|yep|no|nope|right|sure|exactly)\b[,.!]", re.I)
_OWN_SUBJECT = re.compile(r"\W*(?:(?:well|oh|so|and)\W+)*(?:[^,]{0,60}, )?(?:I|we|my|our)\b", re.I)
_POINTS_BACK = re.compile(r"\b(?:it|that|there|then|he|him|she|her|they|them|those|one)\b", re.I)
_NOISES = words.content("okay ok right sure exactly mm hmm uh huh um yep nope correct laughs")


class Paragraph(NamedTuple):
    kind: Literal["said", "asked", "written"]  # by the narrator, an interviewer or a writer
    text: str


@dataclass(frozen=True)
class Typesetter:
    sources: Mapping[str, Source]
    passages: Mapping[str, Passage]
    spelling: Spelling

    def paragraphs(self, told: Sequence[Statement]) -> list[Paragraph]:
        found: list[Paragraph] = []
        for _, turn in groupby(told, key=lambda said: self.passages[said.passage].turn):
            whole = list(turn)
            kept = [said for said in whole if said.voice != "aside"]
            asked = self.asked(whole[0])
            question = self._question(asked) if asked else ""
            # "Right." or "They didn't?" to an interviewer's remark tells nothing.
            if all(s.told.endswith("?") or (_is_noise(s.told) and not question) for s in kept):
                continue
            answer = [paragraph for paragraph in self._broken(kept) if paragraph.text]
            if question and answer and _needs_its_question(answer[0].text):
                found.append(Paragraph("asked", question))
            found += answer
        return found

    def asked(self, said: Statement) -> Citation | None:
        """What the interviewer said just before it."""
        passage = self.passages[said.passage]
        return passage.asked if passage.sentences[0].start == said.cited.start else None

    def line(self, quote: str) -> str:
        return _balanced(without_notes(self.spelling.meant(words.spoken(quote))))

    def _broken(self, kept: Sequence[Statement]) -> Iterator[Paragraph]:
        text, run = self.sources[kept[0].cited.source].text, [kept[0]]
        breaks = "\n\n" if "\n\n" in text.replace("\r", "") else "\n"
        for said in kept[1:]:
            if breaks in text[run[-1].cited.end : said.cited.start].replace("\r", ""):
                yield self._paragraph(run)
                run = []
            run.append(said)
        yield self._paragraph(run)

    def _paragraph(self, run: Sequence[Statement]) -> Paragraph:
        text = self.line(" ".join(said.cited.quote for said in run))
        written = 2 * sum(said.voice == "written" for said in run) > len(run)
        return Paragraph("written" if written else "said", text)

    def _question(self, asked: Citation) -> str:
        """Its last question, with the sentence before if it leans on that. A remark gives none."""
        said = sentences.texts(self.line(asked.quote))
        asking = [n for n, text in enumerate(said) if text.endswith("?") or _is_request(text)]
        if not asking:
            return ""
        last = asking[-1]
        both = " ".join(said[max(last - 1, 0) : last + 1])
        leans = _POINTS_BACK.search(said[last]) or len(said[last].split()) < _FULL_ANSWER
        return both if leans and len(both.split()) <= _LONG_QUESTION else said[last]


def _is_request(text: str) -> bool:
    return re.search(r"\b(?:(?:tell|give) (?:me|us)|describe|talk about)\b", text, re.I) is not None


def _is_noise(text: str) -> bool:
    return not words.content(text) - _NOISES


def _needs_its_question(answer: str) -> bool:
    first = sentences.texts(answer)[0]
    whole = _OWN_SUBJECT.match(first) and len(first.split()) >= _FULL_ANSWER
    return bool(_YES_OR_NO.match(first) or not whole or _POINTS_BACK.search(first))


def _balanced(text: str) -> str:
    """A quotation may open in an earlier paragraph, or close in a later one."""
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
    brought_in = [at for at in opened if text[:at].rstrip().endswith((",", ":"))][-1:]
    dropped = {*opened, *loose} - set(brought_in)
    closing = "".join("”" if text[at] == "“" else '"' for at in brought_in)
    return words.one_line("".join(c for at, c in enumerate(text) if at not in dropped) + closing)
