"""Psy-CoT, PDD and CHARMAP in a persona."""

import json
from dataclasses import replace

import pytest

from tests.scripted import INTERVIEW, OtherModel
from thinkpersona import ChatGGUF, InputError, RunError
from thinkpersona.agent.trace import explained
from thinkpersona.gguf import chat, choices
from thinkpersona.gguf.template import CONVERSING, Message
from thinkpersona.methods import charmap, episodes, role_play
from thinkpersona.methods.charmap import Dilemma

HOME = "Where did you grow up?"
STEPS = ["perception", "empathy", "logic"]
DILEMMA = Dilemma(character="Rosa", scenario="The mill dust is back.", options=("Stay", "Leave"))


@pytest.mark.parametrize(("question", "verdict"), [(HOME, "stated"), ("Any first car?", "unknown")])
def test_psy_cot_is_in_the_trace_of_our_voice(rosa, question, verdict):
    reply = rosa.ask(question, reasoning="psy-cot")
    assert (reply.verdict, list(reply.trace["psy_cot"])) == (verdict, STEPS)
    assert all(step and step not in reply.text for step in reply.trace["psy_cot"].values())
    assert any(line.startswith("empathy") for line in explained(reply.trace))
    assert "psy_cot" not in rosa.ask(question).trace


@pytest.mark.parametrize("mode", ["strict", "improvise"])
def test_a_model_that_repeats_its_thoughts_never_speaks_them(rosa, mode):
    model = OtherModel(
        pieces=["The visitor is nosy. ", "Logic: I grew up in Cork. ", "I grew up in Cork."]
    )
    question = HOME if mode == "strict" else "What was your first car?"
    reply = rosa.ask(question, model=model, reasoning="psy-cot", mode=mode)
    assert reply.trace["psy_cot"] == dict.fromkeys(STEPS, "The visitor is nosy.")
    assert reply.text.removesuffix(" I was born in 1931.") == "I grew up in Cork."


def test_pdd_weighs_the_graphs_attributes_and_the_check_still_applies(rosa, tiny_gguf):
    reply = rosa.ask(HOME, model=ChatGGUF(model=tiny_gguf), decoding="pdd:attributes=3")
    weighed = {each["attribute"]: each["importance"] for each in reply.trace["importance"]}
    assert len(weighed) == 3 and "I grew up in Cork." in weighed
    assert min(weighed.values()) >= 0 < max(weighed.values())
    assert (reply.text, reply.trace["quoted"]) == (
        "I grew up in Cork. I was born in 1931.",
        "wholly",
    )


def test_pdd_steers_a_role_by_its_profile(tiny_gguf):
    profile = "I bake bread. I hate the sea."
    role = role_play.Role(name="Ida", system=f"You are Ida. {profile}", profile=profile)
    assert ["bake" in system for system in role.lacking(role.system, 4)] == [False, True]
    plain, faint, strong = (
        role_play.reply(ChatGGUF(model=tiny_gguf), role, "Job?", 6, decoding=how)
        for how in ("plain", "pdd:beta=1e9", "pdd:beta=1e-6")
    )
    assert plain == faint != strong


@pytest.mark.parametrize(
    ("system", "barred"),
    [("You are Ida.", True), ("You are Ida., psy-cot", False), ("tell as Ida", False)],
)
def test_our_voice_may_not_open_a_free_role_with_reasoning(tiny_gguf, monkeypatch, system, barred):
    model, jobs = ChatGGUF(model=tiny_gguf), []
    engine, run = model.loaded.engine, model.loaded.engine.run
    monkeypatch.setattr(engine, "run", lambda job: jobs.append(job) or run(job))
    monkeypatch.setattr(chat.Loaded, "style", CONVERSING)
    model.invoke([Message("system", system), Message("user", "Job?")], max_tokens=1)
    assert (engine.model.tokenize("Perception:", False)[0] in jobs[0].never_first) == barred


def test_pdd_says_that_it_needs_logits(rosa):
    with pytest.raises(InputError, match="only a local GGUF"):
        rosa.ask(HOME, model=OtherModel(pieces=["Hi."]), decoding="pdd")


@pytest.mark.parametrize("way", ["graph", "merge", "update"])
def test_a_decision_has_odds_and_exact_memories(rosa, tiny_gguf, way):
    model = ChatGGUF(model=tiny_gguf)
    decision = rosa.decide(DILEMMA.scenario, DILEMMA.options, description=way, model=model)
    odds = decision.probabilities
    assert (sum(odds.values()), odds[decision.choice]) == (pytest.approx(1), max(odds.values()))
    assert any("dust" in memory.quote for memory in decision.memories)
    assert "too small" in decision.warning
    assert all(INTERVIEW[m.start : m.end] == m.quote for m in decision.memories)
    swapped = rosa.decide(DILEMMA.scenario, DILEMMA.options[::-1], description=way, model=model)
    assert way != "graph" or swapped.probabilities == pytest.approx(odds, abs=0.02)


def test_a_decision_knows_nothing_after_its_limit(rosa):
    decision = rosa.decide("A mill?", ["Yes", "No"], as_of=1940, model=OtherModel(pieces=["A"]))
    assert decision.warning is None
    assert "dust" not in json.dumps([decision.description, [m.quote for m in decision.memories]])


@pytest.mark.parametrize("options", [["Stay"], ["Stay", "Stay "], ["Stay", ""], "AB"])
def test_bad_options(rosa, options):
    with pytest.raises(InputError, match="options"):
        rosa.decide("A mill?", options)


def memory(rosa, reply, budget=300):
    return charmap.Memory(
        model=OtherModel(pieces=[reply]),
        description=["She grew up in Cork.", "She believes a promise is a debt."],
        retrieve=lambda query: [hit.passage for hit in rosa.runtime.search().recall(query)],
        budget=budget,
    )


def test_with_the_scenario_as_the_only_query_charmap_is_concatenation(rosa):
    remembered = memory(rosa, "None of them.")
    assert remembered.context("charmap", DILEMMA) == remembered.context("concatenation", DILEMMA)


def test_episodes_are_the_queries_and_every_method_keeps_to_the_budget(rosa):
    remembered = memory(rosa, "2, 2, 9", budget=30)
    found = {m: remembered.context(m, DILEMMA) for m in ("charmap", "retrieval", "description")}
    assert found["charmap"].episodes == ["She believes a promise is a debt."]
    assert any("promise" in passage.text for passage in found["charmap"].passages)
    for description, _, passages in found.values():
        assert 0 < len(" ".join([description, *(p.text for p in passages)]).split()) <= 30
        assert [p.span for p in passages] == sorted({p.span for p in passages})


def test_the_graph_gives_values_first_and_an_option_finds_its_episode(rosa):
    dilemma = Dilemma(character="Rosa", scenario="Hm.", options=("Keep the promise", "Go"))
    told, found = episodes.recall(rosa.runtime.search(), dilemma, ends_there=False)
    assert told[0] == found[0].text == "I believe a promise is a debt."
    context = replace(memory(rosa, ""), description=told, recalled=found).context(
        "charmap", dilemma
    )
    assert found[0].passage in context.passages and found[0].text not in context.description


def test_a_model_without_probabilities_votes_and_a_liking_for_a_letter_cancels():
    prompt = [Message("user", "Which?")]
    assert choices.weigh(OtherModel(pieces=["Answer: A"]), prompt, "xyz") == [1 / 3] * 3
    with pytest.raises(RunError, match="letter"):
        choices.weigh(OtherModel(pieces=["I can't say."]), prompt, "xyz")


def test_a_servers_log_probabilities_are_averaged_over_the_orders():
    class Server(OtherModel):
        top_logprobs: int = 0

        def _generate(self, messages, stop=None, run_manager=None, **kwargs):
            result = super()._generate(messages)
            best, other = "AB" if "A. tea" in messages[-1].text else "BA"
            top = [{"token": best, "logprob": -0.2231}, {"token": f" {other}", "logprob": -1.6094}]
            result.generations[0].message.response_metadata = {
                "logprobs": {"content": [{"top_logprobs": top}]}
            }
            return result

    odds = choices.weigh(Server(pieces=["?"]), [Message("user", "Which?")], ["ale", "tea"])
    assert odds == pytest.approx([0.2, 0.8], abs=1e-3)


def test_a_rating_is_the_mean_of_its_points_by_their_probabilities(tiny_gguf):
    class Server(OtherModel):
        top_logprobs: int = 0

        def _generate(self, messages, stop=None, run_manager=None, **kwargs):
            result = super()._generate(messages)
            top = [{"token": "5", "logprob": -0.2231}, {"token": "1", "logprob": -1.6094}]
            result.generations[0].message.response_metadata = {
                "logprobs": {"content": [{"top_logprobs": top}]}
            }
            return result

    assert choices.rating(Server(pieces=["5"]), "Good?", 1, 5)[0] == pytest.approx(4.2, abs=1e-3)
    local, _ = choices.rating(ChatGGUF(model=tiny_gguf), "Good?", 1, 5)
    assert 1 < local < 5 and local != round(local)
