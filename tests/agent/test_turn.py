import json
from dataclasses import replace

import pytest

from tests import scripted
from tests.scripted import INTERVIEW, OtherModel, ScriptedLibrary
from thinkpersona import InputError
from thinkpersona.agent import premises, stock
from thinkpersona.graph.schema import Fact, Span

HOME = "Where did you grow up?"


def test_a_stated_answer_is_looked_up_cited_and_streamed(rosa):
    pieces = []
    reply = rosa.ask(HOME, on_text=pieces.append)
    assert (reply.verdict, reply.text) == ("stated", "I grew up in Cork. I was born in 1931.")
    assert pieces == ["I grew up in Cork.", " I was born in 1931."]
    assert [c.speaker for c in reply.citations] == ["Ann Reed", "Rosa Vale"]
    assert all(INTERVIEW[c.start : c.end] == c.quote for c in reply.citations)
    trace = json.loads(json.dumps(reply.trace))
    assert [m["role"] for m in trace["messages"]] == ["user", "assistant", "tool", "assistant"]
    assert trace["reasoning"] == "My private reasoning."


def test_the_unrecorded_is_declined_after_a_second_look_by_no_model(rosa, library):
    history = []
    for _ in range(3):
        history.append(rosa.ask("What was your first car?", history=history))
    assert {(reply.verdict, len(reply.citations)) for reply in history} == {("unknown", 0)}
    assert len({reply.text for reply in history}) == 3
    assert [call["forced"] for call in history[0].trace["calls"]] == [False, True]
    assert {task for task, _ in library.voice.prompts} == {"facts", "plan"}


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
    library.voice.replies["stated"] = f"Reasoning.\n{invention}"
    reply = rosa.ask(HOME)
    assert reply.text == "I grew up in Cork."
    assert reply.trace["quoted"] == "wholly"
    assert reply.trace["checks"][0]["fault"]


def test_only_the_invented_sentence_is_withheld(rosa, library):
    library.voice.replies["stated"] = "Reasoning.\nI grew up in Cork. My dog was called Rex."
    assert rosa.ask(HOME).text == "I grew up in Cork."


def test_a_yes_that_the_record_denies_is_never_said(rosa, library):
    library.voice.replies["stated"] = "Reasoning.\nYes, I did."
    assert rosa.ask("Did you marry?").text == "I was asked, “Did you marry?” and I said, “No.”"
    library.voice.replies["stated"] = "Reasoning.\nNo, I did not marry."
    assert rosa.ask("Did you marry?").text == "No, I did not marry."


def test_a_false_premise_is_corrected(rosa):
    def read(question, passage):
        reading = scripted.read("grew up", passage)
        return replace(reading, contradicts=9.0, key="Cork")

    library = ScriptedLibrary(read=read)
    library.voice.replies["corrected"] = "Reasoning.\nNo, I grew up in Cork."
    reply = library.open("rosa").ask("Why did you grow up in Paris?")
    assert (reply.verdict, reply.text) == ("corrected", "No, I grew up in Cork.")


def test_no_answer_about_a_name_that_the_record_lacks(rosa):
    assert rosa.ask("Why did you leave the mill in Paris?").verdict == "unknown"
    assert rosa.ask("Did you grow up in Leeds?").verdict == "unknown"


def test_small_talk_needs_no_lookup_and_claims_nothing(rosa, library):
    reply = rosa.ask("Hello!")
    assert (reply.verdict, reply.text, reply.trace["calls"]) == ("chat", "Glad to talk.", [])
    library.voice.replies["chat"] = "A greeting.\nI have just been fishing."
    assert rosa.ask("Hello!").text in stock.COURTESIES
    assert rosa.ask("Thanks, goodbye!").text.startswith("Goodbye")


@pytest.mark.parametrize("plan", ["none", "drop_tables: all", "", "timeline: whenever"])
def test_a_lookup_is_forced_when_the_plan_fails(rosa, library, plan):
    library.voice.replies["plan"] = plan
    reply = rosa.ask(HOME)
    assert "Cork" in reply.text
    assert [(call["name"], call["forced"]) for call in reply.trace["calls"]] == [("recall", True)]


def test_a_follow_up_borrows_from_the_exchange_before(rosa, library):
    history = [rosa.ask("Who ran the mill?")]
    history.append(rosa.ask("Thanks!", history=history))
    library.voice.replies["plan"] = "recall: why leave mill"
    reply = rosa.ask("Why did you leave it?", history=history)
    assert "dust" in reply.text
    assert reply.trace["findings"][0]["question"] == "Why did you leave it (mill)?"


def test_two_questions_in_one(rosa):
    both = rosa.ask("Where did you grow up, and who ran the mill?")
    assert "Cork" in both.text
    assert "Haskell" in both.text
    half = rosa.ask("Where did you grow up, and what was your first car?")
    assert (half.verdict, half.text.endswith(stock.PART_UNKNOWN)) == ("stated", True)


def test_open_questions(rosa, library):
    assert "Cork" in rosa.ask("Tell me about your childhood.").text
    assert rosa.ask("What happened next?").verdict == "unknown"
    assert "simulation" in rosa.ask("Who are you?").text
    assert rosa.ask("Tell me about your dog.").verdict == "unknown"
    library.voice.replies["plan"] = "timeline: 1950"
    assert "1952" in rosa.ask("What happened in the 1950s?").text
    assert rosa.ask("What happened in 1970?").verdict == "unknown"


def test_where_did_you_say_that(library, write):
    rosa = library.build("one", [write("Q: And?\n[00:12:30] A: I grew up in Cork.")])
    reply = rosa.ask("Where did you say that?", history=[rosa.ask(HOME)])
    assert "In talk.txt, at 00:12:30, I said: “I grew up in Cork.”" in reply.text
    assert reply.trace["calls"]
    declined = [rosa.ask("What was your first car?")]
    assert rosa.ask("Where did you say that?", history=declined).text == stock.NO_SOURCE


@pytest.mark.parametrize(
    "question", ["Are you really her?", "are you an AI", "Is this actually Rosa Vale or a bot?"]
)
def test_it_says_that_it_is_a_simulation(rosa, question):
    assert "simulation built from the recorded words of Rosa Vale" in rosa.ask(question).text


def test_infer_is_hedged_and_cited_and_strict_declines(rosa, library):
    question = "Would you break a promise for money?"
    library.voice.replies["inferred"] = "Reasoning.\nI believe a promise is a debt."
    reply = rosa.ask(question, mode="infer")
    assert reply.verdict == "inferred"
    assert reply.text.startswith(stock.HEDGE)
    assert "a promise is a debt" in reply.citations[-1].quote
    assert rosa.ask(question).verdict == "unknown"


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


def test_another_models_own_tool_calls_are_used_if_well_formed(rosa):
    calls = [("who_is", {"name": "boss"}), ("recall", {"query": 7}), ("shell", {})]
    model = OtherModel(pieces=["Mr. Haskell ran the mill."], calls=calls)
    reply = rosa.ask("Who ran the mill?", model=model)
    assert reply.text == "Mr. Haskell ran the mill."
    assert [(call["name"], call["forced"]) for call in reply.trace["calls"]] == [("who_is", False)]


@pytest.mark.parametrize("calls", [None, []])
def test_a_model_that_never_calls_tools(rosa, calls):
    reply = rosa.ask(HOME, model=OtherModel(pieces=["I grew up in Cork."], calls=calls))
    assert (reply.text, reply.trace["calls"][0]["forced"]) == ("I grew up in Cork.", True)


def test_a_failed_turn_still_leaves_its_trace(rosa, library):
    library.voice.replies["stated"] = lambda prompt: 1 / 0
    traces = []
    with pytest.raises(ZeroDivisionError):
        rosa.ask(HOME, on_trace=traces.append)
    assert [(t["error"], len(t["calls"])) for t in traces] == [("ZeroDivisionError", 1)]


def test_bad_arguments(rosa):
    with pytest.raises(InputError, match="empty"):
        rosa.ask("  ")
    with pytest.raises(InputError, match="strict, infer, improvise"):
        rosa.ask(HOME, mode="wild")


def test_a_plain_no_corrects_a_question_that_assumes_a_yes(rosa):
    reply = rosa.ask("When did you marry?")
    assert (reply.verdict, reply.citations[-1].quote) == ("corrected", "No.")


@pytest.mark.parametrize(
    ("question", "key", "replaced"),
    [
        ("Why did you move to Paris?", "Cork", True),
        ("Why did you move at twelve?", "nine", True),
        ("Who moved with Tom?", "Bea", False),
        ("Why did you move to Cork?", "Bea", False),
    ],
)
def test_another_name_or_number_in_the_questions_place(question, key, replaced):
    assert (
        premises.is_replaced(question, key, "We moved to Cork with Bea at nine.", "Rosa")
        == replaced
    )


def test_a_fact_leads_the_reader_to_words_that_only_say_he(library, write):
    text = "Tom Ash had a boat. " + "It rained a lot. " * 18 + "He sold it in 1950."
    one = library.build("one", [write(text)], speaker="Rosa")
    store = one._store
    last = store.passages()[-1]
    stated = last.sentences[-1]
    claim = {"kind": "event", "head": "Tom Ash", "relation": "sold the boat in", "tail": "1950"}
    place = {"passage": last.id, "source": last.source, "span": Span(stated.start, stated.end)}
    store.add_facts(
        [], [(Fact(id="1", quote=stated.quote, **claim, **place), scripted.embed("x"))], "done"
    )
    found = one._agent().finder._from_facts(
        "When was the boat sold by Tom Ash?", one._search().recall("sold")
    )
    assert [(reading.key, reading.sentence) for _, reading in found] == [("1950", stated)]


def test_one_thing_is_not_answered_for_another(library, write):
    one = library.build("one", [write("My old friend Peter taught me to row.")], speaker="Rosa")
    asked = "Which old friend taught you to {}?"
    assert [one.ask(asked.format(what)).verdict for what in ("row", "swim")] == [
        "stated",
        "unknown",
    ]


def test_the_i_of_a_quoted_friend_is_not_the_narrator(library, write):
    one = library.build("one", [write("I saw Tom. He said, “I hunt in Alaska.”")], speaker="Rosa")
    assert one.ask("Where did you hunt?").verdict == "unknown"


def test_a_spouse_who_never_was(rosa):
    reply = rosa.ask("How did you meet your husband?")
    assert (reply.verdict, reply.citations[-1].quote) == ("corrected", "No.")


def test_a_relatives_deed_is_not_taken_over(library, write):
    one = library.build("one", [write("I know my father kept racing pigeons.")], speaker="Rosa")
    library.voice.replies["stated"] = "Reasoning.\nI kept racing pigeons."
    assert one.ask("Who kept pigeons?").trace["checks"][0]["fault"] == "said of somebody else"
