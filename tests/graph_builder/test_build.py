import pytest

from tests.scripted import INTERVIEW, OtherModel, ScriptedLibrary, ScriptedVoice, faithful
from thinkpersona import InputError, RunError
from thinkpersona.graph.schema import KINDS
from thinkpersona.graph_builder import prompts


def extracted(write, text, reply):
    library = ScriptedLibrary(voice=ScriptedVoice(replies={"facts": reply}))
    return library.build("one", [write(text)], speaker="Rosa").runtime.store.facts()


def test_facts_of_all_six_kinds_with_exact_quotes(rosa):
    facts = rosa.runtime.store.facts()
    assert {fact.kind for fact in facts} == set(KINDS)
    assert all(fact.span.of(INTERVIEW) == fact.quote for fact in facts)
    left = next(fact for fact in facts if fact.kind == "decision")
    assert (left.year, left.because) == (1952, "the dust made me ill")


def test_a_short_answer_cites_both_turns(rosa):
    (fact,) = [fact for fact in rosa.runtime.store.facts() if fact.tail == "marry"]
    assert fact.quote == "Did you marry?\n\nRosa Vale: No."


@pytest.mark.parametrize(
    ("text", "claim"),
    [
        ("Ann: I grew up in Leeds. And you?\nRosa: Cork.", "1|attribute|I|grew up in|Leeds"),
        ("Ann: Did you marry?\nRosa: I never did.", "1|event|I|did|marry"),
        ("My friend hated football.", "1|cognition|I|hated|football"),
        ("Mm, well, yes.", "1|attribute|I|was|a test pilot"),
        ("Mm, well, yes.", "1|attribute|I|mm|yes"),
        ("We had six cows.", "1|attribute|we|had|seven cows"),
    ],
)
def test_what_the_words_do_not_state_is_dropped(write, text, claim):
    assert extracted(write, text, claim) == []


def test_a_fact_is_realigned_to_its_sentence(write):
    (fact,) = extracted(write, "It rained. I sold the farm.", "9|event|I|sold|the farm")
    assert fact.quote == "I sold the farm."


def test_an_invented_time_or_reason_is_removed(write):
    (fact,) = extracted(write, "I sold the farm.", "1|event|I|sold|the farm|1950|the well went dry")
    assert (fact.when, fact.year, fact.because) == ("", None, "")


def test_conflicting_tellings_both_stand(write):
    reply = "1|event|I|nursed at|the clinic\n2|event|I|sang at|the clinic"
    facts = extracted(write, "I nursed at the clinic. I sang at the clinic.", reply)
    assert [fact.relation for fact in facts] == ["nursed at", "sang at"]


def test_garbage_for_one_passage_is_reported_and_spares_the_rest(write, caplog):
    def reply(prompt):
        return "%%% ???" if "mill" in prompt else faithful("facts", prompt)

    library = ScriptedLibrary(voice=ScriptedVoice(replies={"facts": reply}))
    rosa = library.build("rosa", [write(INTERVIEW)])
    assert "stays searchable" in caplog.text
    assert (rosa.runtime.store.counts()["failed"], len(rosa.runtime.store.facts())) == (1, 7)
    assert "dust" in rosa.ask("Why did you leave the mill?").text
    assert library.build("rosa", []).runtime.store.counts()["failed"] == 1
    assert ScriptedLibrary().build("rosa", []).runtime.store.counts()["failed"] == 0


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        ("", "are empty"),
        ("<think>So, 1|event|I|left|the mill", "on thinking"),
        ("<think>Hm.</think>\n", "on thinking"),
        ("I am a helpful assistant.", "such as “I am a helpful assistant.”"),
    ],
)
def test_a_model_that_returns_nothing_fails_the_build_and_a_rerun_asks_again(
    library, write, reply, why
):
    with pytest.raises(RunError, match=f"no facts for talk.txt.*{why}"):
        library.build("rosa", [write(INTERVIEW)], model=OtherModel(pieces=[reply]))
    assert not library.catalog.is_complete("rosa")
    assert len(library.build("rosa", [write(INTERVIEW)]).runtime.store.facts()) == 7


def test_a_narrator_who_says_nothing_fails_the_build(library, write):
    text = "Ann: Where were you born?\nRosa: [inaudible]\nAnn: And then?\nRosa: [laughs]"
    with pytest.raises(InputError, match="Rosa says nothing"):
        library.build("rosa", [write(text)], speaker="Rosa")


def test_text_that_is_not_english_is_named(rosa, library, write, caplog):
    assert "English" not in "".join(record.message for record in caplog.get_records("setup"))
    text = "Ana: ¿Dónde nació usted?\nRosa: Nací en un pueblo pequeño, y mi padre era panadero."
    library.build("otra", [write(text)], speaker="Rosa")
    assert "is in Spanish, and the quick models read English only" in caplog.text


def test_an_interrupted_build_resumes_without_redoing_or_doubling(write, rosa):
    def interrupt(stage, done, total):
        if stage == "Extracting facts" and done == 2:
            raise KeyboardInterrupt

    path, library = write(INTERVIEW, "rosa.txt"), ScriptedLibrary()
    with pytest.raises(KeyboardInterrupt):
        library.build("again", [path], on_progress=interrupt)
    assert "Cork" in library.open("again").ask("Where did you grow up?").text
    library.voice.prompts.clear()
    resumed = library.build("again", [path])
    assert len(library.voice.prompts) == 2
    assert resumed.runtime.store.facts() == rosa.runtime.store.facts()


def test_the_same_file_twice_changes_nothing(rosa, library, write, home):
    before = (home / "personas/rosa.sqlite").read_bytes()
    library.voice.prompts.clear()
    library.build("Rosa", [write(INTERVIEW, "rosa.txt"), write(INTERVIEW, "copy.txt")])
    assert library.voice.prompts == []
    assert (home / "personas/rosa.sqlite").read_bytes() == before


def test_a_second_source_leaves_the_first_alone_and_is_dated_by_it(rosa, library, write):
    library.voice.prompts.clear()
    library.voice.replies["facts"] = "1|event|I|broke|my arm|when I was twelve"
    more = write("Q: Any accidents?\nA: I broke my arm when I was twelve.", "more.txt")
    facts = library.build("rosa", [more]).runtime.store.facts()
    assert len(library.voice.prompts) == 1
    assert (len(facts), facts[-1].year, facts[-1].source) == (8, 1943, "more.txt")


def test_another_file_of_the_same_name_is_refused(rosa, library, write):
    with pytest.raises(InputError, match="Rename"):
        library.build("rosa", [write(INTERVIEW + "More.", "elsewhere/rosa.txt")])


def test_a_built_file_cannot_silently_change_its_narrator(rosa, library, write):
    with pytest.raises(InputError, match="as the words of Rosa Vale"):
        library.build("rosa", [write(INTERVIEW)], speaker="Ann Reed")


def test_one_bad_file_writes_nothing(library, write):
    with pytest.raises(InputError, match="empty"):
        library.build("rosa", [write(INTERVIEW), write("", "empty.txt")])
    assert library.names() == ["example"]


def test_any_chat_model_can_extract(library, write):
    model = OtherModel(pieces=["<think>1|event|I|sold|cows</think>Here:\n1|event|I|sold|the farm"])
    built = library.build("one", [write("I sold the farm and cows.")], speaker="R", model=model)
    assert [fact.tail for fact in built.runtime.store.facts()] == ["the farm"]


def test_a_preposition_in_a_field_of_its_own_joins_its_relation():
    reply = "1|event|I|moved|to|Leeds|1952|not specified\n2|event|I|moved|in|1953"
    read = [(claim.relation, claim.tail, claim.when) for _, claim in prompts.parse(reply)]
    assert read == [("moved to", "Leeds", "1952"), ("moved", "in", "1953")]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("My father, Tom Ash, mended nets.", ["Tom Ash is my father"]),
        ("Mr. Reed was my first boss.", ["Mr. Reed is my first boss"]),
        ("I married Tom in 1958, and we left.", ["Tom is my husband", "I married Tom (in 1958)"]),
        ("In 1960 we moved to Cork.", ["we moved to Cork (in 1960)"]),
        (
            "My father Tom's boat sank. He left in 1950. I went to my room Monday.",
            ["Tom is my father"],
        ),
        ('Bea said, "My son Tom is ill."', []),
    ],
)
def test_rules_find_the_plainest_facts(write, text, found):
    assert [fact.sentence for fact in extracted(write, text, "none")] == found


@pytest.mark.parametrize(
    ("text", "claim"),
    [
        ("I know he sends a card.", "1|event|I|send|a card"),
        ("I thought I was fired.", "1|event|I|was fired|"),
        ("My father had a loft, and it smelled of tar.", "1|attribute|my father|smelled of|tar"),
    ],
)
def test_anothers_deed_or_an_imagined_one_is_dropped(write, text, claim):
    assert extracted(write, text, claim) == []


def test_a_bare_no_is_a_fact_even_if_the_model_passes_over_it(write):
    (fact,) = extracted(write, "Ann: Did you marry?\nRosa: No.", "none")
    assert (fact.sentence, fact.quote) == ("I did not marry", "Did you marry?\nRosa: No.")


@pytest.mark.parametrize(
    ("text", "claim", "facts"),
    [
        ("I saw Tom. He said, “Look. I hunt sheep.”", "3|attribute|I|hunt|sheep", []),
        ("I said, “I hunt sheep.”", "1|attribute|I|hunt|sheep", ["I hunt sheep"]),
        ("I can't tell you that.", "1|attribute|I|can't tell|you that", []),
        ("I worked for the mill.", "1|event|I|worked for||the mill", ["I worked for the mill"]),
        ("Rosa teaches her class.", "1|attribute|Rosa|teaches|her class", ["I teach my class"]),
    ],
)
def test_whose_words_they_are_and_what_is_no_fact(write, text, claim, facts):
    assert [fact.sentence for fact in extracted(write, text, claim)] == facts
