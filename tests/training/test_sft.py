import json
import random

import pytest
import torch
from safetensors.torch import load_file

from tests import tiny
from tests.scripted import INTERVIEW
from thinkpersona import ChatGGUF, InputError, models
from thinkpersona.gguf import chat
from thinkpersona.gguf.convert import convert
from thinkpersona.gguf.template import COMPACT
from thinkpersona.training import examples, labelled, loop, reader, recipe, sft
from thinkpersona.training.recipe import Recipe

CHATS = [("Who?", "Nora Quill"), ("Where?", "Gull Harbor"), ("What did she sail?", "the ferry")]


def quiet(message):
    pass


def span(words):
    return [[INTERVIEW.index(words), INTERVIEW.index(words) + len(words)]]


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    tiny.decoder(base := tmp_path_factory.mktemp("base"))
    return Recipe(base=str(base), rank=8, alpha=16, learning_rate=0.02, batch_tokens=70, steps=6)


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


def test_the_loss_is_transformers_own_on_the_reply_alone(tmp_path):
    model = tiny.decoder(tmp_path)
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
    for folder in models.ADAPTERS.iterdir():
        base = recipe.load(folder / "recipe.toml").base
        config = json.loads((folder / "adapter_config.json").read_text())
        assert config["base_model_name_or_path"] == base
        assert base in (folder / "README.md").read_text()


@pytest.mark.models
def test_the_reader_takes_real_steps(interviews, tmp_path):
    settings = recipe.load(models.ADAPTERS / "reader/recipe.toml", steps=2)
    figures = reader.train(interviews, settings, tmp_path / "out", quiet)
    weights = load_file(tmp_path / "out/adapter_model.safetensors")
    assert figures["steps"] == 2
    assert weights["base_model.model.qa_outputs.weight"][2].any()
