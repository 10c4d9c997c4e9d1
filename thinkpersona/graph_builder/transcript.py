"""Plain text to turns: who speaks where, and which speaker is the narrator."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from thinkpersona.errors import InputError
from thinkpersona.graph import words
from thinkpersona.graph.schema import Span

UNNAMED = "the narrator"

_TIME = r"\d{1,2}:\d\d(?::\d\d)?"
_LABEL = re.compile(
    rf"^[ \t\ufeff]*(?:[\[(]?(?P<before>{_TIME})[\])]?[ \t]+)?"
    rf"(?:(?P<name>[^\W\d_][\w.'’ -]{{0,48}}?)[ \t]*(?:[\[(](?P<after>{_TIME})[\])])?[ \t]*"
    r"(?::(?=\s|[^\W\d])|：)|(?P<letter>[QA])\.(?=[ \t]))\s*",
    re.MULTILINE,
)
_PARTICLES = {"de", "del", "della", "di", "da", "van", "von", "der", "la", "le", "bin", "al"}
_TITLES = {"mr", "mrs", "ms", "miss", "dr", "prof", "rev", "jr", "sr"}
_ASKERS = {"q", "question", "interviewer", "int", "host", "moderator"}
_ANSWERERS = {"a", "answer", "narrator", "interviewee", "respondent", "subject"}
# The fields of an archive's cover sheet look like speakers' labels.
_FIELD = re.compile(
    r"\b(?:date|title|place|location|address|occupation|writer|revisers?|written|edited|words|names?"
    r"|interviewed|transcrib\w+|transcript|duration|length|project|collection|notes?|source"
    r"|keywords|summary|abstract|topic|age|birth|born|copyright|chapter|part|tape)\b",
    re.IGNORECASE,
)
_NAMED = re.compile(
    r"^[^\n:]{0,12}\b(?:person interviewed|name of person|interviewee|narrator|respondent)"
    r"[ \t]*[:\t][ \t]*(?P<name>[A-Z][\w.'’ -]{1,48}?)[ \t]*(?:[(,].*)?$",
    re.IGNORECASE | re.MULTILINE,
)
_COVER_SHEET_CHARACTERS = 3000


@dataclass(frozen=True, kw_only=True)
class Turn:
    speaker: str | None
    span: Span
    time: str | None = None


@dataclass(frozen=True, kw_only=True)
class Transcript:
    text: str
    turns: tuple[Turn, ...]

    @property
    def speakers(self) -> list[str]:
        return list(dict.fromkeys(turn.speaker for turn in self.turns if turn.speaker))

    @property
    def named(self) -> str | None:
        """The narrator, as a cover sheet names them."""
        cover = self.text[: self.turns[0].span.start].rpartition("\n")[0]
        match = _NAMED.search(cover)
        return match["name"] if match else None


def parse(text: str) -> Transcript:
    """Labelled turns where the text is a dialogue; otherwise one turn with no speaker."""
    labels = _labels(text)
    ends = [label.start() for label in labels[1:]] + [len(text)]
    turns = [
        Turn(
            speaker=_name(label),
            span=Span(label.end(), label.end() + len(text[label.end() : end].rstrip())),
            time=label["before"] or label["after"],
        )
        for label, end in zip(labels, ends, strict=False)
    ]
    turns = _unified(_without_cover_sheet(text, turns))
    if _is_dialogue(text, turns):
        return Transcript(text=text, turns=tuple(turns))
    return Transcript(text=text, turns=(Turn(speaker=None, span=Span(_body(text), len(text))),))


def narrator(
    transcript: Transcript, speaker: str | None, file: str, known: str | None = None
) -> tuple[str | None, str]:
    """The narrator's label in the transcript (None in prose), and the name to call them by.

    `known` is the narrator of a persona's other sources. Someone else is never taken for them
    unless `speaker` says so.
    """
    speakers = transcript.speakers
    answerers = [label for label in speakers if words.fold(label) in _ANSWERERS]
    wanted = speaker or known
    matches = _matching(wanted, speakers) if wanted else []
    if wanted and len(matches) == 1 and matches[0] not in answerers:
        return matches[0], known or max(matches[0], wanted, key=len)

    choices = f"Give --speaker one of: {', '.join(speakers)}."
    if speakers and len(answerers) != 1:
        if wanted:
            raise InputError(f"'{wanted}' does not pick out one speaker of {file}. {choices}")
        if label := _tells_most(transcript):
            return label, label
        raise InputError(f"It is not clear who the narrator of {file} is. {choices}")

    named = transcript.named
    if not speaker and not speakers and not named:
        raise InputError(
            f"{file} has no speaker labels. If all of it is one person's story, "
            "name them with --speaker NAME; otherwise start each turn with 'Name:'."
        )
    if not speaker and known and named and not _matching(known, [named]):
        raise InputError(
            f"{file} is an interview with {named}, not {known}. "
            "Build another persona, or give --speaker if they are the same person."
        )
    given = speaker if speaker and words.fold(speaker) not in _ANSWERERS else None
    return answerers[0] if speakers else None, known or given or named or UNNAMED


def _matching(name: str, labels: list[str]) -> list[str]:
    return (
        [label for label in labels if words.fold(label) == words.fold(name)]
        or [label for label in labels if _abbreviates(name, label)]
        or [label for label in labels if _abbreviates(label, name)]
    )


def _name(label: re.Match[str]) -> str:
    return (label["name"] or label["letter"]).strip()


def _labels(text: str) -> list[re.Match[str]]:
    found = list(_LABEL.finditer(text))
    counts = Counter(_name(label) for label in found)

    def is_speaker(label: re.Match[str]) -> bool:
        parts = _name(label).split()
        if label["letter"]:  # "A. J. Smith said" is no answer, unless there are questions too.
            return counts["Q"] > 0 and counts["A"] > 0
        capitalised = all(not part[0].islower() or part in _PARTICLES for part in parts)
        return len(parts) <= 5 and (capitalised or counts[_name(label)] > 2)

    return [label for label in found if is_speaker(label)]


def _without_cover_sheet(text: str, turns: list[Turn]) -> list[Turn]:
    counts = Counter(turn.speaker for turn in turns)
    for index, turn in enumerate(turns):
        label, line = turn.speaker or "", turn.span.of(text).partition("\n")[0]
        is_role = words.fold(label) in _ASKERS | _ANSWERERS
        is_name = all(part[0].isupper() for part in line.split()) and line[-1:] not in ".?!"
        is_field = (_FIELD.search(label) and counts[label] < 3) or (
            is_name and (is_role or counts[label] == 1)
        )
        if not is_field:
            return turns[index:]
    return []


def _is_dialogue(text: str, turns: list[Turn]) -> bool:
    """A stray "Dear Sir:" must not turn a memoir into that speaker's turn."""
    if not turns:
        return False
    repeats = len(turns) - len({turn.speaker for turn in turns})
    opens_the_file = len(text[: turns[0].span.start].split()) <= 8 + len(text.split()) // 10
    labels = {words.fold(turn.speaker or "") for turn in turns}
    roles = bool(labels & _ASKERS) and (opens_the_file or len(turns) - repeats == 2)
    asks = any("?" in turn.span.of(text)[-200:] for turn in turns[:-1])
    starts_labelled = "\n" not in text[: turns[0].span.start].strip()
    return starts_labelled or roles or repeats >= 10 or (opens_the_file and (repeats > 0 or asks))


def _body(text: str) -> int:
    """Where prose starts, after a cover sheet of short lines that are no sentences."""
    lines = text[:_COVER_SHEET_CHARACTERS].split("\n")
    for index, line in enumerate(lines):
        lower = sum(part.islower() for part in line.split())
        is_field = _FIELD.search(re.split("[:\t]", line)[0]) and re.search("[:\t]", line[:40])
        if lower >= 4 and not is_field:
            cover = lines[:index]
            is_cover = sum(1 for seen in cover if _FIELD.search(seen)) >= 2 or _NAMED.search(
                "\n".join(cover)
            )
            return sum(len(seen) + 1 for seen in cover) if is_cover else 0
    return 0


def _abbreviates(short: str, full: str) -> bool:
    """Whether "Vale", "Mrs. Vale" or "RV" can stand for "Rosa M. Vale"."""
    parts = [part for part in words.tokens(short) if part not in _TITLES]
    whole = [part for part in words.tokens(full) if part not in _TITLES]
    if not parts or not whole:
        return False
    initials = "".join(part[0] for part in whole)
    if len(whole) > 1 and "".join(parts) in (initials, initials[0] + initials[-1]):
        return True
    titles = [set(words.tokens(name)) & _TITLES for name in (short, full)]
    clash = all(titles) and titles[0] != titles[1]
    return not clash and set(parts) <= set(whole) and max(map(len, parts)) > 1


def _unified(turns: list[Turn]) -> list[Turn]:
    """Give every turn its speaker's fullest label."""
    labels = sorted(dict.fromkeys(turn.speaker or "" for turn in turns), key=len, reverse=True)
    full: dict[str | None, str] = {}
    for label in labels:
        owners = {owner for owner in full.values() if _abbreviates(label, owner)}
        full[label] = owners.pop() if len(owners) == 1 else label
    return [replace(turn, speaker=full[turn.speaker]) for turn in turns]


def _tells_most(transcript: Transcript) -> str | None:
    """The one speaker who clearly tells while the others ask."""
    told: Counter[str] = Counter()
    asks: Counter[str] = Counter()
    turns = Counter(turn.speaker for turn in transcript.turns)
    for turn in transcript.turns:
        said = turn.span.of(transcript.text)
        told[turn.speaker or ""] += len(said)
        asks[turn.speaker or ""] += said.rstrip("\"”' ").endswith(("?", "？"))
    tellers = [
        (label, count)
        for label, count in told.most_common()
        if words.fold(label) not in _ASKERS and asks[label] * 2 < turns[label]
    ]
    if len(tellers) == 1 or (tellers and tellers[0][1] >= 2 * tellers[1][1]):
        return tellers[0][0]
    return None
