"""The LoRA training loop: seeded, checkpointed, and resumed to the same result."""

import hashlib
import json
import math
import pickle
import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import torch
from peft import PeftModel, get_peft_model_state_dict
from safetensors.torch import save_file

from thinkpersona.errors import InputError, RunError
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


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def run(task: Task[Row], recipe: Recipe, out: Path, report: Report) -> dict[str, Any]:
    """Train into `out`, from its checkpoint if it has one, and return the run's figures."""
    schedule = _schedule(task, recipe)
    trained = {name: p for name, p in task.model.named_parameters() if p.requires_grad}
    optimizer = torch.optim.AdamW(trained.values(), weight_decay=0.0, fused=True)
    identity = hashlib.sha256(repr((recipe, task.train)).encode()).hexdigest()
    checkpoint = out / "checkpoint.pt"
    out.mkdir(parents=True, exist_ok=True)
    done = _resume(checkpoint, identity, task.model, optimizer)
    tokens = sum(task.length(row) for step in schedule for batch in step for row in batch)
    report(f"{len(task.train)} examples, {tokens} tokens, {len(schedule)} steps, {done} done")

    saved = time.monotonic()
    for step in range(done, len(schedule)):
        rate = recipe.learning_rate * _rate(step, len(schedule))
        loss = _step(task, schedule[step], optimizer, rate)
        report(f"step {step + 1}/{len(schedule)} loss {loss:.3f}")
        if step + 1 == len(schedule) or time.monotonic() - saved > _CHECKPOINT_SECONDS:
            state = {"weights": trained, "optimizer": optimizer.state_dict()}
            _save(state | {"identity": identity, "step": step + 1}, checkpoint)
            saved = time.monotonic()

    _export(task.model, recipe, out)
    figures: dict[str, Any] = {
        "examples": len(task.train),
        "tokens": tokens,
        "steps": len(schedule),
    }
    if task.validation:
        figures["validation_loss"] = _validate(task, recipe)
        with task.model.disable_adapter():
            figures["base_validation_loss"] = _validate(task, recipe)
    (out / "training.json").write_text(json.dumps(figures, indent=2) + "\n")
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


def _step(
    task: Task[Row], batches: list[list[Row]], optimizer: torch.optim.Optimizer, rate: float
) -> float:
    terms = sum(task.weight(row) for batch in batches for row in batch)
    total = 0.0
    for batch in batches:
        try:
            loss = task.loss(batch) / terms
            torch.autograd.backward(loss)
        except (torch.OutOfMemoryError, MemoryError) as error:
            raise RunError(
                "Training ran out of memory; the checkpoint is kept. "
                "Free some memory, or start anew with a lower batch_tokens in the recipe."
            ) from error
        total += loss.item()
    for group in optimizer.param_groups:
        group["lr"] = rate
        torch.nn.utils.clip_grad_norm_(group["params"], 1.0)
    optimizer.step()
    optimizer.zero_grad()
    return total


def _validate(task: Task[Row], recipe: Recipe) -> float:
    with torch.no_grad():
        batches = _batches(task, task.validation, recipe.batch_tokens)
        total = sum(task.loss(batch).item() for batch in batches)
    return round(total / sum(map(task.weight, task.validation)), 4)


def _save(state: dict[str, Any], path: Path) -> None:
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:  # Given a path, torch would hide a full disk's errno.
        torch.save(state, file)
    partial.replace(path)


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


def _export(model: PeftModel, recipe: Recipe, out: Path) -> None:
    """Write peft's own layout, in half precision and naming the base as the recipe does."""
    config = model.peft_config["default"]
    config.base_model_name_or_path = recipe.base
    config.save_pretrained(str(out))
    weights = get_peft_model_state_dict(model, save_embedding_layers=False)
    halved = {name: tensor.detach().cpu().half().contiguous() for name, tensor in weights.items()}
    save_file(halved, out / "adapter_model.safetensors")
