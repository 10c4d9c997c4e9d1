"""Whom each sentence is about, read in order, as a listener follows "he" back to a name."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from thinkpersona.english import kinship, names, verbs, words
from thinkpersona.english.quotations import SAYING
from thinkpersona.graph.life import SOMEBODY, Person
from thinkpersona.graph.schema import Citation, Correction, Fact
from thinkpersona.graph_builder.life import mentions
from thinkpersona.graph_builder.life.known_people import Human, KnownPeople
from thinkpersona.graph_builder.life.mentions import Mention
from thinkpersona.graph_builder.life.notes import Note

_REACH = 3  # sentences, over which a pronoun finds even one who was no subject
_FAR = 7  # sentences, over which it finds one with a name
_COURTSHIP = 10  # sentences, from "I met Rosa" to "we married"
_OTHER = 0.5
_SUBJECT = 0.9
_IN_PASSING = re.compile(r"\b(?:of|from|like|as|than|without) $")
_ADDRESSED = re.compile(r", (?:it|you)\b(?! know)")  # "Bob, it was like this."
_SELF = re.compile(r"\b(?:I|[Ww]e)\b")
_MINE = re.compile(r"\b(?:me|us)\b")
_THE_PARENT = re.compile(r"\b[Tt]he(?= (?:mother|father)\b(?! of))")
_QUOTATION = re.compile(r"\"[^\"]*\"|“[^”]*”")
_OPENING = re.compile(
    r"(?:(?:and|but|so|well|then|now|just|right),? )*"
    r"(?:(?:when|after|before|while|if|because|since|as|although|though|once)\b[^,]*, "
    r"|I (?:think|guess|remember|know|believe|suppose|recall|mean),? (?:that )?)",
    re.IGNORECASE,
)
_THEY = re.compile(r"(?:\w+,? ){0,2}?(?:they|the|an?|some|one)\b", re.IGNORECASE)
_NAME_IS = re.compile(r"\b(?:[Hh]is|[Hh]er) name (?:is|was) $|\b[Ss]?[Hh]e was (?:called|named) $")
_IS = re.compile(r"\b[Ss]?[Hh]e(?: is| was|['’]s| became)(?: also| then)? $")
_TIES = {
    "spouse": re.compile(
        r"\bI (?:(?:met and|finally|then|later|had) )?(?:(?:got|was) married to|married) $"
    ),
    "boss": re.compile(
        r"\bI (?:(?!would|could|might|want|will)\w+ ){0,3}"
        r"(?:work(?:ed|ing)? (?:directly )?(?:for|under)|reported to) $"
    ),
    "colleague": re.compile(r"\bI (?:\w+ )?worked (?:\w+ly )?(?:with|alongside) $"),
}
_AFTER = re.compile(
    rf",? (?:who )?(?:was|is) the (?:\w+ )?(?P<role>{kinship.PATTERN}) (?:that )?I (?:ever )?had\b"
    r"|,? (?:(?:who )?was )?the \w+ (?P<before>before me)\b"
    r"| (?P<bore>gave birth to)(?P<me> me\b)?"
)
_WE_MARRIED = re.compile(r"\b[Ww]e (?:\w+ )?(?:got |were |was )?married\b")
_MET = re.compile(r"\bI (?:\w+ )?met $")


class _Seen(NamedTuple):
    human: Human
    at: int
    weight: float  # in sentences: how much longer than others it stays in mind
    new: bool = False


def follow(
    notes: Sequence[Note], corrections: Sequence[Correction], facts: Mapping[str, Fact]
) -> list[Person]:
    """Sets each note's `about` and `antecedent`."""
    listener = _Listener(notes)
    subjects = [listener.hear(at, note) for at, note in enumerate(notes)]
    moved = listener.known.correct(corrections, facts)
    people = dict(listener.known.people())
    for note, human in zip(notes, subjects, strict=True):
        for _ in corrections:
            human = moved.get((human, note.cited), human) if human else None
        if human:
            note.about = people[human].id if human in people else SOMEBODY
    return list(people.values())


class _Listener:
    def __init__(self, notes: Sequence[Note]) -> None:
        self.known = KnownPeople()
        self._is_name = mentions.roll(notes)
        self._seen: list[_Seen] = []
        self._subject: Human | None = None  # of the sentence before
        self._met: _Seen | None = None
        # A writer opens with the birth of the one whose life it is.
        opening = next((note for note in notes if note.voice != "aside"), None)
        self._opening = opening if opening and opening.voice == "written" else None

    def hear(self, at: int, note: Note) -> Human | None:
        """Whose deed or words the sentence is, if not the narrator's."""
        if note.adrift:
            self._seen, self._met = [], None
        elif mentions.has_a_newcomer(note.told):  # The next "he" is no longer one from far back.
            self._seen = [seen for seen in self._seen if at - seen.at <= 1]
        if note.adrift or note.opens_turn:
            self._subject = None
        if note.asked:
            question = re.sub(r"\b[Yy]our\b", "my", note.question)
            self._resolve(question, note, note.asked, at - 0.5, known_only=True)
        if note.voice == "aside":
            return None
        # What is quoted has its own "my" and "he".
        text = _QUOTATION.sub(lambda m: '"' * len(m[0]), note.told) if note.frame else note.told
        if note.voice == "reported" and text == note.told:
            text = note.frame if text.startswith(note.frame) else ""
        if note.voice == "written":
            text = _THE_PARENT.sub("our", text)
        found = self._resolve(text, note, note.cited, at)
        subject = (
            self._speaker(note, text, found)
            if note.voice == "reported"
            else self._doer(note, text, found)
        )
        if subject:
            if subject.named_in or subject.sex:  # "They" is nobody for a "he" to mean.
                self._seen.append(_Seen(subject, at, _SUBJECT))
            self._count(subject, note.cited)
            note.antecedent = subject.named_in if subject.named_in != note.cited else None
        self._subject = subject
        met = self._met.human if self._met and at - self._met.at <= _COURTSHIP else None
        if met and note.is_own and _WE_MARRIED.search(text) and not kinship.is_kin(met.role):
            self.known.learn(met, note.cited, role="spouse")
        return subject

    def _resolve(
        self, text: str, note: Note, cited: Citation, at: float, *, known_only: bool = False
    ) -> list[tuple[Mention, Human]]:
        found: list[tuple[Mention, Human]] = []
        now = int(at)
        for mention in mentions.of(text, self._is_name, mentions.ties(note)):
            if (
                mention.span.start == 0
                and _ADDRESSED.match(text, mention.span.end)
                and not mention.role
            ):
                continue
            if mention.kind == "pronoun":
                acted_on = mention.span.of(text) == "him"
                human = self._antecedent(mention.sex, now, acted_on=acted_on)
            elif mention.kind == "stranger":
                human = Human(sex=mention.sex, named_in=cited)
            elif self._is_narrator(mention, note):
                continue
            else:
                human = self._person(
                    mention, text, note, cited, now, found[-1][1] if found else None
                )
            if not known_only:
                self._tie(mention, human, text, note, now)
                self._count(human, cited)
            human.seen = now
            weight = _SUBJECT if known_only else _weight(mention, text)
            new = mention.kind != "stranger" or not text[mention.span.start :].lower().startswith(
                "the "
            )
            self._seen.append(_Seen(human, now, weight, new))
            found.append((mention, human))
        return found

    def _is_narrator(self, mention: Mention, note: Note) -> bool:
        if note is self._opening and "gave birth" in note.told:
            return mention.role in ("son", "daughter")
        return not mention.role and names.is_of(mention.name, note.source.narrator)

    def _person(
        self, mention: Mention, text: str, note: Note, cited: Citation, now: int, last: Human | None
    ) -> Human:
        name, before = mention.name, text[: mention.span.start]
        struck = words.content(mention.role) & note.overruled and name
        role = "" if struck or (note.voice == "wish" and name) else mention.role
        weds = not role and note.is_own and not note.strikes and _TIES["spouse"].search(before)
        role = "spouse" if weds and not text.startswith(("'s", "’s"), mention.span.end) else role
        owner = None
        if role and mention.owner not in ("my", ""):
            owner = (last if mention.owner == "last" else None) or self._antecedent(
                mention.owner, now
            )
        human = self.known.find(name, role, owner, mention.sex, now, new=mention.new)
        if last and (
            (_NAME_IS.search(before) and not last.called) or (_IS.search(before) and not name)
        ):
            human = last  # "His name was Tom." "He was my boss."
        elif _NAME_IS.search(before) and last and last.fits(name, "", None, ""):
            human = last
        self.known.learn(human, cited, name, role, owner)
        human.sex = human.sex or mention.sex
        human.named_in = cited if name or human is not last else human.named_in
        return human

    def _tie(self, mention: Mention, human: Human, text: str, note: Note, now: int) -> None:
        """What a verb says of them: "I married Carl"."""
        before = text[max(mention.span.start - 60, 0) : mention.span.start]
        owns = text.startswith(("'s", "’s"), mention.span.end)
        after = _AFTER.match(text, mention.span.end)
        if after and note.is_own and human.called and not human.role and not note.strikes:
            bore = after["bore"] and (after["me"] or note is self._opening)
            role = after["role"] or "mother" * bool(bore) or "predecessor" * bool(after["before"])
            self.known.learn(human, note.cited, role=role)
        if not note.is_own or owns or words.negated(before[-30:]) or mention.role:
            return
        if _MET.search(before) and mention.name:
            self._met = _Seen(human, now, 0)
        for role, pattern in _TIES.items():
            free = not human.role or (role == "spouse" and not kinship.family(human.role))
            if human.called and free and pattern.search(before) and not note.strikes:
                self.known.learn(human, note.cited, role=role)

    def _antecedent(self, sex: str, now: int, *, acted_on: bool = False) -> Human:
        """The one of that sex who is most in mind."""
        near = [
            s
            for s in self._seen[-40:]
            if s.human.sex in (sex, "")
            and now - s.at - 2 * s.weight <= (_FAR if s.human.called and s.human.sex else _REACH)
        ]
        told = Counter(s.human for s in self._seen[-12:])
        new = {s.human for s in near if s.new}

        def in_mind(seen: _Seen) -> float:
            # "The doctor" who comes in passing is seldom the "she" that follows.
            doubt = (
                0.0 if seen.human.sex else 2.5 if sex == "she" and seen.human not in new else 0.2
            )
            # "Him" is likelier the one who was acted on before.
            weight = -0.3 if acted_on and seen.weight == _SUBJECT else seen.weight
            return seen.at + weight + 0.1 * min(told[seen.human], 6) - doubt

        best = max(reversed(near), key=in_mind, default=None)
        human = best.human if best else Human()
        human.sex = sex
        return human

    def _speaker(self, note: Note, text: str, found: Sequence[tuple[Mention, Human]]) -> Human:
        if verb := list(re.finditer(rf"\b{SAYING}\b|\bsay\b|\btell\b", text))[-1:]:
            before = [
                h
                for m, h in found
                if m.span.end <= verb[0].start() and mentions.is_subject(text, m.span)
            ]
            after = [h for m, h in found if m.span.start == verb[0].end() + 1]
            plural = re.search(r"\bthey\b", text[: verb[0].start()][-20:], re.IGNORECASE)
            return Human() if plural else next(iter(before[-1:] or after), Human())
        if subjects := [h for m, h in found if mentions.is_subject(text, m.span)]:
            return subjects[-1]
        return (
            self._subject
            if self._subject and note.frame != '"' and not words.tokens(text)
            else Human()
        )

    def _doer(self, note: Note, text: str, found: Sequence[tuple[Mention, Human]]) -> Human | None:
        start = match.end() if (match := _OPENING.match(text)) else 0
        own = _SELF.search(text, start)
        rest = [(m, human) for m, human in found if m.span.start >= start]
        for n, (mention, human) in enumerate(rest):
            if own and own.start() < mention.span.start:
                return None
            if mentions.is_subject(text, mention.span) and _is_early(
                text[start : mention.span.start]
            ):
                for later, other in rest[n + 1 :]:
                    if later.owner == "last" and later.span.start == mention.span.end:
                        mention, human = later, other  # "My wife's brother"
                with_me = own and re.fullmatch(
                    r",? (?:\w+ )?and ", text[mention.span.end : own.start()]
                )
                vague = mention.kind == "stranger" and note.marks.other < _OTHER / (1 if own else 2)
                return None if with_me or vague else human
        if own:
            return None
        first = words.tokens(text)[:2]
        elliptic = self._subject and any(map(verbs.is_past, first[: 1 + words.negated(text[:6])]))
        if elliptic and (note.marks.other > 0.15 or any(h is self._subject for _, h in rest)):
            return self._subject  # "Broke her hip out there."
        if note.marks.other < _OTHER:
            return None
        if _THEY.match(text, start):
            return None if _MINE.search(text) else Human()
        return rest[0][1] if rest else None

    def _count(self, human: Human, cited: Citation) -> None:
        if cited not in human.mentions[-1:]:
            human.mentions.append(cited)


def _weight(mention: Mention, text: str) -> float:
    """A subject stays in mind, and so does somebody who has just been brought in."""
    if mentions.is_subject(text, mention.span):
        return _SUBJECT
    if mention.new or (mention.kind == "stranger" and text[mention.span.start] == "a"):
        return 0.7
    return -1.2 if _IN_PASSING.search(text[: mention.span.start][-10:]) else 0.0


def _is_early(before: str) -> bool:
    """Whether the main clause is still to come."""
    last = (
        before.rpartition(",")[2] if before.count(",") == 1 and len(before.split()) < 9 else before
    )
    return (
        not any(verbs.is_past(w) or w in ("is", "are", "were") for w in words.tokens(before))
        and len(last.split()) < 9
    )
