"""What the benchmarks share: a seeded sample, resuming, the judge, and intervals."""

import json
import random
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from langchain_core.language_models import BaseChatModel

from thinkpersona.gguf import chat, choices
from thinkpersona.gguf.template import Message
from thinkpersona.graph_builder.indexing import Progress
from thinkpersona.system import journal
from thinkpersona.system.journal import Journal, Row

Figures = dict[str, float]
Name = Literal[
    "rolebench",
    "incharacter",
    "consistency",
    "ifeval",
    "coser",
    "characterbench",
    "charactereval",
    "decisions",
]
NAMES: tuple[Name, ...] = get_args(Name)
VERSION = 1
_RESAMPLES = 1000


class Item(NamedTuple):
    stratum: str  # A sample takes from each in turn.
    data: Any


@dataclass(frozen=True, kw_only=True)
class Setup:
    model: BaseChatModel
    judge: BaseChatModel | None = None
    tokens: int  # at most, in a local model's reply
    out: Path
    options: dict[str, Any] = field(default_factory=dict)

    def reply(self, messages: Sequence[Message]) -> str:
        return chat.complete(self.model, messages, self.tokens)

    def ruling(self, prompt: str, tokens: int, prefill: str = "") -> str:
        return chat.complete(self.judge or self.model, [Message("user", prompt)], tokens, prefill)

    def rating(self, prompt: str, low: int, high: int) -> tuple[int | None, str]:
        return choices.rating(self.judge or self.model, prompt, low, high)


def module(name: str) -> Any:
    return import_module(f"{__package__}.{name}")


def sample(items: Sequence[Item], limit: int | None, seed: int) -> list[Item]:
    """A larger limit only adds items, so a run can be extended."""
    seen: Counter[str] = Counter()
    ranked = []
    for item in random.Random(seed).sample(list(items), len(items)):
        seen[item.stratum] += 1
        ranked.append((seen[item.stratum], item))
    return [item for _, item in sorted(ranked, key=lambda pair: pair[0])][:limit]


def run(
    name: str,
    items: Sequence[Item],
    setup: Setup,
    progress: Progress,
    *,
    limit: int | None = None,
    seed: int = 0,
    label: str | None = None,
) -> dict[str, Any]:
    """Play a sample, and write `out/NAME-LABEL.json`."""
    benchmark, chosen = module(name), sample(items, limit, seed)
    model, judge = chat.identity(setup.model), setup.judge and chat.identity(setup.judge)
    temperature = getattr(setup.model, "temperature", None)
    settings = {"tokens": setup.tokens, "temperature": temperature, "seed": seed, **setup.options}
    kept = Journal(setup.out / f"{name}.jsonl")

    def played(item: Item) -> Row:
        key = journal.key(item.data, model, judge, settings)
        return kept.row(key, lambda: {"item": journal.key(item.data)} | benchmark.play(item, setup))

    rows = []
    pool = ThreadPoolExecutor(benchmark.AT_ONCE)
    try:
        for row in pool.map(played, chosen):
            rows.append(row)
            progress(name, len(rows), len(chosen))
    finally:
        pool.shutdown(cancel_futures=True)
    spans = intervals(lambda picks: benchmark.figures([rows[n] for n in picks]), len(rows))
    result = {
        "version": VERSION,
        "benchmark": name,
        "label": label or model["name"].removesuffix(".gguf"),
        "model": model["name"],
        "judge": judge["name"] if judge else None,
        "settings": settings,
        "items": len(rows),
        "of": len(items),
        "unparsed": sum(len(row.get("unparsed", ())) for row in rows),
        "figures": {
            figure: {"value": round(value, 4), "interval": spans.get(figure)}
            for figure, value in benchmark.figures(rows).items()
        },
    }
    file = setup.out / f"{name}-{re.sub(r'[^A-Za-z0-9.]+', '-', result['label'])}.json"
    file.write_text(json.dumps(result | {"rows": rows}, indent=1) + "\n", encoding="utf-8")
    return result


def intervals(figures: Callable[[list[int]], Figures], size: int) -> dict[str, tuple[float, float]]:
    """95% intervals, by the percentile bootstrap over the items. One item has none."""
    rng, draws = random.Random(0), defaultdict(list)
    for _ in range(_RESAMPLES if size > 1 else 0):
        for name, value in figures(rng.choices(range(size), k=size)).items():
            draws[name].append(value)
    cuts = {name: statistics.quantiles(v, n=40) for name, v in draws.items() if len(v) > 1}
    return {name: (round(cut[0], 4), round(cut[-1], 4)) for name, cut in cuts.items()}


def means(scores: Iterable[dict[str, Any]]) -> Figures:
    """Of each key's values. A list counts value by value, and None doesn't count."""
    values: defaultdict[str, list[Any]] = defaultdict(list)
    for each in scores:
        for name, given in each.items():
            values[name] += given if isinstance(given, list) else [given]
    counted = {name: [v for v in given if v is not None] for name, given in values.items()}
    return {name: statistics.fmean(given) for name, given in counted.items() if given}
