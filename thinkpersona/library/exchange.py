"""Personas out of a library and into one: whole, as a character card, as GraphML or as CSV."""

import base64
import io
import json
import re
import shutil
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from thinkpersona.english import words
from thinkpersona.errors import InputError, RunError
from thinkpersona.graph.sqlite import SqliteStore
from thinkpersona.graph.store import Store
from thinkpersona.graph_builder import files, linking
from thinkpersona.library import EXAMPLE, EXAMPLE_FILE, Library, plain_name, reserved, sheets
from thinkpersona.library.persona import Persona
from thinkpersona.library.runtime import Runtime
from thinkpersona.system import atomic
from thinkpersona.tools.profile import profile
from thinkpersona.tools.shown import as_line, shown

FORMATS = {".json": "card", ".png": "card", ".graphml": "graphml", ".csv": "csv"}
_COLUMNS = "id kind fact head relation tail when year because source start end quote".split()
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def export(persona: Persona, out: Path, format: str | None = None) -> None:
    """By default the file's suffix decides, and any other suffix gives the whole persona."""
    format = format or FORMATS.get(out.suffix.lower(), "persona")
    with atomic.replacing(out) as partial:
        if format == "card":
            card = json.dumps(_card(persona), indent=2, ensure_ascii=False).encode()
            partial.write_bytes(_picture(card) if out.suffix.lower() == ".png" else card)
        elif format == "graphml":
            _graphml(persona, partial)
        elif format == "csv":
            facts = shown(persona.runtime.store)
            rows = (vars(f) | f.span._asdict() | {"fact": f.sentence} for f in facts)
            sheets.write(partial, _COLUMNS, rows)
        else:
            with closing(SqliteStore(partial)) as target:
                _transfer(persona.runtime.store, target, persona.name)


def import_(
    file: Path, library: Library, name: str | None, also: Callable[[], None] | None = None
) -> Persona:
    """`also` is done just before the persona is saved, so that no kill leaves it without that."""
    if name and plain_name(name) == EXAMPLE:
        raise reserved()
    if files.read_bytes(file, 16) != b"SQLite format 3\0":
        raise InputError(
            f"{file} is no exported persona. For a card or a transcript, use: thinkpersona build"
        )
    with tempfile.TemporaryDirectory() as scratch:
        # Opening may migrate a file, so a copy is opened.
        opened = Path(shutil.copyfile(file, Path(scratch, file.name)))
        try:
            with closing(SqliteStore(opened)) as source:
                source.verify()
                return copy(source, library, name or file.stem, also)
        except RunError as error:
            raise RunError(str(error).replace(str(opened), str(file))) from error


def copy(
    source: Store, library: Library, name: str, also: Callable[[], None] | None = None
) -> Persona:
    name = plain_name(name)
    if not source.narrator:
        raise InputError("That persona is empty. Export it again.")
    if name == EXAMPLE and [s.digest for s in source.sources()] != [files.digest(EXAMPLE_FILE)]:
        raise reserved()
    target = library.catalog.stores.open(name)
    try:
        _transfer(source, target, name, also)
    except BaseException:
        target.close()
        library.catalog.stores.delete(name, if_empty=True)
        raise
    return Persona(Runtime(name, target, library.catalog.models))


def _transfer(
    source: Store, target: Store, name: str, also: Callable[[], None] | None = None
) -> None:
    """The source as it stood at one moment arrives whole, or not at all."""
    with source.change():
        shards = [source.shard(each) for each in source.sources()]
        corrections, embedder = source.corrections(), source.embedder or ""
    with target.change():
        if target.narrator:
            raise InputError(
                f"There is already a persona '{name}'. Choose another name, or forget it."
            )
        for shard in shards:
            target.put(shard, embedder)
        target.correct(corrections)
        linking.link(target)
        if also:
            also()


def _card(persona: Persona) -> dict[str, Any]:
    """Character Card V2. Its lorebook holds the quotes about each person and place."""
    store = persona.runtime.store
    lore = [
        {
            "id": number,
            "keys": [entity.name, *entity.aliases, *entity.roles],
            "content": "\n".join(
                dict.fromkeys(words.spoken(f.quote) for f in store.facts(entity.facts)[:6])
            ),
            "extensions": {},
            "enabled": True,
            "insertion_order": number,
        }
        for number, entity in enumerate(store.entities())
    ]
    facts = profile(store, 400)
    inner = ("value", "cognition")
    answered = [passage for passage in store.passages() if passage.asked][:4]
    data = {
        "name": persona.narrator,
        "description": "\n".join(as_line(f) for f in facts if f.kind not in inner),
        "personality": "\n".join(as_line(f) for f in facts if f.kind in inner),
        "scenario": "",
        "first_mes": "Ask me about my life, and I'll tell you what I can.",
        "mes_example": "\n".join(
            f"<START>\n{{{{user}}}}: {words.spoken(p.asked.quote)}\n"
            f"{{{{char}}}}: {words.spoken(p.text)}"
            for p in answered
            if p.asked
        ),
        "creator_notes": "A summary by ThinkPersona. Other apps don't check what it then says.",
        "system_prompt": "",
        "post_history_instructions": "",
        "alternate_greetings": [],
        "character_book": {"extensions": {}, "entries": lore},
        "tags": [],
        "creator": "",
        "character_version": "",
        "extensions": {},
    }
    return {"spec": "chara_card_v2", "spec_version": "2.0", "data": data}


def _picture(card: bytes) -> bytes:
    from PIL import Image, PngImagePlugin

    chunks, png = PngImagePlugin.PngInfo(), io.BytesIO()
    chunks.add_text("chara", base64.b64encode(card).decode())
    Image.new("RGB", (400, 600), "#d9cdb8").save(png, "PNG", pnginfo=chunks)
    return png.getvalue()


def _graphml(persona: Persona, path: Path) -> None:
    import networkx

    graph: Any = networkx.MultiDiGraph()

    def add(key: str, **fields: Any) -> None:
        known = {name: value for name, value in fields.items() if value not in (None, "")}
        texts = {name: _NOT_XML.sub("", v) for name, v in known.items() if isinstance(v, str)}
        graph.add_node(key, **known | texts)

    facts = shown(persona.runtime.store)
    add("narrator", label=persona.narrator, kind="person")
    for f in facts:
        add(f.id, label=f.sentence, kind=f.kind, year=f.year, quote=f.quote, source=f.source)
        graph.add_edge("narrator", f.id, key=graph.number_of_nodes(), label="told")
    links = [
        (e.fact, e.other, str(e.kind)) for e in persona.runtime.store.edges(f.id for f in facts)
    ]
    for number, entity in enumerate(persona.runtime.store.entities()):
        add(f"entity{number}", label=entity.name, kind=entity.kind, roles=", ".join(entity.roles))
        links += [(fact, f"entity{number}", "about") for fact in entity.facts]
    for number, (start, end, label) in enumerate(links):
        graph.add_edge(start, end, key=f"e{number}", label=label)
    networkx.write_graphml(graph, path)
