"""Character cards (V1 to V3) and their lorebooks. A card's instructions to a model are left out."""

import base64
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from thinkpersona.errors import InputError
from thinkpersona.graph_builder import files
from thinkpersona.graph_builder.formats import labels, macros
from thinkpersona.graph_builder.transcript import Line, Omission, Transcript, WhoseError, assemble

VISITOR = "Visitor"
_TOLD = ("description", "personality", "scenario", "first_mes", "mes_example")
_UNSPOKEN = re.compile(r"<START>|^@@.*$", re.IGNORECASE | re.MULTILINE)
# [Rosa's body= "pink hair", "amber eyes"], a shorthand that card makers use
_TRAITS = re.compile(r"^\[([^\[\]\n=:(]{1,60})[=:(]([^\[\]]*?)\)?\]$", re.MULTILINE)


def embedded(path: Path) -> str:
    """The JSON that a PNG card carries in a text chunk."""
    from PIL import PngImagePlugin

    try:
        chunks = PngImagePlugin.PngImageFile(io.BytesIO(files.read_bytes(path))).text
        return base64.b64decode(chunks.get("ccv3") or chunks["chara"]).decode()
    except (KeyError, OSError, SyntaxError, ValueError) as error:
        raise InputError(
            f"{path} is a picture with no readable character card in it. "
            "Download the original file (chat apps strip the card), or give its JSON."
        ) from error


def is_card(data: Any) -> bool:
    if not isinstance(data, dict):
        return False
    described = "name" in data and any(key in data for key in _TOLD) and "segments" not in data
    return described or "entries" in data or str(data.get("spec")).startswith(("chara", "lore"))


def read(card: Any, person: str | None) -> Transcript:
    data = card.get("data", card) if isinstance(card, dict) else None
    if not isinstance(data, dict):
        raise InputError("The character card has no data. Export it again as V2 or V3.")
    alone = "entries" in data
    name = str((None if alone else data.get("name")) or person or "").strip()
    if not name:
        asked = (
            "This lorebook or card names no character. Give it after its card, or add --speaker."
        )
        raise WhoseError(asked, "card", [])
    texts = [(key, data.get(key)) for key in (() if alone else _TOLD)]
    texts += [("lore", text) for text in _lore(data if alone else data.get("character_book"))]
    called = str(data.get("nickname") or name)
    lines, left_out = [], []
    for key, text in texts:
        for line in _lines(text if isinstance(text, str) else "", name, called, key):
            said, cut = macros.filled(line.text, called)
            lines.append(Line(line.speaker, " ".join(said.replace("*", " ").strip(" []").split())))
            left_out += [Omission("sentence with a macro", sentence) for sentence in cut]
    return replace(assemble(_paragraphs(lines), "card"), named=name, left_out=tuple(left_out))


def _lore(book: Any) -> list[Any]:
    entries = book.get("entries") if isinstance(book, dict) else None
    listed = list(entries.values()) if isinstance(entries, dict) else entries
    return [
        entry.get("content")
        for entry in (listed if isinstance(listed, list) else [])
        if isinstance(entry, dict) and entry.get("enabled", True) and not entry.get("disable")
    ]


def _lines(text: str, name: str, called: str, key: str) -> Iterator[Line]:
    text = re.sub(r"\r\n?", "\n", text.encode(errors="replace").decode())
    text = _UNSPOKEN.sub("\n<START>\n", macros.without_comments(text))
    text = _TRAITS.sub(lambda m: f"{m[1].strip()}: {m[2].replace(chr(34), '').strip()}.", text)
    speaker = name
    for line in text.splitlines():
        label, colon, rest = (part.strip() for part in line.partition(":"))
        if colon and (macros.USER.fullmatch(label) or label in ("You", "User")):
            speaker, line = VISITOR, rest
        elif colon and (macros.CHAR.fullmatch(label) or label in (name, called)):
            speaker, line = name, rest
        elif colon and key == "mes_example" and labels.is_name(label):
            speaker, line = label, rest
        elif line == "<START>":
            speaker, line = name, ""
        yield Line(speaker, line)


def _paragraphs(lines: list[Line]) -> Iterator[Line]:
    """One speaker's lines as paragraphs, since a card's lines often lack a full stop."""
    held: list[Line] = []
    for line in (*(line for line in lines if line.text), Line(None, "")):
        if held and line.speaker != held[0].speaker:
            yield Line(held[0].speaker, "\n\n".join(part.text for part in held))
            held = []
        held.append(line)
