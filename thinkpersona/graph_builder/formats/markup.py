"""HTML to plain text, a paragraph a block, with its headings as Markdown's."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import lxml.html
from lxml import etree

from thinkpersona.errors import InputError
from thinkpersona.graph_builder.formats import tables

_UNSHOWN = {"head", "script", "style", "noscript", "template", "nav", "footer", "aside", "svg"}
_BLOCKS = set("p div li dt section article blockquote pre tr table hr ul ol dl main header".split())
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}


def text(page: str, path: Path) -> str:
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    root = etree.fromstring(page.encode(errors="replace"), parser)
    # libxml2 stops at a depth of 256, and would silently lose the rest.
    if any("depth" in entry.message for entry in parser.error_log):
        raise InputError(f"{path} is nested over 256 deep. Save the page as text.")
    joined = "" if root is None else "".join(_pieces(root, verbatim=False))
    return re.sub(r"\n{3,}", "\n\n", re.sub(r" *\n *", "\n", joined)).strip() + "\n"


def _pieces(element: Any, *, verbatim: bool) -> Iterator[str]:
    tag = element.tag
    verbatim = verbatim or tag == "pre"
    if tag in _UNSHOWN:
        return
    if tag in _HEADINGS:
        yield f"\n\n## {' '.join(' '.join(element.itertext()).split())}\n\n"
    elif tag == "tr" and len(element) > 1 and element.find(".//tr") is None:
        cells = ["".join(_pieces(cell, verbatim=False)) for cell in element]
        yield f"\n\n{tables.as_line(cells)}\n\n"
    else:
        edge = "\n\n" if tag in _BLOCKS else "\n" if tag in ("br", "dd") else ""
        yield edge + _flowed(element.text, verbatim)
        for child in element:
            yield from _pieces(child, verbatim=verbatim)
            yield _flowed(child.tail, verbatim)
        if tag == "dt" and not element.text_content().rstrip().endswith(":"):
            yield ":"
        yield " " if tag in ("time", "cite") else edge * (tag != "br")


def _flowed(text: str | None, verbatim: bool) -> str:
    return (text or "") if verbatim else re.sub(r"\s+", " ", text or "")
