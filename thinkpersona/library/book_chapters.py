"""Stories put in the order of the life, and parted into chapters.

Beginnings come first and reflections last. The rest go by year, and an undated story stays behind
the one that was told before it, since people mostly tell things in order.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from thinkpersona.graph.life import Life, Story

_FIRST, _LAST = "Beginnings", "Looking back"
_HEADINGS = {
    _FIRST: "origins childhood parents siblings relatives",
    "Learning": "schooling",
    "Work": "work routine colleagues pride",
    "War and the service": "service",
    "Love and family": "love children",
    "Hard times": "hardship loss health danger money",
    "Places": "home travel",
    "Good times": "friends pastimes joy humour food animals fame",
    "The times we lived in": "history prejudice",
    "Retirement": "retirement",
    _LAST: "beliefs faith advice regret character change",
}
_UNSORTED = "Memories"
_GOES_ON = re.compile(
    r"\W*(?:he|she|they|it|his|her|their|that|this|those|then|so|but|and|after that|later)\b", re.I
)
_SURE = 0.4  # the chance of a topic that moves a story to either end of the book
_A_CHAPTER = 300  # what opening one costs, in characters that stand under the wrong heading


@dataclass
class _Thread:
    """Stories that must stay together, since each leans on the one before."""

    stories: list[Story]
    year: int = 0
    weights: dict[str, float] = field(default_factory=dict)  # characters, by heading

    @property
    def size(self) -> int:
        return sum(story.span.end - story.span.start for story in self.stories)

    @property
    def heading(self) -> str:
        best = max(self.weights, key=self.weights.__getitem__)
        return best if self.weights[best] >= _SURE * self.size else ""


def chapters(
    life: Life, stories: Sequence[Story], answers: set[str]
) -> list[tuple[str, list[Story]]]:
    """`answers` has the ids of the stories that open on an interviewer's question."""
    threads = list(_threads(life, stories, answers))
    ends = {end: [t for t in threads if t.heading == end] for end in (_FIRST, _LAST)}
    middle = sorted((t for t in threads if t.heading not in ends), key=lambda t: t.year)
    parted = [(_FIRST, ends[_FIRST]), *_parted(middle), (_LAST, ends[_LAST])]
    return [(name, [s for t in group for s in t.stories]) for name, group in parted if group]


def years(life: Life, story: Story) -> list[int]:
    """Those that it gives for the narrator's own doings."""
    own = (s for s in life.told_in(story) if s.voice in ("own", "written") and not s.about)
    return [said.when.year for said in own if said.when and said.when.how != "near"]


def _threads(life: Life, stories: Sequence[Story], answers: set[str]) -> Iterator[_Thread]:
    year = 0
    for _, told in groupby(stories, key=lambda story: story.source):
        threads: list[_Thread] = []
        for story in told:
            opening = life.told_in(story)[0]
            leans = opening.antecedent or _GOES_ON.match(opening.told)
            if threads and leans and story.id not in answers and not years(life, story):
                threads[-1].stories.append(story)
            else:
                threads.append(_Thread([story]))
        for thread in threads:
            thread.weights = {name: _weight(thread, topics) for name, topics in _HEADINGS.items()}
            dated = years(life, thread.stories[0])
            if dated and thread.heading not in (_FIRST, _LAST):
                year = dated[0]
            thread.year = year
            yield thread


def _weight(thread: _Thread, topics: str) -> float:
    return sum(
        (story.span.end - story.span.start) * max(story.topics.get(t, 0.0) for t in topics.split())
        for story in thread.stories
    )


def _parted(threads: Sequence[_Thread]) -> list[tuple[str, list[_Thread]]]:
    """The headings under which most words are at home, with few changes: Viterbi's best path."""
    names = [_UNSORTED, *(name for name in _HEADINGS if name not in (_FIRST, _LAST))]
    scores = dict.fromkeys(names, 0.0)
    steps = []
    for thread in threads:
        best = max(names, key=scores.__getitem__)
        steps.append({n: n if scores[n] >= scores[best] - _A_CHAPTER else best for n in names})
        floor = scores[best] - _A_CHAPTER
        scores = {n: max(scores[n], floor) + thread.weights.get(n, 0.0) for n in names}
    path = [max(names, key=scores.__getitem__)]
    for step in reversed(steps[1:]):
        path.append(step[path[-1]])
    headed = groupby(zip(reversed(path), threads, strict=False), key=lambda pair: pair[0])
    return [(name, [thread for _, thread in group]) for name, group in headed]
