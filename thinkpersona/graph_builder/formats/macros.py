"""A character card's macros, which a chat program would fill in at each turn."""

import re

from thinkpersona.english import sentences

CHAR = re.compile(r"\{\{\s*char\s*\}\}|<BOT>|<CHAR>", re.IGNORECASE)
USER = re.compile(r"\{\{\s*user\s*\}\}|<USER>", re.IGNORECASE)
_INNERMOST = re.compile(r"\{\{\s*(//|[#/]?\w*)((?:(?!\{\{|\}\}).)*)\}\}", re.DOTALL)
_SILENT = {"//", "comment", "hidden_key", "original", "noop", "trim", "newline", "banned"}
_SILENT |= {f"{act}{scope}var" for act in ("set", "add") for scope in ("", "global")}
_UNKNOWN = "\0"
_MAX_DEPTH = 8


def filled(text: str, name: str) -> tuple[str, list[str]]:
    """The text, and the sentences cut from it because only a running chat could complete them."""
    text = USER.sub("the visitor", CHAR.sub(lambda _: name, text.replace(_UNKNOWN, "")))
    for _ in range(_MAX_DEPTH):
        text = _INNERMOST.sub(_value, text)
    text = re.sub(r"\{\{|\}\}", _UNKNOWN, text)
    if _UNKNOWN not in text:
        return text, []
    said = sentences.texts(text)
    cut = [sentence.replace(_UNKNOWN, "…") for sentence in said if _UNKNOWN in sentence]
    return " ".join(sentence for sentence in said if _UNKNOWN not in sentence), cut


def without_comments(text: str) -> str:
    """A comment may run over several lines."""
    return re.sub(r"\{\{\s*(?://|comment:)(?:\{\{[^{}]*\}\}|[^{}])*\}\}", "", text, flags=re.I)


def _value(macro: re.Match[str]) -> str:
    kind, given = macro[1].lower(), macro[2].lstrip(": ")
    if kind in ("random", "pick") and given:  # Always the first, so that the persona is one person.
        return (
            re.split("::" if "::" in given else r"(?<!\\),", given)[0].replace("\\,", ",").strip()
        )
    if kind == "reverse":
        return given[::-1]
    return " " if kind in _SILENT else _UNKNOWN
