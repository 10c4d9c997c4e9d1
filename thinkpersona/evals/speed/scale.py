"""`bench --scale`: listing and lookups in a crowded library, and in one very large persona.

The personas are generated: the invented example's words at random, with random vectors. The
lookups run on the real embedder and reranker.
"""

import random
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial
from statistics import median
from typing import Any

import numpy as np

from thinkpersona.errors import InputError
from thinkpersona.evals.speed.timings import QUESTIONS
from thinkpersona.graph.schema import KINDS, Edge, Entity, Fact, Passage, Source, Span
from thinkpersona.graph.store import Shard, Store, Vector
from thinkpersona.graph_builder.indexing import Progress
from thinkpersona.library import EXAMPLE_FILE, Library, models

PEOPLE, ORDINARY, LARGE, SMALL = 1201, 500, 30_000, 20  # people, and facts
_SOURCE_FACTS = 1000
_PASSAGE_WORDS = 55
_FACTS_AN_ENTITY = 15


def run(library: Library, progress: Progress) -> dict[str, Any]:
    if library.catalog.stores.names():
        raise InputError(
            f"{library.catalog.stores.location} holds personas. Give an empty library."
        )
    try:
        _generate(library, "ordinary", ORDINARY)
        lookups = {"one_persona": _lookups(library, "ordinary")}
        for number in range(1, PEOPLE):
            _generate(library, f"person {number}", SMALL)
            progress("Generating personas", number + 1, PEOPLE)
        lookups["crowded_library"] = _lookups(library, "ordinary")
        listing = _seconds(library.catalog.summaries)
        _generate(library, "large", LARGE)
        lookups["large_persona"] = _lookups(library, "large")
    finally:
        for name in library.catalog.stores.names():
            if name in ("ordinary", "large") or name.startswith("person "):
                library.catalog.stores.delete(name)
    alone = lookups["one_persona"]["seconds"]
    ratios = {name: round(each["seconds"] / alone, 2) for name, each in lookups.items()}
    del ratios["one_persona"]
    return {"ratios": ratios, "listing_seconds": round(listing, 2), "lookups": lookups}


def _lookups(library: Library, name: str) -> dict[str, float]:
    """The first one also reads the persona's vectors."""
    search = library.open(name).runtime.search()
    search.rerank("Hello.", "Hello.")
    first = _seconds(partial(search.recall, "your husband"))
    whole = [_seconds(partial(search.recall, question)) for question in QUESTIONS]
    bare = replace(search, rerank=lambda *_: 0.0)
    store = [_seconds(partial(bare.recall, question)) for question in QUESTIONS]
    figures = {"seconds": median(whole), "first": first, "without_reranking": median(store)}
    return {name: round(seconds, 3) for name, seconds in figures.items()}


def _seconds(work: Callable[[], object]) -> float:
    models.rerank.cache_clear()
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _generate(library: Library, name: str, facts: int) -> None:
    rng, local = random.Random(name), library.catalog.models()
    width, ids = len(local.embed("")), []
    with closing(library.catalog.stores.open(name)) as store:
        for start in range(0, facts, _SOURCE_FACTS):
            shard = _shard(f"part {start}", min(_SOURCE_FACTS, facts - start), width, rng)
            store.put(shard, local.embedder)
            ids += [fact.id for fact, _ in shard.facts]
        _link(store, ids, rng)


def _shard(name: str, facts: int, width: int, rng: random.Random) -> Shard:
    vocabulary = EXAMPLE_FILE.read_text(encoding="utf-8").split()
    noise = np.random.default_rng(rng.getrandbits(32))

    def vector() -> Vector:
        return noise.standard_normal(width, dtype=np.float32) / np.float32(width**0.5)

    text, passages, found = "", [], []
    for turn in range(facts // 2):
        said = rng.choices(vocabulary, k=_PASSAGE_WORDS)
        line = " ".join(said)
        key, span = f"{name} {turn}", Span(len(text), len(text) + len(line))
        passages.append(Passage(id=key, source=name, turn=turn, span=span, text=line, speaker="N"))
        text += f"{line}\n\n"
        for n, kind in enumerate(rng.sample(KINDS, 2)):
            relation, tail = said[9 * n], " ".join(said[9 * n + 1 : 9 * n + 6])
            where: dict[str, Any] = {"passage": key, "source": name, "span": span, "quote": line}
            found.append(
                Fact(id=f"{key} {n}", kind=kind, head="I", relation=relation, tail=tail, **where)
            )
    source = Source(name=name, digest=name, text=text, narrator="A generated person")
    return Shard(source, [(p, vector(), "done") for p in passages], [(f, vector()) for f in found])


def _link(store: Store, ids: list[str], rng: random.Random) -> None:
    entities = [
        Entity(name=f"Name{n}", kind="person", roles=("friend",), facts=tuple(rng.sample(ids, 5)))
        for n in range(len(ids) // _FACTS_AN_ENTITY)
    ]
    edges = [Edge("because_of", a, b) for a, b in zip(ids[::10], ids[1::10], strict=True)]
    store.set_links({key: rng.randint(1930, 2000) for key in ids[::5]}, entities, edges)
