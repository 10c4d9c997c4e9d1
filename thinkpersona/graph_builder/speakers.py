"""Which labels are one speaker, and which speaker is the narrator."""

import logging
import re
from collections import Counter
from dataclasses import replace
from itertools import groupby, pairwise

from thinkpersona.english import titles, words
from thinkpersona.errors import InputError
from thinkpersona.graph_builder import dialogue
from thinkpersona.graph_builder.transcript import Transcript

log = logging.getLogger(__name__)

UNNAMED = "the narrator"
ASKERS = {"q", "question", "interviewer", "int", "host", "moderator"}
ANSWERERS = {"a", "answer", "narrator", "interviewee", "respondent", "subject", "guest"}
_TITLES = titles.USUAL | titles.AFTER_A_NAME
_ANONYMOUS = re.compile(
    r"(?:unknown )?(?:speaker|spk|s|channel)[ _]?(?:\d+|[a-z])?|[a-z]|user|assistant", re.I
)
# "Rosa's son", "Rosa Vale Jr", "Rosa and Tom" and "iPhone (2)" are no fuller names.
_OF_ANOTHER = re.compile(r"['’]s\b|(?:\s\S+){5}|\b(?:jr|sr|and)\b|[&(@]|\D{3}\d", re.IGNORECASE)


def narrator(
    transcript: Transcript, speaker: str | None, file: str, known: str | None = None
) -> tuple[str | None, str]:
    """The narrator's label in the transcript (None in prose), and the name to call them by.

    `speaker` is a name, or LABEL=NAME. `known` is the narrator of a persona's other sources.
    Someone else is never taken for them unless `speaker` says so.
    """
    speakers, named = transcript.speakers, transcript.named
    choices = f"Give --speaker one of: {', '.join(speakers)}."
    speaker, _, alias = (part.strip() for part in (speaker or "").partition("="))
    wanted = speaker or known
    answerers = [label for label in speakers if words.fold(label) in ANSWERERS]
    if "b" in map(words.fold, speakers):  # Then "A" is only the first to speak.
        answerers = [label for label in answerers if len(label) > 1]
    if len(matches := matching(wanted or named or "", speakers)) == 1:
        asked = wanted or named or ""
        awkward = "," in matches[0] or _OF_ANOTHER.search(matches[0])
        fullest = asked if awkward else max(matches[0], asked, key=len)
        if matches[0] not in answerers:
            return matches[0], known or alias or fullest

    if speakers and len(answerers) != 1:
        label = _tells_most(transcript)
        if speaker and label and all(map(_ANONYMOUS.fullmatch, speakers)):
            log.warning("In %s, taking %s for %s: that speaker tells most.", file, label, speaker)
            return label, known or speaker
        if wanted:
            raise InputError(f"'{wanted}' does not pick out one speaker of {file}. {choices}")
        if label:
            return label, label
        raise InputError(f"It is not clear who the narrator of {file} is. {choices}")

    if transcript.doubt:
        raise InputError(
            f"{file} looks like a dialogue ({transcript.doubt}), but no speaker labels were found. "
            "Start each turn with 'Name:'. If one person said all of it, "
            "insist with --speaker all=NAME."
        )
    if not speaker and not speakers and not named:
        raise InputError(
            f"{file} has no speaker labels. If it is one person's story, or a novel, name the "
            "person with --speaker NAME; otherwise start each turn with 'Name:'."
        )
    if not speaker and known and named and not matching(known, [named]):
        raise InputError(
            f"{file} is told by {named}, not {known}. "
            "Build another persona, or give --speaker if they are the same person."
        )
    given = alias or (speaker if words.fold(speaker) not in ANSWERERS else None)
    return answerers[0] if speakers else None, known or given or named or UNNAMED


def insists(speaker: str | None, transcript: Transcript) -> bool:
    """Whether `speaker` is all=NAME."""
    label, _, name = (words.fold(part).strip() for part in (speaker or "").partition("="))
    return label == "all" and bool(name) and label not in map(words.fold, transcript.speakers)


def matching(name: str, labels: list[str]) -> list[str]:
    return (
        [label for label in labels if words.fold(label) == words.fold(name)]
        or [label for label in labels if _abbreviates(name, label)]
        or [label for label in labels if _abbreviates(label, name)]
    )


def unified(transcript: Transcript) -> Transcript:
    """Give every turn its speaker's fullest label."""
    full: dict[str | None, str | None] = {None: None}
    owners: dict[str, list[str]] = {}  # by word and by initials, so that no pair is tried in vain
    # Two who answer each other are two people, however alike their labels are.
    follows = Counter(
        frozenset((a.speaker, b.speaker))
        for a, b in pairwise(transcript.turns)
        for _ in range(1 + ("?" in a.span.of(transcript.text)[-3:]))
    )
    for label in sorted(transcript.speakers, key=len, reverse=True):
        parts = _parts(label)
        near = {o for key in (*parts[:1], "".join(parts)) for o in owners.get(key, [])[:50]}
        fitting = [owner for owner in near if _abbreviates(label, owner)]
        same = len(fitting) == 1 and follows[frozenset((label, fitting[0]))] < 2
        full[label] = fitting[0] if same and not _OF_ANOTHER.search(fitting[0]) else label
        if full[label] == label:
            for key in {*parts, *_initials(parts)}:
                owners.setdefault(key, []).append(label)
    turns = tuple(replace(turn, speaker=full[turn.speaker]) for turn in transcript.turns)
    return replace(transcript, turns=turns)


def _parts(name: str) -> list[str]:
    return [part for part in words.tokens(name) if part not in _TITLES]


def _initials(parts: list[str]) -> tuple[str, ...]:
    initials = "".join(part[0] for part in parts)
    return (initials, initials[0] + initials[-1]) if len(parts) > 1 else ()


def _abbreviates(short: str, full: str) -> bool:
    """Whether "Vale", "Mrs. Vale", "R. Vale" or "RV" can stand for "Rosa M. Vale"."""
    parts, whole = _parts(short), _parts(full)
    if not parts or not whole:
        return False
    if "".join(parts) in _initials(whole):
        return True
    called = [set(words.tokens(name)) & _TITLES for name in (short, full)]
    clash = all(called) and called[0] != called[1]
    if len(parts) > 1 and parts[0] == whole[0][0]:
        parts = parts[1:]
    return not clash and set(parts) <= set(whole) and max(map(len, parts)) > 1


def _tells_most(transcript: Transcript) -> str | None:
    """The one speaker who clearly tells while the others ask."""
    told: Counter[str] = Counter()
    asks: Counter[str] = Counter()
    turns: Counter[str] = Counter()
    spoken = ((turn.speaker, said) for turn in transcript.turns if (said := transcript.said(turn)))
    for label, run in groupby(spoken, key=lambda turn: turn[0] or ""):
        said = " ".join(text for _, text in run)
        told[label] += len(said)
        asks[label] += dialogue.asks(said.rstrip("\"”' "))
        turns[label] += 1
    people = [
        (label, count)
        for label, count in told.most_common()
        if label and words.fold(label).strip("0123456789 ") not in ASKERS
    ]
    tellers = [(label, count) for label, count in people if asks[label] * 2 < turns[label]]
    if tellers and people[0][1] > max(500, 2 * tellers[0][1]):  # Perhaps they only ask in passing.
        return None
    if len(tellers) > 1 and tellers[0][1] < 500 and turns[tellers[0][0]] < turns[tellers[1][0]]:
        return None
    if len(people) > 1 and tellers and words.fold(tellers[0][0]).startswith("unknown"):
        return None
    if len(tellers) == 1 or (tellers and tellers[0][1] >= 2 * tellers[1][1]):
        return tellers[0][0]
    return None
