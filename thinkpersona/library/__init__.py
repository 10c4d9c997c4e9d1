"""The personas, in a folder or on a Neo4j server."""

import fnmatch
import hashlib
import logging
import os
import shlex
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import platformdirs

from thinkpersona.errors import InputError
from thinkpersona.graph.naming import plain_name as plain_name
from thinkpersona.graph.schema import Citation, Span
from thinkpersona.graph.sqlite import Folder
from thinkpersona.graph.store import Shelf, Store, check_embedder
from thinkpersona.library.chats import Chats
from thinkpersona.library.persona import Persona

if TYPE_CHECKING:
    from langchain_core.documents import Document
    from langchain_core.language_models import BaseChatModel

    from thinkpersona.graph_builder.review import Choices, Reviewer
    from thinkpersona.library.models import Models

__all__ = ["Library"]

log = logging.getLogger(__name__)

EXAMPLE = "example"
EXAMPLE_FILE = Path(__file__).parents[1] / "example" / "nora-quill.txt"


class Library:
    """`location` is a folder, with a SQLite file a persona, or a `neo4j://` URL.

    By default it is `THINKPERSONA_STORE`, then `THINKPERSONA_HOME`, then the user's data folder.
    """

    def __init__(self, location: str | Path | None = None) -> None:
        chosen = str(location or os.environ.get("THINKPERSONA_STORE", ""))
        self._url = chosen if "://" in chosen else None
        folder = ("" if self._url else chosen) or os.environ.get("THINKPERSONA_HOME")
        self._home = Path(folder or platformdirs.user_data_path("thinkpersona")).expanduser()

    def names(self) -> list[str]:
        return sorted({EXAMPLE, *self._shelf.names()})

    def open(
        self,
        name: str,
        *,
        model: "BaseChatModel | str | Path | None" = None,
        on_progress: Callable[[str, int, int], None] | None = None,
    ) -> Persona:
        """A persona that was built before. The example is built, with `model`, on first use."""
        if plain_name(name) == EXAMPLE and not self._is_complete(EXAMPLE):
            return self.build(name, [EXAMPLE_FILE], model=model, on_progress=on_progress)
        store = self._existing(name)
        if store.counts()["unanalysed"]:
            log.info(
                "The stories and people of '%s' are not all found yet. It answers without them. "
                "To find them, run: thinkpersona build %s",
                name,
                shlex.quote(name),
            )
        return Persona(plain_name(name), store, self._models)

    def build(
        self,
        name: str,
        files: "Sequence[str | Path | Document]" = (),
        *,
        text: str | None = None,
        speaker: str | None = None,
        recorded: int | None = None,
        model: "BaseChatModel | str | Path | None" = None,
        rebuild: bool = False,
        on_progress: Callable[[str, int, int], None] | None = None,
    ) -> Persona:
        """Make a persona from files, documents or a text, or add to it, and finish any build.

        `speaker` names the narrator and `recorded` gives the interview's year, where a file
        doesn't. `rebuild` reads everything anew, and keeps corrections. `on_progress` gets the
        stage, the steps done and their total.
        """
        from thinkpersona.graph_builder.builder import Builder
        from thinkpersona.library import texts

        progress = on_progress or (lambda *_: None)
        with texts.as_files(files, text) as paths:
            store = self._index(name, paths, speaker, recorded, progress, anew=rebuild)
        models = self._models()
        builder = Builder(
            embed=models.embed,
            entails=models.entails,
            model=models.choose(model),
            progress=progress,
        )
        builder.finish(store, anew=rebuild)
        return Persona(plain_name(name), store, self._models)

    def find(
        self, name: str, *, about: str | None = None, fact: str | None = None
    ) -> list[list[Citation]]:
        """What `forget` would erase: each stretch of talk, as its sentences. Nothing changes."""
        from thinkpersona.graph_builder import corrections, forgetting, matters

        if (about is None) == (fact is None):
            raise InputError("Give either a matter or a fact.")
        with closing(self._existing(name)) as store:
            if about is None:
                return [forgetting.stating(store, corrections.find(store, fact or ""))]
            matter, models = matters.Matter(about), self._models()
            check_embedder(store, models.embedder)
            return matters.find(store, matter, models.embed, models.entails)

    def forget(
        self,
        name: str,
        *,
        source: str | None = None,
        fact: str | None = None,
        about: str | None = None,
        approved: Iterable[Citation] | None = None,
    ) -> None:
        """Erase a persona, or a source, a fact or a matter of it, also from its saved chats.

        Of a matter, only the `approved` sentences go, if any list is given: see `find`.
        """
        from thinkpersona.graph_builder import corrections, forgetting, matters
        from thinkpersona.library import erasure

        parts = [part for part in (source, fact, about) if part is not None]
        if len(parts) > 1 or (approved is not None and about is None):
            raise InputError("Forget one thing at a time: a source, a fact or a matter.")
        chats = self._chats(name)
        if parts:
            matter = None if about is None else matters.Matter(about)
            if matter and approved is None:
                approved = chain(*self.find(name, about=about))
            with closing(self._existing(name)) as store, store.change():
                if source is not None:
                    left = erasure.erase_source(store, chats, Path(source).name)
                else:
                    if fact is not None:
                        approved = forgetting.stating(store, corrections.find(store, fact))
                    embed = self._models().embed
                    left = erasure.erase_words(store, chats, approved or (), embed, matter)
                emptied = not store.narrator
            if not emptied:
                if left:
                    raise erasure.incomplete(left)
                return
        elif plain_name(name) not in self.names():
            raise self._missing(name)
        chats.forget_all()
        self._shelf.delete(plain_name(name), if_empty=source is not None)

    def _index(
        self,
        name: str,
        files: Sequence[str | Path],
        speaker: str | None,
        recorded: int | None,
        progress: Callable[[str, int, int], None],
        reviewer: "Reviewer | None" = None,
        *,
        anew: bool = False,
    ) -> Store:
        """Make the files searchable, and find their stories and people, but not their facts."""
        from thinkpersona.graph_builder import indexing
        from thinkpersona.graph_builder.life import analysis

        name = plain_name(name)
        paths = [Path(file) for file in files]
        if name == EXAMPLE and paths not in ([], [EXAMPLE_FILE]):
            raise reserved()
        store = self._shelf.open(name) if self._shelf.has(name) else None
        if not paths and not (store and store.narrator):
            raise InputError("There is no file to build from. Give at least one.")
        # Every file is read before anything is written, so a bad one changes nothing.
        plan = indexing.plan(paths, store.sources() if store else [], speaker, recorded, reviewer)
        models = self._models()
        shards = [indexing.shard(document, models.embed, progress) for document in plan.new]
        store = store or self._shelf.open(name)
        indexing.add(store, plan, shards, models.embedder)
        for source, recording in plan.recordings:
            self._chats(name).keep_recording(source, recording)
        analysis.finish(store, models.analyse, progress, anew=anew)
        return store

    def _understood(self, name: str, progress: Callable[[str, int, int], None]) -> Persona:
        """Opened, once the stories and people that an older or stopped build lacks are found."""
        from thinkpersona.graph_builder.life import analysis

        if plain_name(name) != EXAMPLE:
            with closing(self._existing(name)) as store:
                if store.counts()["unanalysed"]:
                    analysis.finish(store, self._models().analyse, progress)
        return self.open(name, on_progress=progress)

    def _mend(
        self, name: str, source: str, version: str, choices: "Choices", called: str | None
    ) -> None:
        """Change whose words are whose. A saved reply that cited another's as theirs goes."""
        from thinkpersona.graph_builder import mending

        with closing(self._existing(name)) as store:
            check_embedder(store, (models := self._models()).embedder)
            lost = mending.mend(store, source, version, choices, called, models.embed)
        if lost:
            self._chats(name).forget(
                lambda turn: any(
                    cited["source"] == source and span.overlaps(Span(cited["start"], cited["end"]))
                    for cited in turn["citations"]
                    for span in lost
                )
            )

    @cached_property
    def _shelf(self) -> Shelf:
        if self._url is None:
            return Folder(self._home)
        from thinkpersona.graph.neo4j import Server

        return Server(self._url)

    def __getstate__(self) -> dict[str, Any]:
        """A worker makes its own connection."""
        return {key: value for key, value in vars(self).items() if key != "_shelf"}

    @property
    def _shared(self) -> bool:
        return self._url is not None

    def _summaries(self) -> list[dict[str, Any]]:
        """Of every name. One that is not built has nothing but its name."""
        stored = self._shelf.summaries()
        return [{"name": name, **stored.get(name, {})} for name in sorted({EXAMPLE, *stored})]

    def _among(self, patterns: Sequence[str]) -> list[str]:
        """The personas named, where "*" stands for anything. It leaves the example out."""
        stored, found = sorted(set(self._shelf.names()) - {EXAMPLE}), []
        for pattern in patterns:
            if "*" in pattern:
                matches = fnmatch.filter(stored, pattern.lower())
            else:
                matches = [name for name in (*stored, EXAMPLE) if name == plain_name(pattern)]
            if not matches:
                raise self._missing(pattern)
            found += matches
        return list(dict.fromkeys(found))

    def _chats(self, name: str) -> Chats:
        server = hashlib.sha256(self._shelf.location.encode()).hexdigest()[:12]
        return Chats(self._home / (f"chats-{server}" if self._url else "chats") / plain_name(name))

    def _existing(self, name: str) -> Store:
        plain = plain_name(name)
        if not self._shelf.has(plain) or not (store := self._shelf.open(plain)).narrator:
            raise self._missing(name)
        return store

    def _missing(self, name: str) -> InputError:
        return InputError(
            f"There is no persona '{name}'. Choose one of: {', '.join(self.names()[:20])}; "
            f"or make it with: thinkpersona build {name} FILE"
        )

    def _is_complete(self, name: str) -> bool:
        if not self._shelf.has(name):
            return False
        with closing(self._shelf.open(name)) as store:
            counts = store.counts()
            waiting = counts["pending"] or counts["unanalysed"]
            return bool(store.narrator and store.linked and store.understood and not waiting)

    def _models(self) -> "Models":
        from thinkpersona.library import models

        return models.local()


def reserved() -> InputError:
    return InputError(f"'{EXAMPLE}' is the invented example. Choose another name.")
