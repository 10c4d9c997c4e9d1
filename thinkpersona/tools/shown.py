"""Facts as people and models are shown them: a triple if it is borne out, else the sentence."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from thinkpersona.english import sentences, words
from thinkpersona.graph import person
from thinkpersona.graph.life import Life, Person, Statement
from thinkpersona.graph.schema import Citation, Fact, Passage, touches
from thinkpersona.graph.spelling import Spelling
from thinkpersona.graph.store import Record
from thinkpersona.graph_builder import bearing

_BRIEF = 25  # words; a longer sentence is cut to the clauses that the fact was read from
_FEWEST = 5
_A_WORD = 0.03  # what each word beyond that costs, as a share of the fact
_SUBJECT = r"(?:I|[Ww]e|[Mm]y|[Oo]ur)\b"
_ENDS = re.compile(
    rf";|(?:,|—|--) ?(?=(?:and|but|so|which|who|where|when|because|for {_SUBJECT})\b)"
    rf"| (?=(?:and|but) (?:{_SUBJECT}|was |were |had )|because )"
)
_STARTS = re.compile(rf"(?:[;,:] |—|--| and | but )(?={_SUBJECT})")
_PRONOUN = re.compile(r"\b(?:[Hh]e|[Ss]he)\b")
_OPENER = re.compile(r"^(?:(?:and|but|so) |(?:well|oh|yeah|anyway|you know|okay), )+", re.I)


@dataclass(frozen=True, kw_only=True)
class Shown(Fact):
    """Unless it is a `triple`, its `tail` is the recorded words, and it has no head or relation."""

    triple: bool = True


def shown(record: Record, facts: Iterable[Fact] | None = None) -> list[Shown]:
    """These facts, or all, in the same order and with the same ids. Print each one's `sentence`.

    What a user corrected is shown as they put it.
    """
    facts = record.facts() if facts is None else list(facts)
    corrections = record.corrections()
    edited = {key for made in corrections if made.action == "strike" for key in made.facts}
    passages = {p.id: p for p in record.passages({fact.passage for fact in facts})}
    reading = _Reading(record.life(), Spelling(corrections))
    return [
        Shown(**vars(fact))
        if fact.id in edited or fact.passage not in passages
        else reading.shown(fact, passages[fact.passage])
        for fact in facts
    ]


def once(facts: Iterable[Shown]) -> list[Shown]:
    """Without repeats: several facts may come to the same sentence."""
    first: dict[str, Shown] = {}
    for fact in facts:
        first.setdefault(fact.sentence, fact)
    return list(first.values())


def as_line(fact: Shown) -> str:
    return f"{fact.sentence.rstrip('.')}." if fact.triple else fact.sentence


@dataclass(frozen=True)
class _Reading:
    life: Life
    spelling: Spelling

    def shown(self, fact: Fact, passage: Passage) -> Shown:
        around = [cited for cited in (passage.lead, *passage.told) if cited]
        stating = [cited for cited in around if touches(cited, fact.span)]
        before = [cited for cited in around if cited.end <= fact.span.start]
        told = self._told(fact, passage, stating, before)
        if any(bearing.borne_out(fact, self.spelling.meant(text)) for text in told):
            return Shown(**vars(fact))
        text = self._quoted(fact, passage, stating)
        year = self._year(fact, stating, text)
        bare = replace(fact, head="", relation="", tail=text, when="", because="", year=year)
        return Shown(**vars(bare), triple=False)

    def _told(
        self, fact: Fact, passage: Passage, stating: Sequence[Citation], before: Sequence[Citation]
    ) -> Iterator[str]:
        """The sentences that may vouch for it, in the first person."""
        known = [said for cited in stating if (said := self.life.statement(cited))]
        if not known or passage.asked in stating:  # A bare "No." needs its question.
            if all(_agrees(said, fact) for said in known):
                own = [cited for cited in before if cited != passage.asked]
                yield from sentences.texts(person.premise(passage.speaker, stating, own))
            return
        for said in (said for said in known if _agrees(said, fact)):
            yield said.told
            # Two readers, the extractor and the analyst, must agree on who "he" is.
            if (who := self._about(said.cited)) and _is_called(who, fact.head):
                yield _PRONOUN.sub(lambda _: fact.head, said.told, count=1)

    def _quoted(self, fact: Fact, passage: Passage, stating: Sequence[Citation]) -> str:
        own = [cited for cited in stating if cited != passage.asked]
        if not own:
            return f"“{_inner(self._text(fact.quote))}”"
        if sum(len(cited.quote.split()) for cited in own) > _BRIEF:
            own = [max(own, key=lambda c: words.coverage(fact.sentence, self._text(c.quote)))]
        said = self._text(" ".join(cited.quote for cited in own))
        afterthought = self._afterthought(own[-1])
        said = f"{said} {afterthought}" if afterthought else _clauses(said, fact.sentence)
        asked = passage.asked if passage.asked in stating else None
        if asked and own[0] == passage.sentences[0] and words.coverage(fact.sentence, said) < 1:
            question = "".join(sentences.texts(self._text(asked.quote))[-1:])
            return f"Asked “{_inner(question)}”: “{_inner(said)}”"
        said = _inner(said)
        if (who := self._about(own[0])) and _is_called(who, fact.head):
            said = _PRONOUN.sub(lambda he: f"{he[0]} [{fact.head}]", said, count=1)
        if (plain := _OPENER.sub("", said)) != said and plain:
            said = plain[0].upper() + plain[1:]
        return f"{'Quoting somebody: ' * self._is_anothers(own[0], said)}“{said}”"

    def _year(self, fact: Fact, stating: Sequence[Citation], text: str) -> int | None:
        """The fact's, if the shown words give it. One that was taken back yields to the meant."""
        dated = fact.when and words.coverage(fact.when, text) == 1
        if not fact.year or not (dated or str(fact.year) in text):
            return None
        figures = words.numbers(f"{fact.when} {fact.year}")
        for said in filter(None, map(self.life.statement, stating)):
            if figures & (words.numbers(said.cited.quote) - words.numbers(said.told)):
                return said.when.year if said.when else None
        return fact.year

    def _afterthought(self, cited: Citation) -> str:
        """The next sentence, if it is such as "No, sorry, 1947."."""
        said = self.life.statement(cited)
        if not said or words.numbers(said.told) <= words.numbers(cited.quote):
            return ""
        following = self.life.around(cited, 1)[-1]
        mends = following != said and words.numbers(following.told) & words.numbers(said.told)
        return self._text(following.cited.quote) if mends else ""

    def _about(self, cited: Citation) -> Person | None:
        """Whom it calls only "he" or "she"."""
        said = self.life.statement(cited)
        return self.life.person(said.about) if said and said.antecedent else None

    def _is_anothers(self, cited: Citation, text: str) -> bool:
        """Whether these are not the narrator's words, and nothing in them says so."""
        said = self.life.statement(cited)
        subject = re.search(rf"\b{_SUBJECT}", text)
        reported = said is not None and said.voice == "reported"
        return reported and "‘" not in text[: subject.start() if subject else None]

    def _text(self, quote: str) -> str:
        return self.spelling.meant(words.spoken(quote))


def _is_called(who: Person, head: str) -> bool:
    names = (who.name, *who.aliases, f"my {who.role}")
    return words.fold(head) in map(words.fold, names)


def _agrees(said: Statement, fact: Fact) -> bool:
    return said.voice in ("own", "written") and not (said.about and fact.head == "I")


def _clauses(text: str, claim: str) -> str:
    """A run of whole clauses that is brief, and has most of the claim."""
    if len(text.split()) <= _BRIEF:
        return text
    opening = (cut.end() for cut in _STARTS.finditer(text))
    starts = [0, *(at for at in opening if not bearing.suspends(text[:at]))]
    closing = (cut.start() for cut in _ENDS.finditer(text))
    ends = [*(at for at in closing if not bearing.limits(text[at:])), len(text)]
    runs = [(a, b) for a in starts for b in ends if len(text[a:b].split()) >= _FEWEST]

    def merit(run: tuple[int, int]) -> tuple[float, int]:
        size = len(text[slice(*run)].split())
        return words.coverage(claim, text[slice(*run)]) - _A_WORD * max(size - _BRIEF, 0), -size

    start, end = max(runs, key=merit)
    return "…" * bool(start) + text[start:end] + "…" * (end < len(text))


def _inner(text: str) -> str:
    """Fit to stand between quotation marks, even if its own open or close in other sentences."""
    marks = re.findall('["“”]', text)
    if len(marks) % 2 or (len(marks) == 2 and text[0] in marks and text[-1] in marks):
        text = text.strip('"“”')
    opening = re.compile(r'“|(?<![^\s(])"')
    unclosed = 2 * len(opening.findall(text)) > len(re.findall('["“”]', text))
    return re.sub('["”]', "’", opening.sub("‘", text)) + "’" * unclosed
