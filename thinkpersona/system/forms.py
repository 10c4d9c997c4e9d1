"""JSON files that come in, checked against their form. A bad row is named by its line."""

import json
import re
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from thinkpersona.errors import InputError

Form = TypeVar("Form")


def whole(form: type[Form], path: Path) -> Form:
    """A file that is one JSON value."""
    return checked(form, _parsed(_text(path), str(path)), str(path))


def rows(form: type[Form], path: Path) -> list[Form]:
    return [checked(form, value, where) for where, value in values(path)]


def values(path: Path, within: str | None = None) -> list[tuple[str, Any]]:
    """The items of a JSON list or the lines of a JSONL file, each with where it stands.

    `within` is the key under which a JSON object may hold the list.
    """
    text = _text(path)
    if text.lstrip().startswith("["):
        found = [(f"{path}, item {n}", v) for n, v in enumerate(_parsed(text, str(path)), 1)]
    elif within and re.search(rf'"{within}"\s*:\s*\[', text):
        items = checked(dict[str, Any], _parsed(text, str(path)), str(path)).get(within, [])
        found = [(f"{path}, item {n}", value) for n, value in enumerate(items, 1)]
    else:
        lines = ((f"{path}, line {n}", line) for n, line in enumerate(text.split("\n"), 1))
        found = [(where, _parsed(line, where)) for where, line in lines if line.strip()]
    if not found:
        raise InputError(f"{path} is empty. Give a file with at least one row.")
    return found


def checked(form: type[Form], value: Any, where: str) -> Form:
    try:
        return TypeAdapter(form).validate_python(value)
    except ValidationError as error:
        fault = error.errors()[0]
        field = ".".join(map(str, fault["loc"])) or "its form"
        raise InputError(f"{where}: {field}: {fault['msg']}. Mend or remove it.") from error


def _text(path: Path) -> str:
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the path.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as that.") from error


def _parsed(text: str, where: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{where} is not valid JSON ({error}). Mend or remove it.") from error
