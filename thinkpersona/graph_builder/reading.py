"""A file to a source and its narrator's passages. It needs no model, except for a recording."""

import hashlib
import logging
from bisect import bisect_right
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from thinkpersona.errors import InputError
from thinkpersona.graph.schema import Fact, Passage, Source
from thinkpersona.graph_builder import dates, files, formats, novel, passages, review, speakers
from thinkpersona.graph_builder.transcript import Omission, Transcript, WhoseError

log = logging.getLogger(__name__)


class Document(NamedTuple):
    source: Source
    passages: list[Passage]
    facts: list[Fact]  # those that the file brought ready-made
    warnings: tuple[str, ...] = ()
    left_out: tuple[Omission, ...] = ()


def read(
    path: Path,
    *,
    speaker: str | None,
    recorded: int | None,
    known: str | None,
    reviewer: review.Reviewer | None = None,
) -> Document:
    """`known` is the narrator of the persona's earlier sources."""
    name = path.name.encode(errors="replace").decode()
    transcript = formats.read(path, speaker or known, transcribe=False)
    reviewed = reviewer(path, transcript) if reviewer else None
    if reviewed:
        transcript, label, narrator = reviewed.transcript, reviewed.label, known or reviewed.name
    else:
        if transcript.format == "audio":
            transcript = _heard(path, speaker)
        label, narrator = speakers.narrator(transcript, speaker, name, known)
        for warning in transcript.warnings:
            log.warning("%s: %s", name, warning)
    if label is None and transcript.cues and not reviewed:
        log.warning("%s", _unlabelled(name, narrator))
        transcript = passages.with_questions_apart(transcript)
    elif label is None and not transcript.named and novel.is_third_person(transcript):
        transcript = novel.part_of(transcript, narrator, name)
    source = Source(
        name=name,
        digest=files.digest(path),
        format=transcript.format,
        text=transcript.text,
        narrator=narrator,
        label=label,
        recorded=recorded or (None if transcript.chapters else dates.recorded(transcript.text)),
    )
    found = passages.passages(source, transcript)
    if not found:
        raise InputError(f"{narrator} says nothing in {name}. Check the file and --speaker.")
    facts = _ready_made(transcript, found)
    return Document(source, found, facts, transcript.warnings, transcript.left_out)


def inspect(path: Path, speaker: str | None) -> tuple[dict[str, Any], list[str]]:
    """What a build would read, as JSON data, and what it would warn of or ask."""
    try:
        transcript = formats.read(path, speaker, transcribe=False)
    except WhoseError as error:
        empty = {"format": error.format, "narrator": None, "speakers": error.people, "turns": []}
        return empty | {"left_out": []}, [str(error)]
    warnings = list(transcript.warnings)
    try:
        label, name = speakers.narrator(transcript, speaker, path.name)
        narrator = label if name == speakers.UNNAMED else name
    except InputError as error:
        narrator = None
        warnings.append(str(error))
    else:
        if label is None and transcript.cues:
            transcript = passages.with_questions_apart(transcript)
            warnings.append(_unlabelled(path.name, name))
    turns = [
        {"speaker": turn.speaker, "text": said, "time": turn.time}
        for turn in transcript.turns
        if (said := transcript.said(turn))
    ]
    found = {"format": transcript.format, "narrator": narrator, "speakers": transcript.speakers}
    left_out = [{"why": part.why, "text": part.text} for part in transcript.left_out]
    return found | {"turns": turns, "left_out": left_out}, warnings


def check_speaker(source: Source, speaker: str | None) -> None:
    """A file that was built for one narrator can't silently stand for another."""
    label, _, name = (part.strip() for part in (speaker or "").partition("="))
    wanted = name if name and not source.label else label
    if wanted and not speakers.matching(wanted, [source.narrator, source.label or ""]):
        raise InputError(
            f"{source.name} is already in this persona as the words of {source.narrator}. "
            f"To talk with {speaker}, build it under another persona's name."
        )


def _heard(path: Path, speaker: str | None) -> Transcript:
    if not speaker:  # Said now, so that it costs no hour.
        raise InputError(f"{path.name} is a recording. Name its narrator with --speaker NAME.")
    transcript = formats.read(path, speaker)
    if transcript.speakers:
        log.warning("The voices of %s:\n%s", path.name, review.voices(transcript))
    return transcript


def _unlabelled(file: str, narrator: str) -> str:
    return (
        f"{file} has no speaker labels. All but its questions is taken as the words of {narrator}; "
        "if others speak in it, label the turns and build from that instead."
    )


def _ready_made(transcript: Transcript, found: list[Passage]) -> list[Fact]:
    facts = []
    for span, claim in transcript.claims:
        passage = found[bisect_right(found, span.start, key=lambda p: p.span.start) - 1]
        facts.append(
            Fact(
                **asdict(claim),
                id=hashlib.sha256(f"{passage.id} {span}".encode()).hexdigest()[:10],
                passage=passage.id,
                source=passage.source,
                span=span,
                quote=span.of(transcript.text),
            )
        )
    return facts
