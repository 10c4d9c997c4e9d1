"""The two presets, and a reply that is held to a few choices."""

import json
import math
import threading

import pytest
from langchain_core.language_models import FakeListChatModel

from thinkpersona import ChatGGUF
from thinkpersona.gguf import cache, chat, hub
from thinkpersona.gguf.template import Message
from thinkpersona.library import models

ASKED = [Message("user", "Is the sea wet?")]


def test_the_presets_name_their_models():
    local = models.local()
    assert local.choose("quick") is local.choose(None)
    careful = local.choose("careful")
    assert (careful.model in hub.REVISIONS, careful.quant) == (True, "Q4_0")


def test_doctor_checks_the_model_that_it_is_given(run, tiny_gguf):
    assert "not prepared" in json.loads(run("doctor", "--model", "careful", "--json")[1])["careful"]
    assert "tiny.gguf, on" in json.loads(run("doctor", "--model", tiny_gguf, "--json")[1])["model"]
    assert run("doctor", "--model", "none.gguf")[0] == 1


def test_a_local_models_chances_follow_its_logits_where_the_choices_part(tiny_gguf):
    model = ChatGGUF(model=tiny_gguf)
    found = chat.chances(model, ASKED, ["y", "n", "n!", "n?", "qzqzqz"])
    engine, renderer = model.loaded

    def odds(reply):
        return math.exp(engine.score(renderer.prompt(ASKED), renderer.text(reply)))

    assert sum(found.values()) == pytest.approx(1)
    assert found["qzqzqz"] / found["y"] == pytest.approx(odds("q") / odds("y"), rel=0.05)
    assert found["n!"] / found["y"] == pytest.approx(odds("n!") / odds("y"), rel=0.05)
    reply = model.invoke(ASKED, choices=list(found))
    assert (reply.text, reply.usage_metadata["input_tokens"] > 0) == (
        max(found, key=found.get),
        True,
    )


@pytest.mark.parametrize(
    ("reply", "chosen"),
    [("<think>no</think>**No more**, not yes", ["no more"]), ("Nothing to say.", [])],
)
def test_another_model_gets_the_choice_that_it_names_first(reply, chosen):
    found = chat.chances(FakeListChatModel(responses=[reply]), ASKED, ["yes", "no", "no more"])
    assert [choice for choice, chance in found.items() if chance] == chosen


def test_loading_ahead_takes_only_what_is_converted_and_leaves_a_fault_to_the_turn(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("THINKPERSONA_CACHE", str(tmp_path))
    asked, escaped = [], []
    monkeypatch.setattr(models, "encoder", asked.append)
    monkeypatch.setattr(threading, "excepthook", escaped.append)

    def converted(model):
        (path := cache.location(model, models.quant(model))).write_text("weights")
        path.with_suffix(".sha256").write_text("another file's")

    converted(models.CHECKER)
    models.load_ahead(None).join()
    assert (asked, len(list(tmp_path.iterdir()))) == ([models.CHECKER], 2)
    converted(models.VOICE)
    models.load_ahead(None).join()
    assert (asked, escaped) == ([models.CHECKER], [])
