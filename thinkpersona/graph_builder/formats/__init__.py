"""Any file that people have, to a transcript. The content decides the format where it can."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from thinkpersona.english import language
from thinkpersona.errors import InputError
from thinkpersona.graph_builder import files, speakers
from thinkpersona.graph_builder.formats import (
    audio,
    captions,
    cards,
    documents,
    markup,
    plain,
    records,
    tables,
)
from thinkpersona.graph_builder.transcript import Transcript

_HTML = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html|head|body)\b", re.IGNORECASE)
_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_CAREFUL = "The careful model also knows French, German, Italian, Portuguese and Spanish."
_XML = re.compile(r"\s*<(?:\?xml|ROOT)\b")
_GARBLED = re.compile("(?:Ã[\xa1-\xbf]|â€|\ufffd)\\S{0,12}")  # bytes of two encodings in one file
_SAVE_AS = {".doc": "DOCX", ".pages": "DOCX", ".mobi": "EPUB"}
_SAVE_AS |= {".xls": "CSV", ".xlsx": "CSV", ".ods": "CSV"}
_ZIPPED = (".docx", ".odt", ".epub", ".charx", ".zip")


def read(
    path: Path,
    person: str | None = None,
    *,
    transcribe: bool = True,
    progress: audio.Progress | None = None,
) -> Transcript:
    """`person` fills a lorebook's {{char}}, and picks one of a data set's people.

    As all=NAME, it insists that every word is one person's.
    """
    found = speakers.unified(_read(path, person, transcribe, progress))
    if speakers.insists(person, found):
        found = replace(
            found, turns=tuple(replace(t, speaker=None) for t in found.turns), doubt=None
        )
    files.check_length(found.text, path)
    if not found.warnings and not any(found.said(turn) for turn in found.turns):
        raise InputError(f"{path} holds no words. Give a file that holds the interview.")
    found = replace(found, warnings=(*found.warnings, *_flaws(found.text)))
    # JSON can hold half a surrogate pair, which no store accepts. The length stays the same.
    return replace(found, text=found.text.encode(errors="replace").decode())


def _flaws(text: str) -> Iterator[str]:
    if spoken := language.foreign(text):
        yield f"The text is in {spoken}, and the quick models read English only. {_CAREFUL}"
    if garbled := _GARBLED.search(text):
        yield f"Some letters are garbled, as in '{garbled[0]}'. Save the file again as UTF-8."
    if "\x1b[" in text:
        yield "A terminal's colour codes may hide speakers' labels. Save the text without colours."


def _read(
    path: Path, person: str | None, transcribe: bool, progress: audio.Progress | None
) -> Transcript:
    suffix, head = path.suffix.lower(), files.read_bytes(path, 8)
    if head.startswith(b"{\\rtf"):
        return documents.rtf(path)
    if suffix in _SAVE_AS:
        raise InputError(f"{path} can't be read as it is. Save it as {_SAVE_AS[suffix]}.")
    if head and suffix in audio.SUFFIXES:
        return audio.read(path, progress) if transcribe else audio.UNHEARD
    if head.startswith(b"\x89PNG"):
        return cards.read(records.load(cards.embedded(path), path), person)
    if head.startswith(b"%PDF") or (head and suffix == ".pdf"):
        return documents.pdf(path)
    if head.startswith(b"PK\x03\x04") or (head and suffix in _ZIPPED):
        return documents.zipped(path, person)

    text = files.read_text(path)
    bare = text.lstrip("\ufeff")
    if suffix in (".json", ".jsonl") or _JSON.match(bare):
        return records.read(records.load(bare, path), path, person)
    if suffix in (".html", ".htm", ".xhtml") or _HTML.match(bare):
        return replace(plain.read(markup.text(bare, path)), format="html")
    if suffix == ".xml" or _XML.match(bare):
        return documents.ohms(bare, path)
    if suffix in (".vtt", ".srt") or captions.are_in(bare):
        return captions.read(bare, path)
    if suffix in (".csv", ".tsv") or tables.has_header(bare):
        return tables.read(bare, path)
    found = captions.or_plain(text, path)
    return replace(found, format="markdown") if (suffix, found.format) == (".md", "text") else found
