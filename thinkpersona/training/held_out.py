"""What reinforcement gained, on narrators that it never met.

The reward of training can't say: it is of sampled replies, to another question at each step.
"""

import json
import random
import statistics
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch

from thinkpersona.system import journal
from thinkpersona.training import loop
from thinkpersona.training.recipe import Recipe
from thinkpersona.training.rewards import Question

_AT_ONCE = 8
# The sentences that a question's output speaks, and their reward.
Scoring = Callable[[Question, list[int]], tuple[list[str], float | None]]


def split(asked: Sequence[Question], recipe: Recipe) -> tuple[list[Question], list[Question]]:
    """Those to train on, and those to score: the same under every seed, so that runs pair."""
    names = list(dict.fromkeys(each.narrator for each in asked))
    held = names[: min(recipe.validation_narrators, len(names) - 1)]
    unmet = [each for each in asked if each.narrator in held]
    scored = random.Random(0).sample(unmet, min(len(unmet), recipe.validation_examples))
    return [each for each in asked if each.narrator not in held], scored


def outputs(model: Any, tokenizer: Any, prompts: Sequence[list[int]], most: int) -> list[list[int]]:
    """Greedy, as in a turn. One that wasn't cut short keeps its end token."""
    end, made = tokenizer.eos_token_id, dict[int, list[int]]()
    order = sorted(range(len(prompts)), key=lambda n: len(prompts[n]))
    for at in range(0, len(order), _AT_ONCE):
        batch = order[at : at + _AT_ONCE]
        given = {"input_ids": [prompts[n] for n in batch]}
        padded = tokenizer.pad(given, padding_side="left", return_tensors="pt").to(model.device)
        with torch.no_grad(), loop.memory_advice():
            whole = model.eval().generate(
                **padded,
                max_new_tokens=most,
                do_sample=False,
                use_cache=True,
                eos_token_id=end,
                pad_token_id=tokenizer.pad_token_id,
            )
        for n, ids in zip(batch, whole[:, padded["input_ids"].size(1) :].tolist(), strict=True):
            made[n] = ids[: ids.index(end) + 1] if end in ids else ids
    return [made[n] for n in range(len(prompts))]


def write(
    asked: Sequence[Question], made: dict[str, list[list[int]]], scoring: Scoring, out: Path
) -> dict[str, float]:
    """`made` has the outputs from `before` and `after`. Returns the mean reward of each."""
    rows: list[dict[str, Any]] = []
    for n, each in enumerate(asked):
        rows.append({"item": journal.key(each.narrator, each.text, each.answer)})
        rows[-1] |= {"narrator": each.narrator, "question": each.text}
        for when, given in made.items():
            said, reward = scoring(each, given[n])
            rows[-1][when] = {"reply": " ".join(said), "reward": reward or 0.0}
    lines = "".join(f"{json.dumps(row, ensure_ascii=False)}\n" for row in rows)
    (out / "held-out.jsonl").write_text(lines, encoding="utf-8")
    return {
        f"held_out_reward_{when}": round(statistics.fmean(row[when]["reward"] for row in rows), 4)
        for when in made
    }
