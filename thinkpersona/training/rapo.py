"""RAPO (arXiv 2606.27025) on trl's GRPO trainer.

Published: a token's gradient is weighted by its mutual information with the profile, up under a
positive advantage and down under a negative one. No formula was available, so this one is ours:

    m = log p_old(y | profile, x) - log p_old(y | x)      s = clip(m / nats, 0, 1)
    w = 1 + amplify * s  where the advantage is positive, else  1 - attenuate * s

GRPO's clipped objective then takes w * A as the token's advantage. All else is trl's.
"""

import json
import shutil
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from transformers import PrinterCallback, TrainerCallback
from trl import GRPOConfig, GRPOTrainer

from thinkpersona.errors import InputError
from thinkpersona.gguf.template import CONVERSING, OURS
from thinkpersona.library import models
from thinkpersona.training import held_out, loop, policy, rewards
from thinkpersona.training.recipe import Rapo, Recipe
from thinkpersona.training.rewards import Form, Question, Reward

_SAVE_STEPS = 5
_TOP_TOKENS = 8
_LOGGED = ("reward", "kl", "loss", "entropy", "malformed", "unjudged", "weighted_most")


def weights(information: torch.Tensor, advantages: torch.Tensor, rapo: Rapo) -> torch.Tensor:
    """(batch, tokens), from m of that shape and advantages of shape (batch,)."""
    specific = (information / rapo.nats).clamp(0, 1)
    gains = advantages[:, None] > 0
    return torch.where(gains, 1 + rapo.amplify * specific, 1 - rapo.attenuate * specific)


class Trainer(GRPOTrainer):  # type: ignore[misc]
    """A row's prompt is its number in `prompts`, which our own renderer has tokenized."""

    def __init__(
        self, *, prompts: Sequence[tuple[list[int], list[int]]], rapo: Rapo, **settings: Any
    ) -> None:
        """Each of `prompts` is a pair: with the profile, and without it."""
        rows = Dataset.from_dict({"prompt": [str(n) for n in range(len(prompts))]})
        super().__init__(train_dataset=rows, **settings)
        self.prompts, self.rapo = prompts, rapo
        self.shifts: Counter[str] = Counter()

    def _send_telemetry(self) -> None:
        """trl would report each run to its makers."""

    def _tokenize_prompts(self, prompts: list[str]) -> tuple[list[list[int]], None, dict[str, Any]]:
        return [self.prompts[int(number)][0] for number in prompts], None, {}

    def _generate_and_score_completions(self, inputs: list[dict[str, Any]]) -> dict[str, Any]:
        batch: dict[str, Any] = super()._generate_and_score_completions(inputs)
        if (self.rapo.amplify or self.rapo.attenuate) and batch["advantages"].any():
            pairs = [self.prompts[int(row["prompt"])] for row in inputs]
            told, bare = (self._log_probs(side, batch) for side in zip(*pairs, strict=True))
            batch["information"] = told - bare
        return batch

    def _log_probs(self, prompts: Sequence[list[int]], batch: dict[str, Any]) -> torch.Tensor:
        replies, given = batch["completion_ids"], {"input_ids": list(prompts)}
        padded = self.processing_class.pad(given, padding_side="left", return_tensors="pt")
        ids = torch.cat([padded["input_ids"].to(replies.device), replies], dim=1)
        mask = torch.cat([padded["attention_mask"].to(replies.device), batch["completion_mask"]], 1)
        with torch.no_grad():
            scored = self._get_per_token_logps_and_entropies(self.model, ids, mask, replies.size(1))
        return torch.as_tensor(scored[0])

    def compute_loss(self, model: Any, inputs: dict[str, Any], *more: Any, **named: Any) -> Any:
        if "information" in inputs:
            # Only now: trl has trimmed the padding since the replies were generated.
            replies, advantages = inputs["completion_ids"], inputs["advantages"]
            each = weights(inputs["information"][:, : replies.size(1)], advantages, self.rapo)
            shifts = (each - 1).abs() * inputs["completion_mask"] * (advantages[:, None] != 0)
            for token, shift in zip(
                replies.flatten().tolist(), shifts.flatten().tolist(), strict=True
            ):
                self.shifts[self.processing_class.decode(token).strip()] += shift
            inputs = inputs | {"advantages": each * advantages[:, None]}
        return super().compute_loss(model, inputs, *more, **named)


def train(
    path: Path, recipe: Recipe, out: Path, report: loop.Report, *, judge: str | None = None
) -> dict[str, Any]:
    found, base = rewards.questions(path), policy.base(recipe)
    asked, unmet = held_out.split(found, recipe)
    form = Form(
        compact=base.style in OURS,
        reflects=recipe.reasoning == "psy-cot",
        converses=base.style == CONVERSING,
    )
    if form.reflects and not form.compact:
        raise InputError(
            "RAPO with Psy-CoT needs a base that knows its form. "
            "Run train sft --reasoning psy-cot first, and give its folder as --base."
        )
    prompts = [
        (
            base.renderer.prompt(form.prompt(q)),
            base.renderer.prompt(form.prompt(q.without_profile())),
        )
        for q in asked
    ]
    for question, (prompt, _) in zip(asked, prompts, strict=True):
        if len(prompt) > recipe.max_tokens:
            raise InputError(
                f'The prompt for "{question.text}" has {len(prompt)} tokens. '
                f"Shorten its evidence, or raise max_tokens ({recipe.max_tokens}) in the recipe."
            )
    checkpoint = _checkpoint(out, loop.identity(recipe, (prompts, judge or "specific")))
    local = models.local()
    reward: Reward = partial(rewards.specific, local.entails, rewards.Rarity(found))
    if judge:
        rewards.check_judge(chosen := local.choose(judge))
        reward = partial(rewards.judged, chosen)
    model = base.adapted(recipe)
    start = {name: p.detach().clone() for name, p in model.named_parameters() if p.requires_grad}
    scoring = partial(_scored, form, reward, base.tokenizer)
    trainer = Trainer(
        # trl's sampler drops a batch that it can't fill.
        prompts=prompts
        * (recipe.rapo.questions * loop.processes().num_processes // len(asked) + 1),
        rapo=recipe.rapo,
        model=model,
        processing_class=base.tokenizer,
        reward_funcs=_scorer(asked, scoring),
        args=arguments(recipe, out),
    )
    trainer.remove_callback(PrinterCallback)
    trainer.add_callback(_Log(trainer, out / "log.jsonl", report))
    with loop.memory_advice(), suppress(_EndedError):
        trainer.train(resume_from_checkpoint=checkpoint)
    earned = [entry["reward"] for entry in trainer.state.log_history if "reward" in entry]
    quarter = max(len(earned) // 4, 1)
    figures = {
        "method": "rapo" if recipe.rapo.amplify or recipe.rapo.attenuate else "grpo",
        "reward": "judge" if judge else "specific",
        "questions": len(asked),
        "steps": trainer.state.global_step,
        "first_quarter_reward": round(sum(earned[:quarter]) / quarter, 4),
        "last_quarter_reward": round(sum(earned[-quarter:]) / quarter, 4),
    }
    loop.export(model, base.style, figures, out)
    if unmet and loop.processes().is_main_process:
        report(f"Scoring {len(unmet)} held-out questions, after training and before it")
        shown = [base.renderer.prompt(form.prompt(question)) for question in unmet]
        answer = partial(held_out.outputs, model, base.tokenizer, shown, recipe.rapo.reply_tokens)
        after = answer()
        model.load_state_dict(start, strict=False)
        figures |= held_out.write(unmet, {"before": answer(), "after": after}, scoring, out)
        loop.record(figures, out)
    return figures


def arguments(recipe: Recipe, out: Path) -> Any:
    return GRPOConfig(
        output_dir=str(out),
        seed=recipe.seed,
        learning_rate=recipe.learning_rate,
        max_steps=recipe.steps or -1,
        num_train_epochs=recipe.epochs,
        num_generations=recipe.rapo.group,
        per_device_train_batch_size=recipe.rapo.group,
        gradient_accumulation_steps=recipe.rapo.questions,
        max_completion_length=recipe.rapo.reply_tokens,
        temperature=recipe.rapo.temperature,
        beta=recipe.rapo.kl,
        loss_type="grpo",
        use_cpu=not torch.cuda.is_available(),
        bf16=loop.on_gpu_unless(recipe.bf16),
        gradient_checkpointing=loop.on_gpu_unless(recipe.checkpointing),
        logging_steps=1,
        save_steps=_SAVE_STEPS,
        save_total_limit=2,
        report_to="none",
        disable_tqdm=True,
    )


def _scored(
    form: Form, reward: Reward, tokenizer: Any, question: Question, ids: list[int]
) -> tuple[list[str], float | None]:
    output = tokenizer.decode(ids, skip_special_tokens=True)
    said = form.reply(question, output, cut=ids[-1] != tokenizer.eos_token_id)
    return said, reward(question, said) if said else 0.0


def _scorer(asked: Sequence[Question], scoring: held_out.Scoring) -> Any:
    def score(
        prompts: list[str], completion_ids: list[list[int]], log_metric: Any, **_: Any
    ) -> list[float]:
        questions = (asked[int(number) % len(asked)] for number in prompts)
        said, scores = zip(*map(scoring, questions, completion_ids), strict=True)
        log_metric("malformed", said.count([]) / len(scores))
        log_metric("unjudged", scores.count(None) / len(scores))
        return [score or 0.0 for score in scores]

    return score


def _checkpoint(out: Path, identity: str) -> str | None:
    """The last whole one. The trainer writes its state last, so a kill leaves one without."""
    out.mkdir(parents=True, exist_ok=True)
    file, saved = out / "run.id", list(out.glob("checkpoint*"))
    if saved and (not file.exists() or file.read_text() != identity):
        raise InputError(f"{out} holds a run with other data or settings. Choose another --out.")
    file.write_text(identity)
    whole = []
    for folder in saved:
        try:
            whole.append(
                (json.loads((folder / "trainer_state.json").read_text())["global_step"], folder)
            )
        except (OSError, ValueError):
            shutil.rmtree(folder, ignore_errors=True)
    return str(max(whole)[1]) if whole else None


class _EndedError(Exception):
    """Resumed after its last step, transformers' trainer would take one more."""


class _Log(TrainerCallback):  # type: ignore[misc]
    def __init__(self, trainer: Trainer, path: Path, report: loop.Report) -> None:
        self._trainer, self._path, self._report = trainer, path, report

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if state.global_step >= state.max_steps:
            raise _EndedError

    def on_log(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        last, shifts = state.log_history[-1], self._trainer.shifts
        if "reward" not in last or not state.is_world_process_zero:
            return
        last["weighted_most"] = [word for word, _ in (+shifts).most_common(_TOP_TOKENS)]
        shifts.clear()
        steps = (entry for entry in state.log_history if "reward" in entry)
        lines = ({key: e[key] for key in ("step", *_LOGGED) if key in e} for e in steps)
        self._path.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
        self._report(
            f"step {state.global_step}/{state.max_steps} reward {last['reward']:.3f} "
            f"kl {last.get('kl', 0):.4f} malformed {last['malformed']:.0%} "
            f"unjudged {last['unjudged']:.0%} {' '.join(last['weighted_most'])}".strip()
        )
