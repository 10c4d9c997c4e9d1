"""Tales parted into chapters of a like length, where their topics change."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from thinkpersona.library.book.order import EARLY, Section, Stage
from thinkpersona.library.book.text import Typesetter

_ENDS = {Stage.BEGINNINGS: "Beginnings", Stage.REFLECTIONS: "Looking back"}
_HEADINGS = {
    "Growing up": ("childhood", "parents"),
    "Learning": ("schooling",),
    "Work": ("work",),
    "The daily round": ("routine",),
    "The people I worked with": ("colleagues",),
    "War and the service": ("service",),
    "Love and family": ("love", "children"),
    "Making ends meet": ("money",),
    "Hard times": ("hardship", "loss", "danger"),
    "Sickness and health": ("health",),
    "Places": ("home", "travel"),
    "Good times": ("friends", "pastimes", "joy"),
    "Food": ("food",),
    "Animals": ("animals",),
    "The times we lived in": ("history", "prejudice"),
    "How things changed": ("change",),
    "What I believe": ("beliefs", "faith", "advice"),
    "Retirement": ("retirement",),
}
_FITS = 0.3  # the least mean chance of a heading's topics
_USUAL = 0.7  # how much of the whole book's chance counts against a chapter's
_MOST = 0.6  # of a chapter's words
_EVENNESS = 0.1
_PACE = 170  # a book of so many words has one chapter, and one of four times as many has two

Array = NDArray[np.float64]


def chapters(setter: Typesetter, sections: Sequence[Section]) -> list[tuple[str, list[Section]]]:
    found: list[tuple[str, list[Section]]] = []
    for stage, group in groupby(sections, key=lambda section: section.stage):
        told = list(group)
        found += [(_ENDS[stage], told)] if stage in _ENDS else _middle(setter, told)
    opening = found[0][1]
    if opening[0].chance(setter.life, EARLY) >= _FITS:
        found[0] = _ENDS[Stage.BEGINNINGS], opening
    names = [name for name, _ in found]
    return [
        (f"{name}, part {names[: n + 1].count(name)}" if names.count(name) > 1 else name, told)
        for n, (name, told) in enumerate(found)
    ]


def _middle(setter: Typesetter, sections: list[Section]) -> list[tuple[str, list[Section]]]:
    """A heading is used twice only where no other, and nobody's name, fits."""
    life = setter.life
    sizes = np.array([max(section.size, 1) for section in sections], dtype=float)
    chances = np.array(
        [[t.chance(life, topics) for topics in _HEADINGS.values()] for t in sections]
    )
    usual = _USUAL * np.average(chances, axis=0, weights=sizes)
    runs = _parted(chances - usual, sizes)
    means = [np.average(chances[run], axis=0, weights=sizes[run]) for run in runs]
    fitting = [
        (mean[k] - usual[k], n, name)
        for n, mean in enumerate(means)
        for k, name in enumerate(_HEADINGS)
        if mean[k] >= _FITS
    ]
    headings: dict[int, str] = {}
    for _, n, name in sorted(fitting, reverse=True):
        if name not in headings.values():
            headings.setdefault(n, name)
    for n, (run, mean) in enumerate(zip(runs, means, strict=True)):
        if (name := _hero(setter, sections[run])) and name not in headings.values():
            headings.setdefault(n, name)
        likeliest = list(_HEADINGS)[int(mean.argmax())]
        headings.setdefault(n, likeliest if mean.max() >= _USUAL * _FITS else "Memories")
    return [(headings[n], sections[run]) for n, run in enumerate(runs)]


def _hero(setter: Typesetter, sections: Sequence[Section]) -> str:
    """Whom the most of it speaks of, if anybody."""
    sizes = Counter[str]()
    for section in sections:
        told = {said.cited for said in section.told}
        for who in setter.life.people:
            sizes[who.name] += section.size * (len(told.intersection(who.mentions)) > 1)
    most = _MOST * sum(section.size for section in sections)
    return setter.spelling.meant(
        next((n for n, size in sizes.most_common() if n and size >= most), "")
    )


def _parted(topics: Array, sizes: Array) -> list[slice]:
    """The runs whose topics agree best, less a cost for each one's odd length."""
    usual = np.sqrt(_PACE * sizes.sum())
    sums = np.vstack([np.zeros(topics.shape[1]), np.cumsum(topics * sizes[:, None], axis=0)])
    ends = np.append(0, np.cumsum(sizes))
    best, starts = np.zeros(len(ends)), [0]
    for end in range(1, len(ends)):
        oddness = np.log((ends[end] - ends[:end]) / usual) ** 2
        agreement = np.linalg.norm(sums[end] - sums[:end], axis=1)
        scores = best[:end] + agreement - _EVENNESS * usual * (1 + 2 * oddness)
        starts.append(int(scores.argmax()))
        best[end] = scores.max()
    runs, end = [], len(sizes)
    while end:
        runs.append(slice(starts[end], end))
        end = starts[end]
    return runs[::-1]
