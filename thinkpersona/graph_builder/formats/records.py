"""JSON: transcription services' segments and words, podcasts, chat messages and data sets."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from thinkpersona.errors import InputError
from thinkpersona.graph.schema import Claim, Span
from thinkpersona.graph_builder.formats import cards, cues, tables
from thinkpersona.graph_builder.transcript import Line, Transcript, WhoseError, assemble

# Where the records may be, the likeliest first.
_LISTS = (
    "segments utterances messages turns monologues audio_segments words transcript transcription "
    "chunks conversations results data"
)
_MAX_DEPTH = 64


def load(text: str, path: Path) -> Any:
    """One JSON value, or JSON Lines as a list."""
    decoder, values, at = json.JSONDecoder(strict=False), [], 0
    text = text.strip()
    try:
        while at < len(text):
            value, at = decoder.raw_decode(text, at)
            values.append(value)
            while text[at : at + 1].isspace():
                at += 1
        level = values
        for _ in range(_MAX_DEPTH):
            level = [inner for value in level for inner in _inside(value)]
        if level:
            raise RecursionError
    except RecursionError:
        raise InputError(
            f"{path} is nested over {_MAX_DEPTH} deep. Export the transcript alone."
        ) from None
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON ({error}). Mend or export it again.") from error
    return values[0] if len(values) == 1 else values


def read(data: Any, path: Path, person: str | None) -> Transcript:
    if cards.is_card(data):
        return cards.read(data, person)
    rows = _records(data)
    if rows and all("introduction" in row and ("triple" in row or "qra" in row) for row in rows):
        return _data_set(rows, path, person)
    spoken = [row for row in rows if row.get("role") not in ("system", "developer", "tool")]
    table = []
    for row in spoken:
        places, values = tables.columns(list(row)), list(row.values())
        cells = (values[places[role]] if role in places else "" for role in tables.NAMES)
        table.append(list(map(_text, cells)))
    places = {role: n for n, role in enumerate(tables.NAMES) if any(row[n] for row in table)}
    if "text" not in places:
        raise InputError(
            f"{path} is JSON, but no transcript or character card. "
            'Give a list such as [{"speaker": "Rosa", "text": "..."}].'
        )
    lines = [
        line._replace(speaker=f"Speaker {line.speaker}")
        if (line.speaker or "").isdecimal()
        else line
        for line in tables.lines(table, places)
    ]
    return cues.read(_sentences(cues.named(lines)), "json")


def _sentences(lines: list[Line]) -> list[Line]:
    """Where each word is a record, the words of a sentence as one."""
    if any(" " in line.text for line in lines):
        return lines
    found: list[Line] = []
    for line in lines:
        last = found[-1] if found else None
        if last and last.speaker == line.speaker and not re.search(r"[.?!]$|.{300}", last.text):
            found[-1] = last._replace(text=f"{last.text} {line.text}")
        else:
            found.append(line)
    return found


def _channels(channels: list[Any]) -> list[dict[str, Any]]:
    """Deepgram's words. With a microphone for each person, a channel is a speaker."""
    found = [
        word | ({"speaker": f"Channel {number}"} if len(channels) > 1 else {})
        for number, channel in enumerate(channels, 1)
        for best in list(_inside(_field(channel, "alternatives")))[:1]
        for word in _inside(_field(best, "words"))
        if isinstance(word, dict) and isinstance(word.get("start"), int | float)
    ]
    return sorted(found, key=lambda word: word["start"])


def _field(value: Any, key: str) -> Any:
    return value.get(key) if isinstance(value, dict) else None


def _inside(value: Any) -> Any:
    return value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()


def _records(data: Any) -> list[dict[str, Any]]:
    if isinstance(data, list):
        rows = [row for row in data if isinstance(row, dict)]
        return _records(rows[0]) if len(rows) == 1 else rows
    if not isinstance(data, dict):
        return []
    if isinstance(channels := data.get("channels"), list) and (heard := _channels(channels)):
        return heard
    named = {key.lower(): value for key, value in data.items()}
    inner = (named[key] for key in _LISTS.split() if isinstance(named.get(key), list | dict))
    return next(filter(None, map(_records, inner)), [data])


def _text(value: Any) -> str:
    """A cell's text. Of a list of content blocks it is all of it, and of two times the first."""
    if isinstance(value, dict):
        return _text(
            next((value[key] for key in ("text", "word", "value", "name") if key in value), "")
        )
    if isinstance(value, list):
        timed = value and isinstance(value[0], int | float)
        return _text(value[0]) if timed else " ".join(map(_text, value))
    return "" if value is None else str(value)


def _data_set(rows: list[dict[str, Any]], path: Path, person: str | None) -> Transcript:
    """ThinkPersona's own: an introduction, triples, and questions with answers, for each person."""
    ids = [_text(row.get("id")) for row in rows]
    wanted = (person or "").partition("=")[0].strip()
    if len(rows) > 1 and wanted not in ids:
        shown = ", ".join(ids[:8]) + (", ..." if len(ids) > 8 else "")
        asked = f"{path} holds {len(rows)} people. Give --speaker one id of: {shown}"
        raise WhoseError(asked, "thinkpersona", ids)
    at = ids.index(wanted) if len(rows) > 1 else 0
    row, name = rows[at], wanted or ids[at] or "Narrator"
    claims = [
        Claim(kind="attribute", **{key: _text(t.get(key)) for key in ("head", "relation", "tail")})
        for t in _inside(row.get("triple"))
        if isinstance(t, dict) and t.get("head") and t.get("relation")
    ]
    claims = [replace(claim, relation=claim.relation.replace("_", " ")) for claim in claims]
    told = [f"{claim.sentence.rstrip('.')}." for claim in claims]
    lines = [Line(name, "\n\n".join([_text(row["introduction"]), *told]))]
    for pair in (pair for pair in _inside(row.get("qra")) if isinstance(pair, dict)):
        lines += [Line("Interviewer", _text(pair.get("q"))), Line(name, _text(pair.get("a")))]
    found = assemble(lines, "thinkpersona")
    placed: list[tuple[Span, Claim]] = []
    for claim, sentence in zip(claims, told, strict=True):
        start = found.text.find(f"{sentence}\n", placed[-1][0].end if placed else 0)
        if start >= 0:
            placed.append((Span(start, start + len(sentence)), claim))
    return replace(found, named=name, claims=tuple(placed))
