"""The seconds that `bench` gathers, and the questions that it asks."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from statistics import median
from typing import TypeVar

from thinkpersona.library import models

Result = TypeVar("Result")

# Five that the example answers and two that it doesn't, about as in a real conversation.
QUESTIONS = (
    "Where were you born?",
    "Why did you turn down the scholarship?",
    "What was your first car?",
    "Who was Bernadette Roy?",
    "What do you believe about breaking rules?",
    "Which instrument did your brother play?",
    "When did you get your pilot's license?",
)


class Timings:
    def __init__(self) -> None:
        self.each: defaultdict[str, list[float]] = defaultdict(list)

    def add(self, seconds: Mapping[str, float]) -> None:
        for name, took in seconds.items():
            self.each[name].append(took)

    def time(self, name: str, work: Callable[[], Result]) -> Result:
        models.rerank.cache_clear()  # Neither side may live off the other's search.
        start = time.perf_counter()
        result = work()
        self.each[name].append(time.perf_counter() - start)
        return result

    def medians(self) -> dict[str, float]:
        return {name: median(values) for name, values in self.each.items()}
