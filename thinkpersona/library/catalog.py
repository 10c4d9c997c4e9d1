"""Where a library keeps its personas and chats, and the steps that its callers share."""

import fnmatch
import hashlib
import os
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import platformdirs

from thinkpersona.errors import InputError
from thinkpersona.graph.naming import plain_name
from thinkpersona.graph.schema import Span
from thinkpersona.graph.sqlite_stores import SqliteStores
from thinkpersona.graph.store import Store, Stores, check_embedder
from thinkpersona.library.chats import Chats

if TYPE_CHECKING:
    from thinkpersona.graph_builder.review import Choices, Reviewer
    from thinkpersona.library.models import Models

EXAMPLE = "example"
EXAMPLE_FILE = Path(__file__).parents[1] / "example" / "nora-quill.txt"


class Catalog:
    """A `Library` as the rest of this package sees it. Programs should not rely on it."""

    def __init__(self, location: str | Path | None, models: "Callable[[], Models]") -> None:
        chosen = str(location or os.environ.get("THINKPERSONA_STORE", ""))
        self._url = chosen if "://" in chosen else None
        folder = ("" if self._url else chosen) or os.environ.get("THINKPERSONA_HOME")
        self.home = Path(folder or platformdirs.user_data_path("thinkpersona")).expanduser()
        self.models = models

    def __getstate__(self) -> dict[str, Any]:
        """A worker makes its own connection."""
        return {key: value for key, value in vars(self).items() if key != "stores"}

    def names(self) -> list[str]:
        return sorted({EXAMPLE, *self.stores.names()})

    def index(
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
        store = self.stores.open(name) if self.stores.has(name) else None
        if not paths and not (store and store.narrator):
            raise InputError("There is no file to build from. Give at least one.")
        # Every file is read before anything is written, so a bad one changes nothing.
        plan = indexing.plan(paths, store.sources() if store else [], speaker, recorded, reviewer)
        models = self.models()
        shards = [indexing.shard(document, models.embed, progress) for document in plan.new]
        store = store or self.stores.open(name)
        indexing.add(store, plan, shards, models.embedder)
        for source, recording in plan.recordings:
            self.chats(name).keep_recording(source, recording)
        analysis.finish(store, models.analyse, progress, anew=anew)
        return store

    def analyse(self, name: str, progress: Callable[[str, int, int], None]) -> None:
        """Find the stories and people that an older or stopped build lacks."""
        from thinkpersona.graph_builder.life import analysis

        if plain_name(name) != EXAMPLE:
            with closing(self.existing(name)) as store:
                if store.counts()["unanalysed"]:
                    analysis.finish(store, self.models().analyse, progress)

    def mend(
        self, name: str, source: str, version: str, choices: "Choices", called: str | None
    ) -> None:
        """Change whose words are whose. A saved reply that cited another's as theirs goes."""
        from thinkpersona.graph_builder import mending

        with closing(self.existing(name)) as store:
            check_embedder(store, (models := self.models()).embedder)
            lost = mending.mend(store, source, version, choices, called, models.embed)
        if lost:
            self.chats(name).forget(
                lambda turn: any(
                    cited["source"] == source and span.overlaps(Span(cited["start"], cited["end"]))
                    for cited in turn["citations"]
                    for span in lost
                )
            )

    @cached_property
    def stores(self) -> Stores:
        if self._url is None:
            return SqliteStores(self.home)
        from thinkpersona.graph.neo4j_stores import Neo4jStores

        return Neo4jStores(self._url)

    @property
    def shared(self) -> bool:
        return self._url is not None

    def summaries(self) -> list[dict[str, Any]]:
        """Of every name. One that is not built has nothing but its name."""
        stored = self.stores.summaries()
        return [{"name": name, **stored.get(name, {})} for name in sorted({EXAMPLE, *stored})]

    def among(self, patterns: Sequence[str]) -> list[str]:
        """The personas named, where "*" stands for anything. It leaves the example out."""
        stored, found = sorted(set(self.stores.names()) - {EXAMPLE}), []
        for pattern in patterns:
            if "*" in pattern:
                matches = fnmatch.filter(stored, pattern.lower())
            else:
                matches = [name for name in (*stored, EXAMPLE) if name == plain_name(pattern)]
            if not matches:
                raise self.missing(pattern)
            found += matches
        return list(dict.fromkeys(found))

    def chats(self, name: str) -> Chats:
        server = hashlib.sha256(self.stores.location.encode()).hexdigest()[:12]
        return Chats(self.home / (f"chats-{server}" if self._url else "chats") / plain_name(name))

    def existing(self, name: str) -> Store:
        plain = plain_name(name)
        if not self.stores.has(plain) or not (store := self.stores.open(plain)).narrator:
            raise self.missing(name)
        return store

    def missing(self, name: str) -> InputError:
        return InputError(
            f"There is no persona '{name}'. Choose one of: {', '.join(self.names()[:20])}; "
            f"or make it with: thinkpersona build {name} FILE"
        )

    def is_complete(self, name: str) -> bool:
        if not self.stores.has(name):
            return False
        with closing(self.stores.open(name)) as store:
            counts = store.counts()
            waiting = counts["pending"] or counts["unanalysed"]
            return bool(store.narrator and store.linked and store.understood and not waiting)


def reserved() -> InputError:
    return InputError(f"'{EXAMPLE}' is the invented example. Choose another name.")
