"""A PDF's running text. Where a word stands on the page tells it from what the printer added."""

import io
import logging
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate, pairwise
from pathlib import Path

from pdfminer.converter import PDFPageAggregator
from pdfminer.layout import LTChar, LTContainer, LTItem
from pdfminer.pdfinterp import PDFPageInterpreter, PDFResourceManager
from pdfminer.pdfpage import PDFPage

from thinkpersona.errors import InputError
from thinkpersona.graph_builder import files
from thinkpersona.graph_builder.formats import labels, plain, sheets, stamps
from thinkpersona.graph_builder.formats.sheets import Row, Sheet, Word
from thinkpersona.graph_builder.transcript import Transcript

_MAX_PAGES = 5000
_LIGATURE = re.compile("[\ufb00-\ufb06]")
# It logs every flaw that it works around.
logging.getLogger("pdfminer").setLevel(logging.ERROR)


def read(path: Path) -> Transcript:
    printed = list(_sheets(path))
    empty = sum(not sheet.rows for sheet in printed)
    if empty * 2 > len(printed) or not printed:
        raise InputError(
            f"{path} is a scan: its pages are pictures. Run OCR on it first, as with ocrmypdf."
        )
    body, left_out = sheets.body(printed)
    text, starts = _unwrapped(body)
    if text.count("\ufffd") * 10 > len(text):
        raise InputError(
            f"The letters of {path} can't be told from its fonts. "
            "Run OCR on it first, as with ocrmypdf --force-ocr."
        )
    found = plain.read(text)
    unread = (f"{empty} pages hold no text. If they are scans, run OCR first.",) * bool(empty)
    return replace(
        found,
        format="pdf",
        pages=starts,
        warnings=found.warnings + unread,
        left_out=(*left_out, *found.left_out),
    )


def _sheets(path: Path) -> Iterator[Sheet]:
    resources = PDFResourceManager()
    device = PDFPageAggregator(resources)
    interpreter = PDFPageInterpreter(resources, device)
    pages = list(PDFPage.get_pages(io.BytesIO(files.read_bytes(path)), maxpages=_MAX_PAGES + 1))
    if len(pages) > _MAX_PAGES:
        raise InputError(f"{path} has over {_MAX_PAGES} pages. Split it into smaller files.")
    for page in pages:
        interpreter.process_page(page)
        layout = device.get_result()
        yield Sheet(_rows(_words(_letters(layout))), layout.width, layout.height)


def _letters(item: LTItem) -> Iterator[LTChar]:
    """Without those at an angle, which are watermarks and stamps in the margin."""
    if isinstance(item, LTContainer):
        for inner in item:
            yield from _letters(inner)
    elif isinstance(item, LTChar) and abs(item.matrix[1]) < 0.2 * abs(item.matrix[0]):
        yield item


def _words(letters: Iterable[LTChar]) -> list[Word]:
    """In the order in which they were drawn."""
    found: list[Word] = []
    spaced = True
    for letter in letters:
        text = re.sub(r"^\(cid:\d+\)$", "\ufffd", letter.get_text()).strip().strip("\0")
        text = _LIGATURE.sub(lambda m: unicodedata.normalize("NFKC", m.group()), text)
        new = Word(text.replace("\xad", "-"), letter.x0, letter.x1, letter.matrix[5], letter.size)
        last = found[-1] if found else new
        beside = -0.5 * last.size < new.left - last.right < last.size
        raised = 0.15 * last.size < letter.y0 - last.base + 0.25 * new.size < 0.7 * last.size
        if beside and raised and new.size < 0.85 * last.size and text.isdigit():
            continue  # a footnote's number
        touches = beside and new.left - last.right < 0.15 * last.size
        if text and not spaced and touches and abs(new.base - last.base) < 0.6 * last.size:
            found[-1] = last._replace(text=last.text + new.text, right=new.right)
        elif text:
            found.append(new)
        spaced = not text
    return found


def _rows(words: list[Word]) -> list[Row]:
    """From the top down. A scan's lines slope, so words drawn in a run stay together."""
    runs: list[list[Word]] = []
    for last, word in zip([None, *words], words, strict=False):
        if last and word.left > last.left and abs(word.base - last.base) < 0.5 * last.size:
            runs[-1].append(word)
        else:
            runs.append([word])
    rows: list[list[Word]] = []
    for run in sorted(runs, key=lambda run: -run[0].base):
        if rows and rows[-1][0].base - run[0].base < 0.5 * min(run[0].size, rows[-1][0].size):
            # Bold is sometimes the same word drawn twice.
            drawn = [(word.text, word.left) for word in rows[-1]]
            rows[-1] += [
                word
                for word in run
                if not any(word.text == text and abs(word.left - x) < 2 for text, x in drawn)
            ]
        else:
            rows.append(run)
    return [Row(tuple(sorted(row, key=lambda word: word.left))) for row in rows]


def _unwrapped(pages: list[list[Row]]) -> tuple[str, tuple[int, ...]]:
    """The rows joined into paragraphs, across pages too, and where each page starts."""
    rows = [row for page in pages for row in page]
    if not rows:
        return "", ()
    texts, breaks = [row.text for row in rows], _breaks(pages)
    offsets = [0]
    for text, following in zip(texts, breaks[1:], strict=False):
        offsets.append(offsets[-1] + len(text) + 1 + following)
    seen = labels.find("".join("\n" * (1 + b) + t for b, t in zip(breaks, texts, strict=True))[2:])
    edges = {edge for label in (*seen.found, *seen.passed_over) for edge in label[1:3]}

    pieces: list[str] = []
    starts, size = [], 0
    for text, at, apart in zip(texts, offsets, breaks, strict=True):
        if not pieces:
            glue = ""
        elif apart or at in edges:
            glue = "\n\n"
        elif text[0].islower() and re.search(r"[a-z]-$", pieces[-1]):
            pieces[-1], size, glue = pieces[-1][:-1], size - 1, ""
        else:
            glue = " "
        starts.append(size)
        pieces += [glue, text.replace("\t", " ") if glue == " " else text]
        size += len(glue) + len(text)
    firsts = [0, *accumulate(len(page) for page in pages)][:-1]
    return "".join(pieces) + "\n", tuple([*starts, size][first] for first in firsts)


def _breaks(pages: list[list[Row]]) -> list[bool]:
    """Whether each row starts a paragraph: there is space above it, or room on the row before."""
    pitch = sheets.pitch(pages)
    widths = sorted(row.right for page in pages for row in page)
    margin = widths[len(widths) * 9 // 10]
    found = [True]
    for above, row in pairwise(row for page in pages for row in page):
        first = row.words[0]
        room = above.right + first.right - first.left + 3 * first.size < margin
        spaced = above.base - row.base > 1.3 * pitch
        ended = re.search(r"[.?!…\"”\])]$", above.words[-1].text)
        title = row.right < 0.6 * margin and row.text[-1].isalpha()
        opens = ended and (title or stamps.leading(row.text))
        goes_on = first.text[0].islower() and not ended
        found.append(bool(opens) or ((room or spaced) and not goes_on))
    return found
