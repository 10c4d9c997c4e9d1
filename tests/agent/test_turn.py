"""A turn through the machine, on scripted models."""

import json
from dataclasses import replace

import pytest

from tests import scripted
from tests.scripted import INTERVIEW, OtherModel, ScriptedLibrary, ScriptedVoice
from thinkpersona import InputError
from thinkpersona.agent.speak import lines
from thinkpersona.gguf.template import COMPACT

HOME = "Where did you grow up?"
CORK = "I grew up in Cork."


def talk(persona, *messages):
    history = []
    for message in messages:
        history.append(persona.ask(message, history=history))
    return history


def test_a_stated_answer_is_looked_up_cited_and_streamed(rosa):
    pieces = []
    reply = rosa.ask(HOME, on_text=pieces.append)
    assert (reply.verdict, reply.text) == ("stated", f"{CORK} I was born in 1931.")
    assert pieces == [CORK, " I was born in 1931."]
    assert [c.speaker for c in reply.citations] == ["Ann Reed", "Rosa Vale"]
    assert all(INTERVIEW[c.start : c.end] == c.quote for c in reply.citations)
    trace = json.loads(json.dumps(reply.trace))
    assert [m["role"] for m in trace["messages"]] == ["user", "assistant", "tool", "assistant"]


def test_a_miss_comes_after_a_second_look_varies_and_is_never_the_last_word(rosa, library):
    history = talk(rosa, *["What was your first car?"] * 3)
    assert {(reply.verdict, len(reply.citations)) for reply in history} == {("unknown", 0)}
    assert len({reply.text for reply in history}) == 3
    assert not any(reply.text.endswith(lines.DECLINES) for reply in history)
    assert len(history[0].trace["calls"]) == 2
    assert {task for task, _ in library.voice.prompts} == {"facts"}


@pytest.mark.parametrize(
    "invention",
    [
        "I grew up in Dublin.",
        "Dublin is where I grew up.",
        "I grew up in Cork with 9 others.",
        "I grew up in Cork with my sister.",
        "I never grew up in Cork.",
        "I kept racing pigeons on the roof.",
        "Yes.",
    ],
)
def test_an_invention_is_withheld_and_her_own_words_are_the_reply(rosa, library, invention):
    library.voice.replies["tell"] = invention
    reply = rosa.ask(HOME)
    assert reply.text == f"{CORK} I was born in 1931."
    assert reply.trace["quoted"] == "wholly"
    assert reply.trace["checks"][0]["fault"]


def test_only_the_invented_sentence_is_withheld(rosa, library):
    library.voice.replies["tell"] = "It was in Cork that I grew up. My dog was called Rex."
    text = rosa.ask(HOME).text
    assert text.startswith("It was in Cork that I grew up.") and "Rex" not in text


def test_a_yes_that_the_record_denies_is_never_said(rosa, library):
    library.voice.replies["tell"] = "Yes, I did."
    assert rosa.ask("Did you marry?").text == "I was asked, “Did you marry?” and I said, “No.”"
    library.voice.replies["tell"] = "No, I did not marry."
    reply = rosa.ask("Did you marry?")
    assert reply.text == "No, I did not marry."
    assert [c.quote for c in reply.citations] == ["Did you marry?", "No."]


@pytest.mark.parametrize(
    ("question", "verdict"),
    [("Why did you grow up in Paris?", "corrected"), ("Why did you grow up poor?", "unknown")],
)
def test_a_correction_needs_a_real_contradiction(rosa, question, verdict):
    def read(_, shown):
        found = scripted.read("", shown)
        return [replace(r, refutes=9.0) if r.sentence.quote == CORK else r for r in found]

    library = ScriptedLibrary(read=read)
    library.voice.replies["correct"] = "No, I grew up in Cork."
    reply = library.open("rosa").ask(question)
    assert (reply.verdict, "No, I grew up in Cork." in reply.text) == (
        verdict,
        verdict == "corrected",
    )


def test_no_answer_about_a_name_that_the_record_lacks(rosa):
    assert rosa.ask("Why did you leave the mill in Paris?").verdict == "unknown"
    assert rosa.ask("Did you grow up in Leeds?").verdict == "unknown"


@pytest.mark.parametrize("message", ["Hello!", "Thanks!", "wow", "That's awful.", "..."])
def test_a_social_turn_needs_no_lookup_and_no_model(rosa, library, message):
    reply = rosa.ask(message)
    assert (reply.verdict, reply.citations, reply.trace["calls"]) == ("chat", [], [])
    assert {task for task, _ in library.voice.prompts} == {"facts"}


def test_it_says_that_it_is_a_simulation(rosa):
    assert "simulation built from the recorded words of Rosa Vale" in rosa.ask("Are you an AI").text
    reply = rosa.ask("I want to die.")
    assert "not a person" in reply.text and "emergency" in reply.text
    assert reply.suggestions == []


def test_a_follow_up_is_spelled_out_from_the_exchange_before(rosa, library):
    library.voice.replies["ask"] = "Why did you leave the mill?"
    reply = talk(rosa, "Who ran the mill?", "Thanks!", "Why did you leave it?")[-1]
    assert "dust" in reply.text
    assert reply.trace["findings"][0]["question"] == "Why did you leave the mill?"
    assert reply.trace["earlier"]["question"] == "Who ran the mill?"


def test_a_follow_up_gains_no_name_that_nobody_said(rosa, library):
    library.voice.replies["ask"] = "Why did you leave Paris?"
    reply = talk(rosa, "Who ran the mill?", "Why did you leave it?")[-1]
    assert "Paris" not in reply.trace["findings"][0]["question"]


def test_a_half_answer_says_which_half_is_missing(rosa):
    both = rosa.ask("Where did you grow up, and who ran the mill?")
    assert "Cork" in both.text and "Haskell" in both.text
    half = rosa.ask("Where did you grow up, and what was your first car?")
    assert (half.verdict, half.text.startswith(CORK)) == ("stated", True)
    assert half.text.endswith(lines.missing("what was your first car?"))


@pytest.mark.parametrize(
    ("question", "understood"),
    [
        ("Where was Rosa born?", "Where was you born?"),
        ("Who was Rosa Vale's boss?", "Who was your boss?"),
        ("Rosa, where were you born?", "where were you born?"),
        ("Where was Rosa Parks born?", "Where was Rosa Parks born?"),
        ("Did you beleive in promises?", "Did you believe in promises?"),
    ],
)
def test_her_own_name_and_a_slip_of_the_keys_are_understood(rosa, question, understood):
    assert rosa.ask(question).trace["findings"][0]["question"] == understood


def test_where_did_you_say_that(library, write):
    rosa = library.build("one", [write("Q: And?\n[00:12:30] A: I grew up in Cork.")])
    reply = talk(rosa, HOME, "Where did you say that?")[-1]
    assert "In talk.txt, at 00:12:30, I said: “I grew up in Cork.”" in reply.text
    assert reply.trace["calls"] == []
    assert talk(rosa, "Any cars?", "Where did you say that?")[-1].text == lines.NO_SOURCE


def test_infer_is_hedged_and_cited_and_strict_declines(rosa, library):
    question = "Would you break a promise for money?"
    library.voice.replies["inferred"] = "Reasoning.\nI believe a promise is a debt."
    reply = rosa.ask(question, mode="infer")
    assert reply.verdict == "inferred"
    assert reply.text.startswith(lines.HEDGE)
    assert "a promise is a debt" in reply.citations[-1].quote
    assert rosa.ask(question).verdict == "unknown"


@pytest.mark.parametrize(
    ("guess", "said"),
    [
        ("I expect I would not break a promise for money.", True),
        ("I expect I would not, since I once lost a fortune at cards.", False),
        ("I think my brother Jack broke a promise.", False),
    ],
)
def test_a_hedge_does_not_let_an_invention_through(rosa, library, guess, said):
    library.voice.replies["inferred"] = f"Reasoning.\n{guess}"
    assert (guess in rosa.ask("Would you break a promise for money?", mode="infer").text) == said


def test_improvising_is_labelled_remembered_in_the_chat_and_never_stored(rosa, library, home):
    before = (home / "personas/rosa.sqlite").read_bytes()
    library.voice.replies["You"] = "I had a dog called Rex."
    first = rosa.ask("Did you have a dog?", mode="improvise")
    assert (first.verdict, first.citations) == ("improvised", [])
    rosa.ask("What colour was your dog?", mode="improvise", history=[first])
    assert "Rex" in library.voice.prompts[-1][1]
    assert (home / "personas/rosa.sqlite").read_bytes() == before
    assert rosa.ask("Did you have a dog?", history=[first]).verdict == "unknown"


def test_prompts_stay_small_at_turn_200_and_for_a_huge_message(rosa, library):
    history = [replace(rosa.ask(HOME), text="word " * 5000)] * 200
    rosa.ask("blah " * 50_000 + "and where was that?", history=history)
    assert max(len(prompt) for _, prompt in library.voice.prompts) < 1500
    assert "Cork" in rosa.ask(HOME, history=history).text


def test_a_compact_1_adapter_still_gets_its_own_prompts(rosa):
    old = ScriptedVoice(style=COMPACT, replies={"plan": "recall: why leave mill"})
    history = [rosa.ask("Who ran the mill?", model=old)]
    reply = rosa.ask("Why did you leave it?", history=history, model=old)
    assert ("dust" in reply.text, reply.trace["reasoning"]) == (True, "My private reasoning.")
    assert [task for task, _ in old.prompts] == ["stated", "plan", "stated"]


def test_another_models_own_tool_calls_are_used_if_well_formed(rosa):
    calls = [("who_is", {"name": "boss"}), ("recall", {"query": 7}), ("shell", {})]
    model = OtherModel(pieces=["Mr. Haskell ran the mill."], calls=calls)
    reply = rosa.ask("Who ran the mill?", model=model)
    assert reply.text == "Mr. Haskell ran the mill."
    made = [(call["name"], call["forced"]) for call in reply.trace["calls"]]
    assert made == [("who_is", False), ("recall", True)]
    assert len(reply.trace["malformed"]) == 2


@pytest.mark.parametrize("calls", [None, []])
def test_a_model_that_never_calls_tools(rosa, calls):
    reply = rosa.ask(HOME, model=OtherModel(pieces=[CORK], calls=calls))
    assert (reply.text.startswith(CORK), reply.trace["calls"][0]["forced"]) == (True, True)


@pytest.mark.parametrize(
    ("ruling", "verdict"), [("ANSWERED: 1", "stated"), ("NONE", "unknown"), ("FALSE: 1", "unknown")]
)
def test_a_strong_model_weighs_by_pointing_and_reader_local_overrules_it(rosa, ruling, verdict):
    model = OtherModel(pieces=[ruling])
    reply = rosa.ask(HOME, model=model, reader="model")
    assert (reply.verdict, reply.trace["reader"]) == (verdict, "model")
    assert rosa.ask(HOME, model=model, reader="local").verdict == "stated"


def test_a_strong_model_cannot_point_at_something_unrelated(rosa):
    model = OtherModel(pieces=["ANSWERED: 1"])
    reply = rosa.ask("What was your first car?", model=model, reader="model")
    assert reply.verdict == "unknown"


def test_a_failed_turn_still_leaves_its_trace(rosa, library):
    library.voice.replies["tell"] = lambda prompt: 1 / 0
    traces = []
    with pytest.raises(ZeroDivisionError):
        rosa.ask(HOME, on_trace=traces.append)
    assert [(t["error"], len(t["calls"])) for t in traces] == [("ZeroDivisionError", 1)]


def test_bad_arguments(rosa):
    with pytest.raises(InputError, match="empty"):
        rosa.ask("  ")
    with pytest.raises(InputError, match="strict, infer, improvise"):
        rosa.ask(HOME, mode="wild")


@pytest.mark.parametrize("message", ["你在哪里长大？", "¿Dónde se crió usted cuando era niña?"])
def test_another_language_is_named_as_such(rosa, message):
    assert "English only" in rosa.ask(message).text


def test_a_relatives_deed_is_not_taken_over(library, write):
    one = library.build("one", [write("I know my father kept racing pigeons.")], speaker="Rosa")
    library.voice.replies["tell"] = "I kept racing pigeons."
    assert one.ask("Who kept pigeons?").trace["checks"][0]["fault"] == "said of somebody else"
