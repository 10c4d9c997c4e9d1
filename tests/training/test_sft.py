import json
import os
import random
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file

from tests import tiny
from tests.scripted import INTERVIEW
from thinkpersona import ChatGGUF, InputError, RunError
from thinkpersona.gguf import chat
from thinkpersona.gguf.convert import convert
from thinkpersona.gguf.template import COMPACT
from thinkpersona.library import models
from thinkpersona.training import data, examples, labelled, loop, reader, recipe, sft

CHATS = [("Who?", "Nora Quill"), ("Where?", "Gull Harbor"), ("What did she sail?", "the ferry")]


def quiet(message):
    pass


def span(words):
    return [[INTERVIEW.index(words), INTERVIEW.index(words) + len(words)]]


@pytest.fixture
def chats(write):
    rows = [[{"role": "user", "content": q}, {"role": "assistant", "content": a}] for q, a in CHATS]
    return write("".join(json.dumps({"messages": row}) + "\n" for row in rows), "chats.jsonl")


@pytest.fixture
def interviews(write):
    home = {"spans": span("I grew up in Cork."), "kind": "attribute", "head": "I"}
    facts = [home | {"relation": "grew up in", "tail": tail} for tail in ("Cork", "Cork, Ireland")]
    row = {"tool": "recall", "argument": "grew up", "reasoning": "I said Cork."}
    qra = [
        row | {"question": "Where did you grow up?", "spans": home["spans"]},
        row | {"question": "What was your first car?", "verdict": "unknown"},
    ]
    qra = [{"verdict": "stated", "answer": "I grew up in Cork."} | row for row in qra]
    write(INTERVIEW, "data/rosa.txt")
    labels = {"name": "Rosa Vale", "facts": facts, "qra": qra}
    return write(json.dumps(labels), "data/rosa.json").parent


def test_training_then_converting_gives_a_gguf_that_has_learned(chats, settings, tmp_path):
    sft.train(chats, settings.model_copy(update={"steps": 120}), tmp_path / "out", quiet)
    convert(str(tmp_path / "out"), tmp_path / "tuned.gguf")
    model = ChatGGUF(model=tmp_path / "tuned.gguf", max_tokens=20)
    assert [(q, model.invoke(q).text) for q, _ in CHATS] == CHATS
    assert chat.style(model) is None


def test_a_killed_run_resumes_to_the_same_weights(chats, settings, tmp_path, monkeypatch):
    def kill(message):
        if message.startswith("step 4"):
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", -1)
    sft.train(chats, settings, tmp_path / "whole", quiet)
    with pytest.raises(KeyboardInterrupt):
        sft.train(chats, settings, tmp_path / "broken", kill)
    messages = []
    sft.train(chats, settings, tmp_path / "broken", messages.append)
    assert messages[0].endswith("3 done")
    whole, broken = (
        load_file(tmp_path / n / "adapter_model.safetensors") for n in ("whole", "broken")
    )
    assert all(torch.equal(whole[name], broken[name]) for name in whole)
    with pytest.raises(InputError, match="another --out"):
        sft.train(chats, settings.model_copy(update={"seed": 1}), tmp_path / "broken", quiet)


def test_running_out_of_memory_gives_advice_and_keeps_the_run(
    chats, settings, tmp_path, monkeypatch
):
    real, calls = sft._loss, []

    def hungry(model, batch):
        calls.append(batch)
        return real(model, batch) if len(calls) < 3 else torch.empty(2**50)

    with monkeypatch.context() as patch, pytest.raises(RunError, match="checkpointing = true"):
        patch.setattr(sft, "_loss", hungry)
        sft.train(chats, settings, tmp_path / "out", quiet)
    messages = []
    advised = settings.model_copy(update={"checkpointing": True})
    sft.train(chats, advised, tmp_path / "out", messages.append)
    assert messages[0].endswith("2 done")


def test_two_processes_reach_the_weights_of_one(chats, settings, tmp_path, write):
    given = {"base": settings.base, "rank": 8, "alpha": 16, "learning_rate": 0.002}
    given |= {"batch_tokens": 30, "accumulate": 3, "steps": 3}
    file = write(
        "".join(f"{key} = {json.dumps(value)}\n" for key, value in given.items()), "r.toml"
    )
    sft.train(chats, recipe.load(file), tmp_path / "one", quiet)
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--standalone"]
    train = [
        "-m",
        "thinkpersona",
        "train",
        "sft",
        chats,
        "--recipe",
        file,
        "--out",
        tmp_path / "two",
    ]
    loopback = os.environ | {"CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"}
    done = subprocess.run(
        [*launch, "--local-addr=127.0.0.1", *train], capture_output=True, text=True, env=loopback
    )
    assert json.loads(done.stdout or "{}").get("steps") == 3, done.stderr
    one, two = (load_file(tmp_path / n / "adapter_model.safetensors") for n in ("one", "two"))
    assert all(torch.allclose(one[name], two[name], atol=2e-4) for name in one)


def test_bf16_with_rehearsal_and_then_going_on_from_the_adapter(chats, settings, tmp_path):
    half = {"bf16": True, "checkpointing": True, "rehearse": 2, "steps": 2}
    assert (
        sft.train(chats, settings.model_copy(update=half), tmp_path / "a", quiet)["examples"] == 5
    )
    further = {"base": str(tmp_path / "a"), "steps": 1, "learning_rate": 1e-9}
    sft.train(chats, settings.model_copy(update=further), tmp_path / "b", quiet)
    first, second = (load_file(tmp_path / n / "adapter_model.safetensors") for n in "ab")
    assert all(
        first[name].any() and torch.allclose(first[name], second[name], atol=1e-5) for name in first
    )
    config = json.loads((tmp_path / "b/adapter_config.json").read_text())
    assert config["base_model_name_or_path"] == settings.base


def test_every_turn_of_the_assistant_is_learned_with_its_tool_calls(settings, write):
    call = {"id": "1", "type": "function", "function": {"name": "recall", "arguments": "{}"}}
    messages = [
        {"role": "user", "content": "Where?"},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "Cork"},
        {"role": "assistant", "content": "In Cork."},
    ]
    first, second = data.load(write(json.dumps({"messages": messages}), "c.jsonl"), settings).train
    assert '"name": "recall"' in first.reply
    assert (second.reply, second.messages[-1].role) == ("In Cork.", "user")


@pytest.mark.parametrize(
    ("family", "more"), [("llama", {}), ("gemma2", {"final_logit_softcapping": 1.0})]
)
def test_the_loss_is_transformers_own_on_the_reply_alone(tmp_path, family, more):
    model = tiny.decoder(tmp_path, family, **more)
    rows = [sft.Tokens([5, 6, 7], [8, 1]), sft.Tokens([9], [10, 1])]
    expected = sum(
        2 * model(torch.tensor([p + r]), labels=torch.tensor([[-100] * len(p) + r])).loss
        for p, r in rows
    )
    assert sft._loss(model, rows).item() == pytest.approx(expected.item(), rel=1e-4)


def test_examples_teach_nothing_that_the_prompt_lacks(interviews):
    (interview,) = labelled.load(interviews)
    replies = [example.reply for example in examples.from_interview(interview, random.Random(0))]
    assert "1|attribute|I|grew up in|Cork" in replies
    assert "I said Cork.\nI grew up in Cork." in replies
    assert not any("Ireland" in reply for reply in replies)


def test_a_tune_on_labelled_interviews_is_recognised_as_ours(interviews, settings, tmp_path):
    sft.train(interviews, settings.model_copy(update={"steps": 1}), tmp_path / "out", quiet)
    convert(str(tmp_path / "out"), tmp_path / "ours.gguf")
    assert chat.style(ChatGGUF(model=tmp_path / "ours.gguf")) == COMPACT


def test_bad_and_over_long_rows_are_named_by_line(chats, settings, tmp_path):
    with pytest.raises(InputError, match=r"line 1\b.*lose its answer"):
        sft.train(chats, settings.model_copy(update={"max_tokens": 5}), tmp_path / "out", quiet)
    chats.write_text(chats.read_text() + '{"messages": "hello"}\n')
    with pytest.raises(InputError, match="line 4"):
        sft.train(chats, settings, tmp_path / "out", quiet)


def test_the_shipped_adapters_are_small_and_documented():
    assert sum(file.stat().st_size for file in models.ADAPTERS.rglob("*")) <= 40_000_000
    assert all(recipe.load(file.stem).base for file in recipe.FOLDER.iterdir())
    for folder in models.ADAPTERS.iterdir():
        base = recipe.load(folder.name).base
        config = json.loads((folder / "adapter_config.json").read_text())
        assert config["base_model_name_or_path"] == base
        assert base in (folder / "README.md").read_text()


@pytest.mark.models
def test_the_reader_takes_real_steps(interviews, tmp_path):
    settings = recipe.load("reader", steps=2)
    figures = reader.train(interviews, settings, tmp_path / "out", quiet)
    weights = load_file(tmp_path / "out/adapter_model.safetensors")
    assert figures["steps"] == 2
    assert weights["base_model.model.qa_outputs.weight"][2].any()
