import json
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import pytest
import torch
from safetensors.torch import load_file
from trl import GRPOTrainer

from tests import scripted
from thinkpersona import Citation, InputError
from thinkpersona.agent.weigh.finding import Finding
from thinkpersona.evals import comparison
from thinkpersona.training import held_out, policy, rapo, rewards
from thinkpersona.training.recipe import Rapo
from thinkpersona.training.rows import Row

SAID = Citation(source="", start=0, end=18, quote="I grew up in Cork.", speaker="Rosa")
ASKED = rewards.Question(
    narrator="Rosa",
    text="Where did you grow up?",
    finding=Finding(verdict="stated", evidence=(SAID,)),
    answer="I grew up in Cork.",
)
SMALL = Rapo(group=4, reply_tokens=6, kl=0)
WITH, WITHOUT = [5, 6, 7, 8, 9, 10], [9, 10]


def step(settings, tmp_path, *, bare=WITHOUT, earned=(0.0, 1.0, 0.2, 0.9), **changes):
    """A trainer, and one batch as trl hands it to the loss."""
    recipe = settings.model_copy(update={"rapo": SMALL.model_copy(update=changes)})
    base = policy.base(recipe)
    trainer = rapo.Trainer(
        prompts=[(WITH, bare)],
        rapo=recipe.rapo,
        model=base.adapted(recipe),
        processing_class=base.tokenizer,
        reward_funcs=lambda **_: list(earned),
        args=rapo.arguments(recipe, tmp_path),
    )
    trainer.model.train()
    trainer.current_gradient_accumulation_steps = 1
    return trainer, trainer._prepare_inputs([{"prompt": "0"}] * 4)


def token_gradients(trainer, loss_of):
    """The loss, and its gradient by each token's log-probability."""
    real, seen = trainer._get_per_token_logps_and_entropies, []

    def watched(*arguments, **named):
        seen.append(real(*arguments, **named))
        return seen[-1]

    trainer._get_per_token_logps_and_entropies = watched
    loss = loss_of()
    del trainer._get_per_token_logps_and_entropies
    return loss.item(), torch.autograd.grad(loss, seen[0][0])[0]


def both(trainer, batch):
    ours = token_gradients(trainer, lambda: trainer.compute_loss(trainer.model, batch))
    trl = token_gradients(trainer, lambda: GRPOTrainer.compute_loss(trainer, trainer.model, batch))
    return ours, trl


@pytest.mark.parametrize("case", [{"amplify": 0, "attenuate": 0}, {"bare": WITH}])
def test_no_weighting_or_an_empty_profile_is_grpo_exactly(settings, tmp_path, case):
    ours, trl = both(*step(settings, tmp_path, kl=0.04, **case))
    assert ours[0] == trl[0]
    assert trl[1].any() and torch.equal(ours[1], trl[1])


def test_each_tokens_gradient_is_w_times_grpos(settings, tmp_path):
    trainer, batch = step(settings, tmp_path)
    (_, ours), (_, trl) = both(trainer, batch)
    for n, reply in enumerate(batch["completion_ids"].tolist()):
        with torch.no_grad():
            scores = [
                (
                    trainer.model(torch.tensor([p + reply])).logits[0, len(p) - 1 : -1] / 0.8
                ).log_softmax(-1)[range(len(reply)), reply]
                for p in (WITH, WITHOUT)
            ]
        specific = ((scores[0] - scores[1]) / 2).clamp(0, 1)
        expected = 1 + specific * (0.5 if batch["advantages"][n] > 0 else -0.5)
        assert torch.allclose(ours[n], expected * trl[n], atol=1e-5)
    assert not torch.allclose(ours, trl)


def test_weights_stay_within_their_bounds():
    information = torch.tensor([[-9.0, 0, 1, 2, 99]] * 2)
    found = rapo.weights(information, torch.tensor([0.3, -0.3]), Rapo())
    assert found.tolist() == [[1, 1, 1.25, 1.5, 1.5], [1, 1, 0.75, 0.5, 0.5]]


def test_equal_rewards_give_no_gradient(settings, tmp_path):
    (_, ours), _ = both(*step(settings, tmp_path, earned=[0.5] * 4))
    assert not ours.any()


def test_only_the_reply_is_rewarded_and_a_malformed_one_earns_nothing():
    seen, logged = [], {}

    def reward(asked, said):
        seen.append(said)
        return 1.0

    outputs = ["Perception: a\nEmpathy: b\nLogic: c\nReply: In Cork.", "In Cork.", ""]
    tokenizer = SimpleNamespace(eos_token_id=9, decode=lambda ids, **_: outputs[ids[0]])
    form = rewards.Form(compact=True, reflects=True)
    score = rapo._scorer([ASKED], partial(rapo._scored, form, reward, tokenizer))
    assert score(["0"] * 3, [[n, 9] for n in range(3)], logged.__setitem__) == [1, 0, 0]
    assert (seen, logged["malformed"]) == ([["In Cork."]], 2 / 3)


@pytest.mark.parametrize("converses", [False, True])
def test_steps_of_thought_that_nobody_asked_for_are_malformed(converses):
    form = rewards.Form(compact=True, reflects=False, converses=converses)
    output = "Perception: They ask.\nEmpathy: I grew up in Cork.\nLogic: I will say so."
    assert form.reply(ASKED, output, cut=False) == []


def test_the_reward_prefers_the_whole_truth_and_no_more():
    earned = partial(rewards.specific, scripted.entails, rewards.Rarity([ASKED]), ASKED)
    true, invented = "I grew up in Cork.", "My father was a pilot in Leeds."
    assert [earned(said) for said in ([true], [true, invented], [invented])] == [1, 0.5, 0]
    assert earned([true, true]) == 0.5


def test_a_true_reply_that_anyone_could_give_earns_nothing():
    def asked(narrator, answer):
        said = replace(SAID, quote=answer, speaker=narrator)
        found = Finding(verdict="stated", evidence=(said,))
        return replace(ASKED, narrator=narrator, finding=found, answer=answer)

    rosa = asked("Rosa", "I grew up in a town. I grew up in Cork.")
    rarity = rewards.Rarity([rosa, asked("Ida", "I lived in a town.")])
    earned = partial(rewards.specific, scripted.entails, rarity, rosa)
    assert [earned([f"I grew up in {place}."]) for place in ("Cork", "a town")] == [1, 0]


def test_the_shipped_voice_is_reinforced_on_the_prompt_that_a_turn_gives_it():
    form = rewards.Form(compact=True, reflects=False, converses=True)
    assert form.prompt(ASKED)[0].content == "tell as Rosa"
    assert form.reply(ASKED, "In Cork.", cut=False) == ["In Cork."]


def test_a_judge_that_likes_everything_gives_no_reward():
    with pytest.raises(InputError, match="can't tell good replies"):
        rewards.check_judge(scripted.OtherModel(pieces=["5"]))


@pytest.mark.parametrize(("ruling", "earned"), [("4", 0.75), ("Hard to say.", None), ("9", None)])
def test_a_judges_reward(ruling, earned):
    assert rewards.judged(scripted.OtherModel(pieces=[ruling]), ASKED, ["In Cork."]) == earned


def test_a_killed_run_resumes_to_the_same_weights(settings, tmp_path, write, monkeypatch):
    def kill(message):
        if message.startswith("step 3"):
            raise KeyboardInterrupt

    told = {"person": "rosa", "narrator": "Rosa", "tool_calls": [], "evidence": [SAID]}
    rows = (
        Row(**told, question=q, verdict="stated", answer="Cork.")
        for q in ("Where?", "How?", "Who?")
    )
    data = write("\n".join(row.model_dump_json() for row in rows), "qra.jsonl")
    recipe = settings.model_copy(update={"rapo": SMALL.model_copy(update={"kl": 0.04}), "steps": 4})
    monkeypatch.setattr(rapo, "_SAVE_STEPS", 2)
    monkeypatch.setattr(rewards, "specific", lambda *given: len(given[-1][0]) / 50)
    monkeypatch.setattr(rewards.Form, "reply", lambda self, asked, output, cut: [output])
    rapo.train(data, recipe, tmp_path / "whole", lambda _: None)
    with pytest.raises(KeyboardInterrupt):
        rapo.train(data, recipe, tmp_path / "broken", kill)
    messages = []
    rapo.train(data, recipe, tmp_path / "broken", messages.append)
    assert [message[:6] for message in messages] == ["step 3", "step 4"]
    whole, broken = (
        load_file(tmp_path / n / "adapter_model.safetensors") for n in ("whole", "broken")
    )
    assert all(whole[name].any() and torch.equal(whole[name], broken[name]) for name in whole)
    log = [json.loads(line) for line in (tmp_path / "broken/log.jsonl").read_text().splitlines()]
    assert [(e["step"], "kl" in e, bool(e["weighted_most"])) for e in log] == [
        (n, True, True) for n in (1, 2, 3, 4)
    ]
    with pytest.raises(InputError, match="another --out"):
        rapo.train(data, recipe.model_copy(update={"seed": 1}), tmp_path / "broken", kill)


def test_whole_narrators_are_held_out_but_never_the_last(settings):
    asked = [replace(ASKED, narrator=name, text=f"{n}?") for name in "ABC" for n in range(4)]

    def split(**changes):
        return held_out.split(asked, settings.model_copy(update=changes))

    assert split() == (asked, [])
    trained, scored = split(validation_narrators=9, validation_examples=5)
    assert (trained, len(scored), {q.narrator for q in scored}) == (asked[8:], 5, {"A", "B"})
    assert split(validation_narrators=9, validation_examples=5, seed=1)[1] == scored


def test_held_out_replies_are_each_prompts_own_however_they_are_batched(settings):
    base = policy.base(settings)
    answer = partial(held_out.outputs, base.adapted(settings), base.tokenizer, most=5)
    prompts = [list(range(5 + n, 20)) for n in range(10)]
    assert answer(prompts) == [answer([prompt])[0] for prompt in prompts]


def test_a_run_scores_held_out_narrators_before_and_after(settings, tmp_path, write, monkeypatch):
    told = {"tool_calls": [], "evidence": [SAID], "verdict": "stated", "answer": "Cork."}
    rows = (
        Row(**told, person=name, narrator=name, question=q)
        for name in ("Ida", "Rosa")
        for q in ("Where?", "How?")
    )
    data = write("\n".join(row.model_dump_json() for row in rows), "qra.jsonl")
    changes = {"rapo": SMALL, "steps": 3, "validation_narrators": 1}
    recipe, met = settings.model_copy(update=changes), []

    def reward(entails, rarity, asked, said):
        met.append(asked.narrator)
        return len(said[0]) / 50

    monkeypatch.setattr(rewards, "specific", reward)
    monkeypatch.setattr(rewards.Form, "reply", lambda self, asked, output, cut: [output])
    figures = rapo.train(data, recipe, out := tmp_path / "rapo", lambda _: None)
    assert met == ["Rosa"] * 12 + ["Ida"] * 4
    assert json.loads((out / "training.json").read_text()) == figures

    held = [json.loads(line) for line in (out / "held-out.jsonl").read_text().splitlines()]
    asked = held_out.split(rewards.questions(data), recipe)[1]
    for when, start in (
        ("before", recipe),
        ("after", recipe.model_copy(update={"base": str(out)})),
    ):
        base, form = policy.base(start), rewards.Form(compact=False, reflects=False)
        prompts = [base.renderer.prompt(form.prompt(q)) for q in asked]
        made = held_out.outputs(base.adapted(start), base.tokenizer, prompts, 6)
        said = base.tokenizer.batch_decode(made, skip_special_tokens=True)
        assert [row[when]["reply"] for row in held] == said
        assert figures[f"held_out_reward_{when}"] == pytest.approx(len("".join(said)) / 100)
    assert any(row["before"] != row["after"] for row in held)

    # A run that has ended is only scored again.
    assert rapo.train(data, recipe, out, lambda _: None) == figures


def test_the_report_pairs_held_out_questions(tmp_path, write):
    for name, earned in (("grpo", {"a": 0.5, "b": 0.7}), ("rapo", {"b": 0.9, "c": 0.3})):
        write('{"step": 1, "reward": 0.1}', f"{name}/log.jsonl")
        rows = (
            {"item": item, "before": {"reward": 0.2}, "after": {"reward": reward}}
            for item, reward in earned.items()
        )
        write("\n".join(map(json.dumps, rows)), f"{name}/held-out.jsonl")
    comparison.write([tmp_path / "grpo", tmp_path / "rapo"], page := tmp_path / "report.html")
    html = page.read_text()
    assert "less grpo" in html and "<td>+0.200</td>" in html
    assert "+0.400 <small>0.100 to 0.700" in html
