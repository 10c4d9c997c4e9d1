"""Long records for `bench`, made of altered copies of the invented example.

Each copy has other names, and a third of its longer words exchanged. Every word keeps its length,
so what the models found in the example still points at the copy's sentences.
"""

import random
import re
import string
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from thinkpersona.english import kinship, titles, words
from thinkpersona.graph.marks import Marks
from thinkpersona.graph.schema import Citation, Fact, Passage
from thinkpersona.graph.store import Shard, Vector

_WORD = re.compile(r"(?<![\w'’])[A-Za-z]{3,}(?![\w.][a-z])")
_EXCHANGED = 1 / 3
_LONGER = 5  # letters


def alteration(text: str, narrator: str, seed: int) -> Callable[[str], str]:
    rng, alike = random.Random(seed), defaultdict(list)
    names, kept = words.names(text), {*narrator.split(), "Interviewer"}
    kept |= {title.capitalize() for title in titles.USUAL}
    swaps = {}
    for word in dict.fromkeys(_WORD.findall(text)):
        if word in kept or word.lower() in words.FUNCTION_WORDS or kinship.role(word):
            continue
        if word.istitle() and word.lower() in names:
            swaps[word] = "".join(rng.choices(string.ascii_lowercase, k=len(word))).title()
        elif word.islower() and len(word) >= _LONGER and rng.random() < _EXCHANGED:
            alike[len(word)].append(word)
    for group in alike.values():
        swaps |= zip(group, rng.sample(group, len(group)), strict=True)
    return lambda said: _WORD.sub(lambda found: swaps.get(found[0], found[0]), said)


def interview(text: str, narrator: str, length: int) -> str:
    """The text and then copies of its turns, up to about so many words."""
    turns = text[text.index("Interviewer:") :]
    more = range(round(length / len(text.split())) - 1)
    return "\n\n".join([text, *(alteration(text, narrator, seed)(turns) for seed in more)])


def copy(shard: Shard, seed: int) -> Shard:
    """With random vectors, which cost as much to search as real ones."""
    alter = alteration(shard.source.text, shard.source.narrator, seed)
    name, text, noise = f"copy {seed}", alter(shard.source.text), np.random.default_rng(seed)

    def vector(like: Vector) -> Vector:
        return noise.standard_normal(len(like), dtype=np.float32) / np.float32(len(like) ** 0.5)

    def cited(old: Citation | None) -> Citation | None:
        return old and replace(old, source=name, quote=text[old.start : old.end])

    def passage(old: Passage) -> Passage:
        leaning: dict[str, Any] = {"asked": cited(old.asked), "lead": cited(old.lead)}
        return replace(old, id=f"{seed} {old.id}", source=name, text=old.span.of(text), **leaning)

    def fact(old: Fact) -> Fact:
        parts: dict[str, Any] = {p: alter(getattr(old, p)) for p in ("head", "tail", "because")}
        parts |= {"id": f"{seed} {old.id}", "passage": f"{seed} {old.passage}"}
        return replace(old, source=name, quote=old.span.of(text), **parts)

    def marks(old: Marks) -> Marks:
        return replace(old, phrases=tuple(p._replace(text=alter(p.text)) for p in old.phrases))

    return Shard(
        replace(shard.source, name=name, digest=name, text=text),
        [(passage(old), vector(like), state) for old, like, state in shard.passages],
        [(fact(old), vector(like)) for old, like in shard.facts],
        {
            f"{seed} {key}": {start: marks(old) for start, old in marked.items()}
            for key, marked in shard.marks.items()
        },
    )
