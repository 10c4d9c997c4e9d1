"""DOCX, EPUB and PDF, by way of their plain text."""

import io
import logging
import posixpath
import re
import zipfile
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from lxml import etree

from thinkpersona.errors import InputError
from thinkpersona.graph_builder import files
from thinkpersona.graph_builder.formats import books, captions, labels, markup, pages, plain, tables
from thinkpersona.graph_builder.transcript import Transcript

_MAX_PAGES = 5000
_XML = etree.XMLParser(resolve_entities=False, no_network=True)
# It logs every flaw that it works around.
logging.getLogger("pypdf").setLevel(logging.ERROR)


def read(path: Path, *, pdf: bool) -> Transcript:
    try:
        if pdf:
            return _pdf(path)
        with files.archive(path) as archive:
            is_epub = "META-INF/container.xml" in archive.namelist()
            return _epub(archive, path) if is_epub else _docx(path)
    except InputError:
        raise
    except Exception as error:  # These libraries raise all manner of things on a damaged file.
        raise InputError(
            f"{path} is damaged, locked, or no DOCX, EPUB or PDF ({type(error).__name__}). "
            "Open it, and save it again without a password."
        ) from error


def _docx(path: Path) -> Transcript:
    import docx
    from docx.table import Table

    blocks: list[str] = []
    for block in docx.Document(str(path)).iter_inner_content():
        if isinstance(block, Table):
            rows = (list(dict.fromkeys(cell.text for cell in row.cells)) for row in block.rows)
            blocks += map(tables.as_line, rows)
        else:
            style = block._p.style or ""
            # `block.text` would skip words that were inserted with changes tracked.
            said = "".join(run.text for run in block._p.xpath(".//w:r[not(ancestor::w:del)]"))
            blocks.append(f"## {said}" if style.startswith("Heading") and said else said)
    text = "\n\n".join(block.strip() for block in blocks if block.strip()) + "\n"
    found = captions.read(text, path) if captions.are_in(text) else plain.read(text)
    return replace(found, format="docx")


def _epub(archive: zipfile.ZipFile, path: Path) -> Transcript:
    container = etree.fromstring(archive.read("META-INF/container.xml"), _XML)
    home = next(container.iterfind(".//{*}rootfile")).get("full-path", "")
    package = etree.fromstring(archive.read(home), _XML)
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


def _pdf(path: Path) -> Transcript:
    import pypdf

    reader = pypdf.PdfReader(io.BytesIO(files.read_bytes(path)))
    if len(reader.pages) > _MAX_PAGES:
        raise InputError(f"{path} has over {_MAX_PAGES} pages. Split it into smaller files.")
    texts = [re.sub(r"[\0\f\r]", "", page.extract_text()) for page in reader.pages]
    empty = sum(not text.strip() for text in texts)
    if empty * 2 > len(texts):
        raise InputError(
            f"{path} is a scan: its pages are pictures. Run OCR on it first, as with ocrmypdf."
        )
    joined = "\f".join(texts)
    text, starts = _unwrapped(pages.blanked(joined, pages.furniture(joined)).split("\f"))
    found = plain.read(text)
    unread = (f"{empty} pages hold no text. If they are scans, run OCR first.",) * bool(empty)
    return replace(found, format="pdf", pages=starts, warnings=found.warnings + unread)


def _unwrapped(texts: list[str]) -> tuple[str, tuple[int, ...]]:
    """The lines joined into paragraphs, across pages too, and where each page starts."""
    lines = [
        [" ".join(line.split()) for line in page.split("\n") if line.strip()] for page in texts
    ]
    lengths = sorted(len(line) for page in lines for line in page)
    full = 0.75 * lengths[len(lengths) * 9 // 10]
    pieces: list[str] = []
    starts, size = [], 0
    for page in lines:
        starts.append(size)
        for line in page:
            last = pieces[-1] if pieces else ""
            if not last:
                glue = ""
            elif labels.opening(line) or labels.STAMP.fullmatch(line):
                glue = "\n\n"
            elif line[0].islower() and re.search(r"[a-z]-$", last):
                pieces[-1], size, glue = last[:-1], size - 1, ""
            else:
                glue = " " if line[0].islower() or len(last) >= full else "\n\n"
            pieces += [glue, line]
            size += len(glue) + len(line)
    return "".join(pieces) + "\n", tuple(starts)
