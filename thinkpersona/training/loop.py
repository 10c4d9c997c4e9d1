"""The LoRA training loop: seeded, checkpointed, and resumed to the same result.

Under `accelerate launch`, the processes share out each step's batches and add up their gradients.
So a step is the same on any number of devices, and only the LoRA's few weights travel.
"""

import hashlib
import json
import math
import pickle
import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import torch
from accelerate import PartialState
from accelerate.utils import reduce
from peft import PeftModel, get_peft_model_state_dict
from safetensors.torch import save_file

from thinkpersona.errors import InputError, RunError
from thinkpersona.gguf import hub
from thinkpersona.system import atomic
from thinkpersona.training.recipe import Recipe

Row = TypeVar("Row")
Report = Callable[[str], None]

_CHECKPOINT_SECONDS = 120


@dataclass(frozen=True, kw_only=True)
class Task(Generic[Row]):
    """`loss` gives a batch's summed loss; `weight` counts the terms that a row adds to it."""

    model: PeftModel
    train: Sequence[Row]
    validation: Sequence[Row]
    length: Callable[[Row], int]
    weight: Callable[[Row], int]
    loss: Callable[[Sequence[Row]], torch.Tensor]
    style: str | None = None


def processes() -> Any:
    return PartialState(cpu=not torch.cuda.is_available())


def device() -> torch.device:
    return torch.device(processes().device)


def on_gpu_unless(chosen: bool | None) -> bool:
    return torch.cuda.is_available() if chosen is None else chosen


@contextmanager
def memory_advice() -> Iterator[None]:
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        # On a CPU, torch raises a plain RuntimeError.
        known = isinstance(error, torch.OutOfMemoryError | MemoryError)
        if not known and "allocate memory" not in str(error):
            raise
        raise RunError(
            "Training ran out of memory; any checkpoint is kept. Free some memory or set "
            "checkpointing = true in the recipe, and run it again. Or start anew with a smaller "
            "base, batch_tokens or group."
        ) from error


def identity(recipe: Recipe, rows: object) -> str:
    """Of all that decides a run's result."""
    settings = recipe.model_dump(exclude={"checkpointing"}, exclude_defaults=True)
    return hashlib.sha256(repr((settings, rows)).encode()).hexdigest()


def run(task: Task[Row], recipe: Recipe, out: Path, report: Report) -> dict[str, Any]:
    """Train into `out`, from its checkpoint if it has one, and return the run's figures."""
    schedule = _schedule(task, recipe)
    trained = {name: p for name, p in task.model.named_parameters() if p.requires_grad}
    optimizer = torch.optim.AdamW(_groups(trained, recipe), weight_decay=0.0, fused=True)
    this, checkpoint = identity(recipe, task.train), out / "checkpoint.pt"
    out.mkdir(parents=True, exist_ok=True)
    done = _resume(checkpoint, this, task.model, optimizer)
    tokens = sum(task.length(row) for step in schedule for batch in step for row in batch)
    report(f"{len(task.train)} examples, {tokens} tokens, {len(schedule)} steps, {done} done")

    def save(steps: int) -> float:
        if steps and processes().is_main_process:
            state = {"weights": trained, "optimizer": optimizer.state_dict()}
            _save(state | {"identity": this, "step": steps}, checkpoint)
        return time.monotonic()

    if recipe.dropout:
        task.model.train()
    saved = time.monotonic()
    for step in range(done, len(schedule)):
        torch.manual_seed(recipe.seed + step)  # for a base that has dropout
        try:
            loss = _backward(task, recipe, schedule[step], list(trained.values()))
        except (RunError, KeyboardInterrupt):
            save(step)  # The weights are still those of the step before.
            raise
        _update(optimizer, recipe.learning_rate * _rate(step, len(schedule)))
        report(f"step {step + 1}/{len(schedule)} loss {loss:.3f}")
        if step + 1 == len(schedule) or time.monotonic() - saved > _CHECKPOINT_SECONDS:
            saved = save(step + 1)

    figures: dict[str, Any] = {
        "examples": len(task.train),
        "tokens": tokens,
        "steps": len(schedule),
    }
    export(task.model, task.style, figures, out)
    if task.validation:
        task.model.eval()
        figures["validation_loss"] = _validate(task, recipe)
        with task.model.disable_adapter():
            figures["base_validation_loss"] = _validate(task, recipe)
        export(task.model, task.style, figures, out)
    return figures


def _batches(task: Task[Row], rows: Sequence[Row], size: int) -> list[list[Row]]:
    """Rows of like length together, so that next to nothing is spent on padding."""
    batches: list[list[Row]] = []
    for row in sorted(rows, key=task.length):
        if not batches or (len(batches[-1]) + 1) * task.length(row) > size:
            batches.append([])
        batches[-1].append(row)
    return batches


def _schedule(task: Task[Row], recipe: Recipe) -> list[list[list[Row]]]:
    rng = random.Random(recipe.seed)
    batches = _batches(task, task.train, recipe.batch_tokens)
    each = recipe.accumulate
    steps = recipe.steps or math.ceil(len(batches) * recipe.epochs / each)
    order: list[list[Row]] = []
    while len(order) < steps * each:
        order += rng.sample(batches, len(batches))
    return [order[n * each : (n + 1) * each] for n in range(steps)]


def _rate(step: int, steps: int) -> float:
    """A short warm-up, then a straight line down."""
    return min((step + 1) / max(1.0, 0.04 * steps), 1 - step / steps)


def _backward(
    task: Task[Row], recipe: Recipe, batches: list[list[Row]], trained: list[torch.Tensor]
) -> float:
    """Leave the step's gradient on every process, and return its mean loss."""
    terms = sum(task.weight(row) for batch in batches for row in batch)
    total = torch.zeros((), device=device())
    for batch in _own(batches):
        with memory_advice():
            with torch.autocast(device().type, torch.bfloat16, on_gpu_unless(recipe.bf16)):
                loss = task.loss(batch) / terms
            torch.autograd.backward(loss)
        total += loss.detach()
    if processes().num_processes > 1:
        for weight in trained:
            mine = torch.zeros_like(weight) if weight.grad is None else weight.grad
            weight.grad = reduce(mine, "sum")
    return float(reduce(total, "sum"))


def _own(batches: list[list[Row]]) -> list[list[Row]]:
    return batches[processes().process_index :: processes().num_processes]


def _groups(trained: Mapping[str, torch.Tensor], recipe: Recipe) -> list[dict[str, Any]]:
    """A new head needs a rate at which the LoRA under it would collapse to one output."""
    groups = defaultdict(list)
    for name, weight in trained.items():
        groups[1.0 if ".lora_" in name else recipe.head_rate].append(weight)
    return [{"params": weights, "times": times} for times, weights in groups.items()]


def _update(optimizer: torch.optim.Optimizer, rate: float) -> None:
    for group in optimizer.param_groups:
        group["lr"] = rate * group.get("times", 1.0)
        torch.nn.utils.clip_grad_norm_(group["params"], 1.0)
    optimizer.step()
    optimizer.zero_grad()


def _validate(task: Task[Row], recipe: Recipe) -> float:
    with torch.no_grad(), memory_advice():
        batches = _own(_batches(task, task.validation, recipe.batch_tokens))
        total = sum(map(task.loss, batches), torch.zeros((), device=device()))
    return round(float(reduce(total, "sum")) / sum(map(task.weight, task.validation)), 4)


def _save(state: dict[str, Any], path: Path) -> None:
    atomic.sweep(path.parent, path)
    # Given a path, torch would hide a full disk's errno.
    with atomic.replacing(path) as partial, partial.open("wb") as file:
        torch.save(state, file)


def _resume(path: Path, identity: str, model: PeftModel, optimizer: torch.optim.Optimizer) -> int:
    if not path.exists():
        return 0
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
    except (RuntimeError, EOFError, pickle.UnpicklingError) as error:
        raise RunError(f"The checkpoint {path} is damaged. Delete it to start anew.") from error
    if state["identity"] != identity:
        raise InputError(
            f"{path.parent} holds a run with other data or settings. Choose another --out."
        )
    model.load_state_dict(state["weights"], strict=False)
    optimizer.load_state_dict(state["optimizer"])
    return int(state["step"])


def export(model: PeftModel, style: str | None, figures: dict[str, Any], out: Path) -> None:
    """Write peft's own layout, in half precision."""
    if not processes().is_main_process:
        return
    model.peft_config["default"].save_pretrained(str(out))
    weights = get_peft_model_state_dict(model, save_embedding_layers=False)
    halved = {name: tensor.detach().cpu().half().contiguous() for name, tensor in weights.items()}
    save_file(halved, out / "adapter_model.safetensors")
    if style:
        (out / hub.STYLE).write_text(f"{style}\n")
    record(figures, out)


def record(figures: dict[str, Any], out: Path) -> None:
    (out / "training.json").write_text(json.dumps(figures, indent=2) + "\n")
