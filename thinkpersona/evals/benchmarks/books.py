"""A book up to a cut-off, as a graph that can be searched."""

import base64
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path

import numpy as np

from thinkpersona.graph.schema import Source, Span
from thinkpersona.graph.sqlite import SqliteStore
from thinkpersona.graph.store import Shard, Vector
from thinkpersona.graph_builder import passages
from thinkpersona.graph_builder.transcript import Transcript, Turn
from thinkpersona.library import models
from thinkpersona.system import journal
from thinkpersona.system.journal import Journal
from thinkpersona.tools.search import Search


@contextmanager
def indexed(text: str, character: str, out: Path) -> Iterator[Search]:
    """Its passages alone, since extracting a novel's facts takes hours."""
    local, kept = models.local(), _vectors(out / "decisions-vectors.jsonl")

    def embed(said: str) -> Vector:
        row = kept.row(
            journal.key(local.embedder, said),
            lambda: {"vector": base64.b64encode(local.embed(said).tobytes()).decode()},
        )
        return np.frombuffer(base64.b64decode(row["vector"]), np.float32)

    source = Source(name="book", digest="book", text=text, narrator=character)
    whole = Transcript(text=text, turns=(Turn(speaker=None, span=Span(0, len(text))),))
    shard = Shard(source, [(p, embed(p.text), "done") for p in passages.passages(source, whole)])
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(SqliteStore(Path(scratch, "book.sqlite"))) as store,
    ):
        store.put(shard, local.embedder)
        yield Search(store=store, embed=embed, rerank=local.rerank, use_graph=False, limit=15)


@lru_cache(maxsize=1)  # A book's cut-offs share their passages.
def _vectors(path: Path) -> Journal:
    return Journal(path)
