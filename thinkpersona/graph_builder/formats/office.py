"""DOCX, ODT and RTF to plain text: a paragraph a block, without comments, notes or deletions."""

import re
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

from lxml import etree

from thinkpersona.graph_builder.formats import tables
from thinkpersona.graph_builder.transcript import Omission

XML = etree.XMLParser(resolve_entities=False, no_network=True)
# By local name. Word's and OpenDocument's names don't clash.
_SPACES = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "line-break": "\n", "s": " "}
_SPACES |= {"noBreakHyphen": "-"}
_UNSHOWN = set("del moveFrom pPr rPr sdtPr sdtEndPr instrText Fallback tracked-changes".split())
_ASIDES = {"txbxContent": "text box", "frame": "text box", "note": "footnote"}
_ASIDES |= {"annotation": "comment", "table-of-content": "index", "alphabetical-index": "index"}
_PARTS = {"footnotes": "footnote", "endnotes": "footnote", "comments": "comment"}


def docx(archive: zipfile.ZipFile) -> tuple[str, list[Omission]]:
    links = etree.fromstring(archive.read("_rels/.rels"), XML)
    main = next(x.get("Target") for x in links if x.get("Type", "").endswith("/officeDocument"))
    text, left_out = _body(archive.read(main.lstrip("/")))
    for part, why in _PARTS.items():
        if f"word/{part}.xml" in archive.namelist():
            notes = etree.fromstring(archive.read(f"word/{part}.xml"), XML)
            left_out += [Omission(why, said) for note in notes if (said := _words(note))]
    return text, left_out


def odt(archive: zipfile.ZipFile) -> tuple[str, list[Omission]]:
    return _body(archive.read("content.xml"))


def rtf(source: str) -> str:
    from striprtf.striprtf import rtf_to_text

    # It writes each cell with a bar after it, and a character beyond U+FFFF in two halves.
    text = rtf_to_text(source, errors="replace")  # type: ignore[no-untyped-call]
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    lines = text.replace("\0", "").split("\n")
    return _joined(tables.as_line(x.split("|")) if x.endswith("|") else x for x in lines)


def _body(data: bytes) -> tuple[str, list[Omission]]:
    left_out: list[Omission] = []
    body = next(etree.fromstring(data, XML).iter("{*}body"))
    return _joined(_blocks(body, left_out)), left_out


def _joined(blocks: Iterable[str]) -> str:
    return "\n\n".join(block.strip() for block in blocks if block.strip()) + "\n"


def _blocks(parent: Any, left_out: list[Omission]) -> Iterator[str]:
    """Paragraphs and rows, whatever they are wrapped in: content controls, lists, sections."""
    for element in parent:
        if not _is_shown(element, left_out):
            continue
        name = _name(element)
        if name in ("p", "h"):
            said = "".join(_pieces(element, left_out))
            style = "".join(v for s in element.iterfind("{*}pPr/{*}pStyle") for v in s.values())
            heading = name == "h" or style.startswith("Heading")
            yield f"## {said.strip()}" if heading and said.strip() else said
        elif name in ("tr", "table-row"):
            cells = ("\n".join(_blocks([cell], left_out)) for cell in element)
            yield tables.as_line([cell for cell in cells if cell.strip()])
        else:
            yield from _blocks(element, left_out)


def _pieces(element: Any, left_out: list[Omission]) -> Iterator[str]:
    # OpenDocument's text stands between its elements, and Word's only in <t>.
    mixed = "opendocument" in element.tag
    if mixed or _name(element) == "t":
        yield re.sub(r"\s*\n\s*", " ", element.text or "")
    yield _SPACES.get(_name(element), "")
    for child in element:
        if _is_shown(child, left_out):
            yield from _pieces(child, left_out)
        if mixed:
            yield re.sub(r"\s*\n\s*", " ", child.tail or "")


def _is_shown(element: Any, left_out: list[Omission]) -> bool:
    name = _name(element)
    if name in _ASIDES and (said := _words(element)):
        left_out.append(Omission(_ASIDES[name], said))
    hidden = name == "r" and any(
        not {"0", "false"} & set(mark.values()) for mark in element.iterfind("{*}rPr/{*}vanish")
    )
    return bool(name) and name not in _ASIDES and name not in _UNSHOWN and not hidden


def _words(element: Any) -> str:
    return " ".join(" ".join("".join(p.itertext()) for p in element.iter("{*}p")).split())


def _name(element: Any) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""
