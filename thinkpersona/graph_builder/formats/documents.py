"""Files that wrap their text: documents, books, PDFs, archives and OHMS records."""

import html
import posixpath
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from lxml import etree

from thinkpersona.errors import InputError
from thinkpersona.graph_builder import files
from thinkpersona.graph_builder.formats import books, captions, cards, markup, office, records
from thinkpersona.graph_builder.formats.office import XML
from thinkpersona.graph_builder.transcript import Omission, Transcript

_OHMS_NOTE = re.compile(r"\[\[(footnotes?)\]\](.*?)(?:\[\[/\1\]\]|\Z)", re.DOTALL)


def pdf(path: Path) -> Transcript:
    from thinkpersona.graph_builder.formats import pdf

    with _explained(path, "PDF"):
        return pdf.read(path)


def rtf(path: Path) -> Transcript:
    with _explained(path, "RTF"):
        text = office.rtf(files.read_bytes(path).decode("cp1252", "replace"))
    return _read(text, (), "rtf", path)


def zipped(path: Path, person: str | None) -> Transcript:
    with _explained(path, "DOCX, ODT, EPUB or zip"), files.archive(path) as archive:
        names = archive.namelist()
        if "META-INF/container.xml" in names:
            return _epub(archive, path)
        if "[Content_Types].xml" in names or "word/document.xml" in names:
            return _read(*office.docx(archive), "docx", path)
        if "content.xml" in names:
            return _read(*office.odt(archive), "odt", path)
        if "card.json" in names:
            card = files.decode(archive.read("card.json")).lstrip("\ufeff")
            return cards.read(records.load(card, path), person)
        return _chat(archive, path)


def ohms(text: str, path: Path) -> Transcript:
    """A record of the Oral History Metadata Synchronizer. Its index is an archivist's words."""
    with _explained(path, "XML"):
        root = etree.fromstring(re.sub(r"^\s*<\?xml[^>]*>", "", text).encode(), XML)
    found = root.findall(".//{*}record")
    if len(found) != 1:
        raise InputError(f"{path} is XML, but not one OHMS record. Save its transcript as text.")
    record = found[0]
    said = (record.findtext(f"{{*}}{key}", "").strip() for key in ("transcript", "vtt_transcript"))
    told = next((text for text in said if text and text != "No transcript."), None)
    if not told:
        raise InputError(f"{path} is an OHMS record with no transcript. Ask the archive for one.")
    notes = [m[2] for m in _OHMS_NOTE.finditer(told) if m[1] == "footnotes"]
    left_out = [Omission("footnote", re.sub(r"\[\[/?\w+\]\]", " ", note).strip()) for note in notes]
    # A WebVTT transcript has its annotations after the last cue.
    told = html.unescape(_OHMS_NOTE.sub("", told)).partition("ANNOTATIONS BEGIN")[0]
    read = _read(re.sub(r"<c\.\d+>|</c>", "", f"{told}\n"), left_out, "ohms", path)
    people = [name.text.strip() for name in record.iterfind("{*}interviewee") if name.text]
    return replace(read, named=people[0] if len(people) == 1 else read.named)


@contextmanager
def _explained(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # These libraries raise all manner of things on a damaged file.
        raise InputError(
            f"{path} is damaged, locked, or no {kind} ({type(error).__name__}). "
            "Open it, and save it again without a password."
        ) from error


def _read(text: str, left_out: Iterable[Omission], format: str, path: Path) -> Transcript:
    found = captions.or_plain(text, path)
    return replace(found, format=format, left_out=(*found.left_out, *left_out))


def _chat(archive: zipfile.ZipFile, path: Path) -> Transcript:
    """WhatsApp zips a chat with its attachments, some of which may be text files too."""
    texts = [n for n in archive.namelist() if n.endswith(".txt") and not n.startswith("__MACOSX")]
    named = [name for name in texts if re.search("_chat|whatsapp", Path(name).name, re.I)]
    if len(chats := named or texts) != 1:
        raise InputError(
            f"{path} is a zip, but no document or WhatsApp chat. Unpack it, and give its files."
        )
    return captions.or_plain(files.decode(archive.read(chats[0])).replace("\0", ""), path)


def _epub(archive: zipfile.ZipFile, path: Path) -> Transcript:
    container = etree.fromstring(archive.read("META-INF/container.xml"), XML)
    home = next(container.iterfind(".//{*}rootfile")).get("full-path", "")
    package = etree.fromstring(archive.read(home), XML)
    items = {item.get("id"): item for item in package.iterfind(".//{*}item")}
    names = [
        posixpath.normpath(posixpath.join(posixpath.dirname(home), unquote(item.get("href", ""))))
        for item in (items[key.get("idref")] for key in package.iterfind(".//{*}itemref"))
        if "html" in item.get("media-type", "") and "nav" not in item.get("properties", "")
    ]
    texts = [files.decode(archive.read(name)) for name in dict.fromkeys(names)]
    if not all("<" in text[:200] and "\0" not in text for text in texts):
        raise InputError(f"{path} is copy-protected. Give a copy without DRM, or its text.")
    text = "\n".join(markup.text(page, path) for page in texts)
    title, author = (package.findtext(f".//{{*}}{key}") or "" for key in ("title", "creator"))
    return books.read(text, title=title, author=author.strip(), format="epub")
