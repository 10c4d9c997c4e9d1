"""What the benchmarks share: a seeded sample, resuming, the judge, and intervals."""

import json
import random
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from langchain_core.language_models import BaseChatModel

from thinkpersona.gguf import chat, choices
from thinkpersona.gguf.template import Message
from thinkpersona.graph_builder.indexing import Progress
from thinkpersona.methods import judging, role_play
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
_CHINESE = re.compile("[\u3400-\u9fff]")


class Item(NamedTuple):
    stratum: str  # A sample takes from each in turn.
    data: Any


@dataclass(frozen=True, kw_only=True)
class Setup:
    model: BaseChatModel
    judge: BaseChatModel | None = None
    trusted: bool = True  # false once the judge has failed its test
    tokens: int  # at most, in a local model's reply
    out: Path
    options: dict[str, Any] = field(default_factory=dict)

    def reply(self, messages: Sequence[Message]) -> str:
        return chat.complete(self.model, messages, self.tokens)

    def act(self, role: role_play.Role, said: str) -> str:
        how = (self.options.get(method, "plain") for method in ("reasoning", "decoding"))
        return role_play.reply(self.model, role, said, self.tokens, *how)

    def ruling(self, prompt: str, tokens: int, prefill: str = "") -> str:
        return chat.complete(self.judge or self.model, [Message("user", prompt)], tokens, prefill)

    def rating(self, prompt: str, low: int, high: int) -> tuple[float | None, str]:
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

    trial = _trial(name, items, setup, kept) if hasattr(benchmark, "trial") else None
    if trial and not trial.passed:
        setup = replace(setup, trusted=False)
        chosen = [] if benchmark.JUDGED_ONLY else chosen

    def played(item: Item) -> Row:
        key = journal.key(item.data, model, judge, settings, *([trial.passed] if trial else ()))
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
        "label": label or " ".join([model["name"].removesuffix(".gguf"), *_methods(setup)]),
        "model": model["name"],
        "judge": judge["name"] if judge else None,
        "judge_test": trial._asdict() if trial else None,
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


def _methods(setup: Setup) -> list[str]:
    """So that a run with a method doesn't take the file of one without."""
    used = (setup.options.get(method, "plain") for method in ("mode", "reasoning", "decoding"))
    return [method for method in used if method != "plain"]


def _trial(name: str, items: Sequence[Item], setup: Setup, kept: Journal) -> judging.Trial:
    """By the benchmark's own prompt, in the language of its items."""
    text = repr([item.data for item in items[:5]])
    chinese = len(_CHINESE.findall(text)) > len(re.findall("[A-Za-z]+", text))
    probes = judging.CHINESE if chinese else judging.ENGLISH
    row = kept.row(
        journal.key(probes, chat.identity(setup.judge or setup.model)),
        lambda: judging.tried(lambda *asked: module(name).trial(*asked, setup), probes)._asdict(),
    )
    return judging.Trial(row["passed"], row["scores"])


def share(rating: float | None, low: int = 1, high: int = 5) -> float | None:
    return None if rating is None else (rating - low) / (high - low)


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
