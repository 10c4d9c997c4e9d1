"""CSV and TSV, as programs write them and as spreadsheets save them."""

import csv
import html
import io
import re
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

from thinkpersona.english import words
from thinkpersona.errors import InputError
from thinkpersona.graph_builder import files
from thinkpersona.graph_builder.formats import cues, labels
from thinkpersona.graph_builder.formats.places import could_name
from thinkpersona.graph_builder.transcript import Line, Transcript, clock

Rows = list[list[str]]

# What a column or a JSON key may be called, the likeliest name first.
NAMES = {
    "text": "text punctuatedword transcript words transcription body utterance dialogue "
    "dialog speech content message mes sentence value line statement quote response answer word "
    "elements",
    "speaker": "speaker speakername speakerlabel speakerid name who participant person character "
    "voice author sender from role",
    "time": "start starttime timestamp timecode time begin offset in",
    "end": "end endtime stop",
    "question": "question prompt",
}
_DELIMITERS = ",;\t|"
_TITLE_ROWS = 30
_TIMELIKE = re.compile(r"[\[(]?\d+(?:[:.,;]\d+)+[\])]?(?: ?[-–] ?[\d:.,]+)?|\d+")


def columns(names: Sequence[str]) -> dict[str, int]:
    """The place of each role that these names fill."""
    plain = [re.sub(r"\(.*|[_ ](?:ms|sec\w*)$|[\W_]", "", name.lower()) for name in names]
    found = {
        role: next((plain.index(name) for name in known.split() if name in plain), None)
        for role, known in NAMES.items()
    }
    return {role: place for role, place in found.items() if place is not None}


def has_header(text: str) -> bool:
    first = text.partition("\n")[0]
    return len(first) < 200 and any(_is_header(first.split(mark)) for mark in _DELIMITERS)


def read(text: str, path: Path) -> Transcript:
    csv.field_size_limit(files.MAX_CHARACTERS)
    top = {mark: _rows(text[:20_000], mark) for mark in _DELIMITERS}
    headed = [mark for mark, rows in top.items() if any(map(_is_header, rows[:_TITLE_ROWS]))]
    mark = headed[0] if headed else max(top, key=lambda mark: _regularity(top[mark]))
    rows = _rows(text, mark)
    if headed:
        at = next(n for n, row in enumerate(rows) if _is_header(row))
        header, rows = rows[at], [row for row in rows[at + 1 :] if row != rows[at]]
        places = columns(header)
        last = places["text"]
        if last == len(header) - 1:  # Typed by hand, with no quotes around its commas.
            rows = [[*row[:last], mark.join(row[last:]).rstrip(mark)] for row in rows]
        elif any(any(row[len(header) :]) for row in rows):
            raise InputError(f"A row of {path} is longer than its header. Put its text in quotes.")
    else:
        rows, places = _guess(rows, path)
    if re.search(rf"\n[^\n]*{re.escape(mark)}[^\n]*\n.*\Z", rows[-1][-1] if rows else "", re.S):
        _check_quotes(text, mark, path)
    return cues.read(lines(rows, places), "tsv" if mark == "\t" else "csv")


def lines(rows: Rows, places: dict[str, int]) -> list[Line]:
    def column(role: str) -> list[str]:
        place = places.get(role)
        return [
            html.unescape(row[place]).strip() if place is not None and place < len(row) else ""
            for row in rows
        ]

    texts = column("text")
    times = _times(column("time"), texts)
    if "question" in places:
        pairs = zip(column("question"), texts, times, strict=True)
        return [line for q, a, t in pairs for line in (Line("Q", q, t), Line("A", a, t))]
    found, speaker = [], None
    for name, text, time in zip(column("speaker"), texts, times, strict=True):
        speaker = name or speaker
        if text:
            found.append(Line(speaker, text, time))
            speaker = None
    return found


def as_line(cells: Sequence[str]) -> str:
    """A row of a table in a document, as a transcript's line."""
    if _is_header(cells):
        return ""
    filled = [cell.strip() for cell in cells if cell.strip()]
    times = [cell for cell in filled if ":" in cell and _TIMELIKE.fullmatch(cell)]
    rest = [cell for cell in filled if cell not in times]
    if len(rest) > 1 and (labels.is_name(rest[0]) or could_name(rest[0])):
        rest[0] = f"{rest[0].rstrip(':')}:"
    return " ".join([*(f"[{clock(time)}]" for time in times[:1]), *rest])


def _rows(text: str, mark: str) -> Rows:
    # Whisper's TSV is unquoted, so a line may open with a quotation that never closes.
    loose = mark == "\t" and not _is_sound(text, mark)
    reader = csv.reader(
        io.StringIO(text), delimiter=mark, quoting=csv.QUOTE_NONE if loose else csv.QUOTE_MINIMAL
    )
    return [row for row in reader if any(cell.strip() for cell in row)]


def _is_sound(text: str, mark: str) -> bool:
    try:
        list(csv.reader(io.StringIO(text), delimiter=mark, strict=True))
    except csv.Error:
        return False
    return True


def _check_quotes(text: str, mark: str, path: Path) -> None:
    if not _is_sound(text, mark):
        raise InputError(
            f"A quotation mark in {path} never closes, so its rows run together. "
            "Close it, or save the file again from a spreadsheet."
        )


def _is_header(row: Sequence[str]) -> bool:
    places = columns(row)
    return "text" in places and len(places) > 1


def _regularity(rows: Rows) -> int:
    sizes = [len(row) for row in rows if len(row) > 1]
    return max(map(sizes.count, set(sizes)), default=0)


def _guess(rows: Rows, path: Path) -> tuple[Rows, dict[str, int]]:
    """Without a header, the longest column is the text, and one of short names the speaker."""
    sizes = [len(row) for row in rows]
    width = max(set(sizes), key=sizes.count, default=0)
    cells = [[row[n].strip() for row in rows if len(row) == width] for n in range(width)]
    filled = {n: found for n in range(width) if (found := list(filter(None, cells[n])))}
    timed = [n for n, found in filled.items() if all(map(_TIMELIKE.fullmatch, found))]
    worded = sorted(set(filled) - set(timed), key=lambda n: -mean(map(len, filled[n])))
    named = [n for n in worded[1:] if _are_names(filled[n])]
    if not worded or len(named) > 1 or len(worded) > len(named) + 1 or max(sizes) > width:
        raise InputError(
            f"It is not clear which column of {path} holds what. "
            "Start it with a header row such as: time,speaker,text"
        )
    # A column of whole numbers alone may just count the rows.
    clocked = [n for n in timed if len(timed) > 1 or not filled[n][0].isdecimal()]
    places = {"text": worded[:1], "speaker": named, "time": clocked[:1]}
    kept = rows[next(n for n, row in enumerate(rows) if len(row) == width) :]
    return kept, {role: found[0] for role, found in places.items() if found}


def _are_names(cells: list[str]) -> bool:
    recur = len(set(cells)) * 2 <= len(cells) and all(map(could_name, cells))
    return recur or all(map(labels.is_name, cells))


def _times(cells: list[str], texts: list[str]) -> list[str | None]:
    numbers = [_number(cell) for cell in cells]
    known = [number for number in numbers if number is not None]
    # Nobody takes twenty seconds a word, so those are milliseconds.
    spoken = sum(len(text.split()) for text in texts[:-1]) or 1
    unit = 1000 if known and (max(known) - min(known)) / spoken > 20 else 1
    return [
        clock(cell if number is None else number / unit)
        for cell, number in zip(cells, numbers, strict=True)
    ]


def _number(cell: str) -> float | None:
    """With a point or a comma for its decimals, or with its thousands marked."""
    digits = re.sub(r"[\s']|s$", "", words.fold(cell))
    if re.fullmatch(r"\d{1,3}(?:([.,])\d{3})(?:\1\d{3})+|\d{1,3}([.,])\d{3}(?!\2)[.,]\d+", digits):
        digits = digits.replace(re.findall("[.,]", digits)[0], "")
    sound = re.fullmatch(r"\d{1,12}(?:[.,]\d+)?(?:e[+-]?\d\d?)?", digits)
    return float(digits.replace(",", ".")) if sound else None
