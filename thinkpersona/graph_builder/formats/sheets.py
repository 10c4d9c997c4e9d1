"""Printed pages, and what on them is no running text: letterheads, line numbers, footnotes."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import pairwise, takewhile
from statistics import median
from typing import NamedTuple

from thinkpersona.graph_builder.formats import stamps
from thinkpersona.graph_builder.transcript import Omission

_MARGIN = 0.08  # of a page's height, at its top and its foot
_NEAR = 6  # points within which two rows stand at the same height
_FOLIO = re.compile(r"\W*(?:(?:page|p\.) ?)?(?:\d{1,4}|[ivx]{1,5})(?: ?(?:of|/) ?\d+)?\W*", re.I)


class Word(NamedTuple):
    text: str
    left: float
    right: float
    base: float  # above the foot of the page
    size: float


class Row(NamedTuple):
    words: tuple[Word, ...]

    @property
    def text(self) -> str:
        """With a tab for a wide gap near its start, as after a label in a column of its own."""
        pieces = [self.words[0].text]
        for n, (before, word) in enumerate(pairwise(self.words)):
            wide = n < 6 and word.left - before.right > 1.3 * word.size and "\t" not in pieces
            pieces += ["\t" if wide else " ", word.text]
        return "".join(pieces)

    @property
    def base(self) -> float:
        return self.words[0].base

    @property
    def right(self) -> float:
        return self.words[-1].right

    @property
    def size(self) -> float:
        return median(word.size for word in self.words)


class Sheet(NamedTuple):
    rows: list[Row]  # from the top down
    width: float
    height: float


def body(sheets: list[Sheet]) -> tuple[list[list[Row]], list[Omission]]:
    """Each page's running text in reading order, and what was left out."""
    sheets, numbers = _unnumbered(sheets)
    left_out = [Omission("line numbers", " ".join(numbers[:30]))] if numbers else []
    heights: dict[str, list[float]] = defaultdict(list)
    for row in (row for sheet in sheets for row in sheet.rows):
        heights[_shape(row)].append(row.base)
    size = median(
        [word.size for sheet in sheets for row in sheet.rows for word in row.words] or [0]
    )
    usual = pitch([sheet.rows for sheet in sheets])

    def runs(sheet: Sheet, row: Row) -> bool:
        everywhere = heights[_shape(row)]
        here = sum(abs(base - row.base) < _NEAR for base in everywhere[:500])
        outer = not _MARGIN < row.base / sheet.height < 1 - _MARGIN
        often = here >= max(2, min(0.3 * len(sheets), 4))
        # A speaker's name may open two pages too, but it also stands in other places.
        fixed = here >= 0.45 * min(len(everywhere), 500) and here >= 0.3 * min(len(sheets), 500)
        folio = _FOLIO.fullmatch(row.text) and (outer or often) and not row.text.endswith(".")
        return bool(folio or re.fullmatch(r"\d{1,3}", row.text)) or (
            often and (fixed or (outer and here > 0.6 * len(sheets)))
        )

    pages = []
    furniture: dict[str, str] = {}
    for sheet in sheets:
        running = partial(runs, sheet)
        head = list(takewhile(running, sheet.rows))
        rest = sheet.rows[len(head) :]
        foot = list(takewhile(running, rest[::-1]))
        rest = rest[: len(rest) - len(foot)]
        furniture |= {_shape(row): row.text for row in head + foot[::-1]}
        end = _footnotes(rest, sheet.height, size, usual)
        if rest[end:]:
            left_out.append(Omission("footnote", " ".join(row.text for row in rest[end:])))
        pages.append(list(_in_columns(rest[:end], sheet.width)))
    return pages, [Omission("page header or footer", t) for t in furniture.values()] + left_out


def pitch(pages: list[list[Row]]) -> float:
    """The step from a row to the next within a paragraph."""
    steps = sorted(a.base - b.base for page in pages for a, b in pairwise(page) if a.base > b.base)
    return steps[len(steps) // 4] if steps else 0


def _shape(row: Row) -> str:
    """The same for a header on each page. Rows that differ in their time are different rows."""
    text = " ".join(row.text.split())
    return text if stamps.STAMP.search(text) and len(text) < 50 else re.sub(r"\d+", "0", text)


def _unnumbered(sheets: list[Sheet]) -> tuple[list[Sheet], list[str]]:
    """Line numbers count on in even steps, in a column left of the text."""
    rows = [row for sheet in sheets for row in sheet.rows]
    opening = [row for row in rows if re.fullmatch(r"\d{1,5}", row.words[0].text)]
    steps = defaultdict(list)
    for above, row in pairwise(opening):
        if row.base < above.base:
            steps[int(row.words[0].text) - int(above.words[0].text)].append(row)
    step = max((1, 5, 10), key=lambda step: len(steps[step]))
    counted = len(steps[step])  # all but the first of each page
    if counted < 2 or counted + len(sheets) < 0.4 * len(rows) / step:
        return sheets, []
    edge = median(row.words[0].right for row in steps[step])
    numbered = {row for row in opening if row.words[0].left < edge}

    def bare(sheet: Sheet) -> list[Row]:
        cut = (Row(row.words[row in numbered :]) for row in sheet.rows)
        return [row for row in cut if row.words]

    numbers = [row.words[0].text for row in opening if row in numbered]
    return [sheet._replace(rows=bare(sheet)) for sheet in sheets], numbers


def _footnotes(rows: list[Row], height: float, size: float, pitch: float) -> int:
    """The first of the rows at the foot that are in small print, or stand far below the text."""
    small = len(rows) - len(list(takewhile(lambda row: row.size < 0.93 * size, rows[::-1])))
    for at in range(1, len(rows)):
        row, step = rows[at], rows[at - 1].base - rows[at].base
        marked = re.match(r"\d{1,3}(?![\d:])|[*†]|\[\d+\]", row.text)
        low = row.base < (0.25 if at >= small else 0.1) * height
        if (at >= small and marked) or (low and step > (2.5 if at >= small else 4) * pitch):
            return at
    return len(rows)


def _in_columns(rows: list[Row], width: float) -> Iterator[Row]:
    """Where a gutter runs down the middle, the left column comes before the right."""
    words = [word for row in rows for word in row.words]
    middles = [width * share / 100 for share in range(44, 57)]
    crossing = {x: sum(word.left - 4 < x < word.right + 4 for word in words) for x in middles}
    gutter = min(crossing, key=crossing.__getitem__)
    right = sum(word.left > gutter for word in words)
    if len(rows) < 8 or crossing[gutter] > len(rows) / 8 or not 0.15 < right / len(words) < 0.7:
        yield from rows
        return
    shift = min(w.left for w in words if w.left > gutter) - min(w.left for w in words)
    held: list[Row] = []
    for row in rows:
        if any(word.left - 4 < gutter < word.right + 4 for word in row.words):  # a title
            yield from (*held, row)
            held = []
            continue
        if first := tuple(word for word in row.words if word.right < gutter):
            yield Row(first)
        if second := row.words[len(first) :]:
            moved = (w._replace(left=w.left - shift, right=w.right - shift) for w in second)
            held.append(Row(tuple(moved)))
    yield from held
