"""Tables with a header, as spreadsheets save and open them."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from thinkpersona.english import words
from thinkpersona.errors import InputError
from thinkpersona.graph_builder import files
from thinkpersona.system import atomic

SUFFIXES = (".csv", ".tsv")
_FORMULA = re.compile(r"[=+\-@＝＋－＠]")


def write(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    # The mark at its start tells Excel that it is UTF-8.
    with (
        atomic.replacing(path) as partial,
        partial.open("w", encoding="utf-8-sig", errors="replace", newline="") as file,
    ):
        table = csv.writer(file, quoting=csv.QUOTE_ALL)
        table.writerow(columns)
        table.writerows([_cell(row.get(column)) for column in columns] for row in rows)


def read(path: Path, column: str) -> list[tuple[str, dict[str, str]]]:
    """Each row's filled cells, with where it stands. The header is the first row with `column`."""
    text = files.read_text(path).lstrip("\ufeff")
    tables = (_below(text, mark, column) for mark in ",;\t")
    found = [table for table in tables if table]
    if not found:
        raise InputError(f"{path} has no column '{column}'. Name its columns in its first row.")
    # One column shows no mark in its header. Then the right one is the one that splits no row.
    header, rows = max(found, key=lambda t: (len(t[0]), -sum(_width(r) for _, r in t[1])))
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise InputError(f"{path} has two columns '{twice[0]}'. Rename or remove one.")
    filled = []
    for line, row in rows:
        where = f"{path}, line {line}"
        if row is None:
            raise InputError(f"{where}: a quotation mark is out of place. Close or double it.")
        if any(row[len(header) :]):
            raise InputError(f"{where} is longer than the header. Put its text in quotes.")
        cells = {name: cell for name, cell in zip(header, row, strict=False) if name and cell}
        if cells and [cell.lower() for cell in row] != header:
            filled.append((where, cells))
    return filled


_Row = tuple[int, list[str] | None]  # None for one that can't be parsed


def _below(text: str, mark: str, column: str) -> tuple[list[str], list[_Row]] | None:
    reader = csv.reader(io.StringIO(text), delimiter=mark, skipinitialspace=True, strict=True)
    rows: list[_Row] = []
    line = 1
    while True:
        try:
            rows.append((line, [cell.strip() for cell in next(reader)]))
        except csv.Error:
            rows.append((line, None))
        except StopIteration:
            break
        line = reader.line_num + 1
    for at, (_, row) in enumerate(rows):
        if column in (header := [cell.lower() for cell in row or ()]):
            return header, rows[at + 1 :]
    return None


def _width(row: list[str] | None) -> int:
    return 2 if row is None else len(row)


def _cell(value: object) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    text = "" if value is None else words.one_line(str(value))
    return f"'{text}" if _FORMULA.match(text) else text
