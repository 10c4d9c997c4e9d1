"""One HTML page that compares runs. It needs no network and runs no script."""

import base64
import io
import statistics
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from jinja2 import Environment
from matplotlib.figure import Figure
from pydantic import BaseModel

from thinkpersona.errors import InputError
from thinkpersona.evals.benchmarks import runner
from thinkpersona.methods.judging import Trial
from thinkpersona.system import forms

_SMOOTHING = 10  # steps


class _Figure(BaseModel):
    value: float
    interval: tuple[float, float] | None


class Run(BaseModel):
    version: Literal[1]
    benchmark: runner.Name
    label: str
    model: str
    judge: str | None
    judge_test: Trial | None = None
    settings: dict[str, Any]
    items: int
    of: int
    unparsed: int
    figures: dict[str, _Figure]
    rows: list[dict[str, Any]]


class _Step(BaseModel):
    step: int
    reward: float
    kl: float = 0.0


class _Scored(BaseModel):
    reward: float


class _HeldOut(BaseModel):
    item: str
    before: _Scored
    after: _Scored


def write(paths: Sequence[Path], out: Path) -> None:
    """A path is a run's JSON file, a folder of them, or the folder of a `train rapo`."""
    runs: defaultdict[str, list[Run]] = defaultdict(list)
    logs, held = {}, {}
    for path in paths:
        if (path / "log.jsonl").exists():
            logs[path.name] = forms.rows(_Step, path / "log.jsonl")
            if (path / "held-out.jsonl").exists():
                held[path.name] = forms.rows(_HeldOut, path / "held-out.jsonl")
            continue
        found = (file for name in runner.NAMES for file in sorted(path.glob(f"{name}-*.json")))
        for file in found if path.is_dir() else [path]:
            run = forms.whole(Run, file)
            runs[run.benchmark].append(run)
    if not runs and not logs:
        raise InputError("No run was found there. Give the --out folder of an eval or train rapo.")
    sections = [
        {
            "name": name,
            "runs": among,
            "figures": list(dict.fromkeys(figure for run in among for figure in run.figures)),
            "differences": [(run, *paired(among[0], run)) for run in among[1:]],
            "plot": _png(_bars(among)),
        }
        for name, among in runs.items()
    ]
    template = Path(__file__).with_name("comparison.html").read_text(encoding="utf-8")
    page = Environment(autoescape=True).from_string(template)
    out.parent.mkdir(parents=True, exist_ok=True)
    curves = _png(_curves(logs)) if logs else None
    gains = {label: _gains(rows, next(iter(held.values()))) for label, rows in held.items()}
    out.write_text(page.render(sections=sections, curves=curves, gains=gains), encoding="utf-8")


def paired(first: Run, second: Run) -> tuple[int, dict[str, _Figure]]:
    """The items that both played, and on those the second's figures less the first's."""
    rows = {row["item"]: row for row in first.rows}
    pairs = [(rows[row["item"]], row) for row in second.rows if row["item"] in rows]
    figures = runner.module(first.benchmark).figures

    def differences(picks: Sequence[int]) -> runner.Figures:
        before, after = (figures([pairs[n][side] for n in picks]) for side in (0, 1))
        return {name: after[name] - before[name] for name in before if name in after}

    spans = runner.intervals(differences, len(pairs))
    found = differences(range(len(pairs))).items()
    return len(pairs), {name: _Figure(value=v, interval=spans.get(name)) for name, v in found}


def _gains(rows: Sequence[_HeldOut], first: Sequence[_HeldOut]) -> dict[str, Any]:
    """A reinforcement's held-out reward, and its lead over the first run on the same questions."""
    theirs = {row.item: row.after.reward for row in first}
    return {
        "questions": len(rows),
        "before": _mean([row.before.reward for row in rows]),
        "after": _mean([row.after.reward for row in rows]),
        "gain": _mean([row.after.reward - row.before.reward for row in rows]),
        "lead": _mean([row.after.reward - theirs[row.item] for row in rows if row.item in theirs]),
    }


def _mean(values: Sequence[float]) -> _Figure | None:
    if not values:
        return None
    spans = runner.intervals(
        lambda picks: runner.means({"": values[n]} for n in picks), len(values)
    )
    return _Figure(value=statistics.fmean(values), interval=spans.get(""))


def _bars(runs: Sequence[Run]) -> Figure:
    """A panel for each figure, since their scales differ."""
    names = list(dict.fromkeys(name for run in runs for name in run.figures))
    rows = max((len(names) + 3) // 4, 1)
    figure = Figure((11, rows * (0.9 + 0.3 * len(runs))), layout="constrained")
    for place, name in enumerate(names):
        axes = figure.add_subplot(rows, 4, place + 1)
        for n, run in enumerate(runs):
            if each := run.figures.get(name):
                axes.barh(n, each.value, color=f"C{n}")
                axes.hlines(n, *(each.interval or (each.value, each.value)), color="black")
        labels = [run.label[:24] * (place % 4 == 0) for run in runs]
        axes.set_yticks(range(len(runs)), labels, parse_math=False)
        axes.set_ylim(len(runs) - 0.4, -0.6)
        axes.set_title(name, fontsize=10, parse_math=False)
    return figure


def _curves(logs: dict[str, list[_Step]]) -> Figure:
    figure = Figure((9, 3), layout="constrained")
    for axes, key in zip(figure.subplots(1, 2), ("reward", "kl"), strict=True):
        for label, steps in logs.items():
            values = [getattr(step, key) for step in steps]
            means = [np.mean(values[max(n - _SMOOTHING, 0) : n]) for n in range(1, len(values) + 1)]
            axes.plot([step.step for step in steps], means, label=label.replace("$", ""))
        axes.set(xlabel="step", title=f"{key}, mean of the last {_SMOOTHING} steps")
        axes.legend()
    return figure


def _png(figure: Figure) -> str:
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=90)
    return base64.b64encode(buffer.getvalue()).decode()
