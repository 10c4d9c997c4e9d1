"""graph -> qra -> train sft -> convert -> ask, on the 135M base; then the other trainers."""

import contextlib
import io
import json

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from tests.scripted import INTERVIEW
from thinkpersona import ChatGGUF
from thinkpersona.agent import prompts
from thinkpersona.app.cli import main
from thinkpersona.gguf import chat
from thinkpersona.gguf.generation import Generation, log_softmax
from thinkpersona.gguf.template import COMPACT, INTERVIEWER
from thinkpersona.training import policy, recipe

pytestmark = pytest.mark.models

BASE = "HuggingFaceTB/SmolLM2-135M-Instruct"
SMALL = f"""base = "{BASE}"
rank = 8
alpha = 16
top_layers = 8
learning_rate = 2e-3
batch_tokens = 200
[rapo]
group = 3
reply_tokens = 20
"""


def command(*arguments):
    with contextlib.redirect_stdout(out := io.StringIO()), pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    assert stop.value.code == 0
    return out.getvalue()


def train(at, method, data, steps):
    given = ("--recipe", at / "small.toml", "--steps", steps, "--out", at / method)
    assert json.loads(command("train", method, data, *given))["steps"] == steps
    return load_file(at / method / "adapter_model.safetensors")


@pytest.fixture(scope="module")
def at(tmp_path_factory):
    at = tmp_path_factory.mktemp("pipeline")
    (at / "rosa.txt").write_text(INTERVIEW)
    (at / "small.toml").write_text(SMALL)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("THINKPERSONA_HOME", str(at))
        command("build", "rosa", at / "rosa.txt")
        command("qra", "rosa", "--turns", 4, "--out", at / "qra.jsonl")
    train(at, "sft", at / "qra.jsonl", 4)
    command("convert", at / "sft", "--out", at / "tuned.gguf")
    return at


def test_the_tune_is_recognised_and_answers(at, monkeypatch):
    monkeypatch.setenv("THINKPERSONA_HOME", str(at))
    assert chat.style(ChatGGUF(model=at / "tuned.gguf")) == COMPACT
    asked = ("ask", "rosa", "Where did you grow up?", "--json")
    reply = json.loads(command(*asked, "--model", at / "tuned.gguf"))
    assert (reply["verdict"], "Cork" in reply["text"]) == ("stated", True)

    command(*asked, "--reasoning", "psy-cot", "--decoding", "pdd", "--trace", at / "trace.jsonl")
    trace = json.loads((at / "trace.jsonl").read_text())
    assert "visitor" in trace["psy_cot"]["perception"] and trace["importance"]
    assert "Cork" in trace["messages"][-1]["content"]


def scores(model, prompt, reply):
    with torch.no_grad():
        logits = model(torch.tensor([prompt + reply[:-1]]), logits_to_keep=len(reply)).logits
    return log_softmax(logits[0].numpy())


def test_twenty_questions_score_alike_before_and_after_conversion(at):
    tuned = recipe.load(at / "small.toml", base=str(at / "sft"))
    base, (engine, renderer) = policy.base(tuned), ChatGGUF(model=at / "tuned.gguf").loaded
    assert (renderer.template, renderer.eos) == (base.renderer.template, base.renderer.eos)
    model, gaps, learnt, behind = base.adapted(tuned), [], [], []
    for word in ("mill", "boss", "school", "father", "town"):
        for start in ("Where was", "Who knew", "Tell me about", "Did you like"):
            example = prompts.plan(f"{start} your {word}?", None), f"recall: {word}"
            prompt, reply = renderer.example(*example)
            assert (prompt, reply) == base.renderer.example(*example)
            assert engine._ends(reply[-1])
            job = Generation(prompt=prompt, max_tokens=len(reply), forced=reply, keep_logits=True)
            after = log_softmax(np.array(engine.complete(job).logits))
            before = scores(model, prompt, reply)
            with model.disable_adapter():
                untuned = scores(model, prompt, reply)
            learnt += list(np.abs(before - untuned)[range(len(reply)), reply])
            gaps += list(np.abs(before - after)[range(len(reply)), reply])
            behind += list(before.max(1) - before[range(len(reply)), after.argmax(1)])
    # Q8_0 moves the scores of so small a model, but far less than a lost adapter would.
    assert np.mean(gaps) < np.mean(learnt) / 2
    # Near ties may flip, so the GGUF's choice need only be about as likely as the original's.
    assert np.mean(behind) < 0.1


def test_the_interviewer_takes_real_steps(at):
    assert all(tensor.any() for tensor in train(at, "interviewer", at / "rosa.txt", 2).values())
    assert (at / "interviewer/thinkpersona.style").read_text().strip() == INTERVIEWER


def test_rapo_takes_real_steps(at):
    assert all(tensor.any() for tensor in train(at, "rapo", at / "qra.jsonl", 3).values())
    assert len((at / "rapo/log.jsonl").read_text().splitlines()) == 3
