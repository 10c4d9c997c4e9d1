"""The personas, in a folder or on a Neo4j server."""

import logging
import shlex
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from thinkpersona.errors import InputError
from thinkpersona.graph.naming import plain_name as plain_name
from thinkpersona.graph.schema import Citation
from thinkpersona.graph.store import check_embedder
from thinkpersona.library.catalog import EXAMPLE as EXAMPLE
from thinkpersona.library.catalog import EXAMPLE_FILE as EXAMPLE_FILE
from thinkpersona.library.catalog import Catalog
from thinkpersona.library.catalog import reserved as reserved
from thinkpersona.library.persona import Persona
from thinkpersona.library.runtime import Runtime

if TYPE_CHECKING:
    from langchain_core.documents import Document
    from langchain_core.language_models import BaseChatModel

    from thinkpersona.library.models import Models

__all__ = ["Library"]

log = logging.getLogger(__name__)


class Library:
    """`location` is a folder, with a SQLite file a persona, or a `neo4j://` URL.

    By default it is `THINKPERSONA_STORE`, then `THINKPERSONA_HOME`, then the user's data folder.
    """

    def __init__(self, location: str | Path | None = None) -> None:
        self.catalog = Catalog(location, self._models)

    def names(self) -> list[str]:
        return self.catalog.names()

    def open(
        self,
        name: str,
        *,
        model: "BaseChatModel | str | Path | None" = None,
        on_progress: Callable[[str, int, int], None] | None = None,
    ) -> Persona:
        """A persona that was built before. The example is built, with `model`, on first use."""
        if plain_name(name) == EXAMPLE and not self.catalog.is_complete(EXAMPLE):
            return self.build(name, [EXAMPLE_FILE], model=model, on_progress=on_progress)
        store = self.catalog.existing(name)
        if store.counts()["unanalysed"]:
            log.info(
                "The stories and people of '%s' are not all found yet. It answers without them. "
                "To find them, run: thinkpersona build %s",
                name,
                shlex.quote(name),
            )
        return Persona(Runtime(plain_name(name), store, self._models))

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
            store = self.catalog.index(name, paths, speaker, recorded, progress, anew=rebuild)
        models = self._models()
        builder = Builder(
            embed=models.embed,
            entails=models.entails,
            model=models.choose(model),
            progress=progress,
        )
        builder.finish(store, anew=rebuild)
        return Persona(Runtime(plain_name(name), store, self._models))

    def find(
        self, name: str, *, about: str | None = None, fact: str | None = None
    ) -> list[list[Citation]]:
        """What `forget` would erase: each stretch of talk, as its sentences. Nothing changes."""
        from thinkpersona.graph_builder import corrections, forgetting, matters

        if (about is None) == (fact is None):
            raise InputError("Give either a matter or a fact.")
        with closing(self.catalog.existing(name)) as store:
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
        chats = self.catalog.chats(name)
        if parts:
            matter = None if about is None else matters.Matter(about)
            if matter and approved is None:
                approved = chain(*self.find(name, about=about))
            with closing(self.catalog.existing(name)) as store, store.change():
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
            raise self.catalog.missing(name)
        chats.forget_all()
        self.catalog.stores.delete(plain_name(name), if_empty=source is not None)

    def _models(self) -> "Models":
        from thinkpersona.library import models

        return models.local()
