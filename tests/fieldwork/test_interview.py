from thinkpersona.fieldwork.interview import LiveInterview

STORY = "Interviewer: my father kept bees, and sold the honey from a cart every Saturday morning."


def test_answers_join_the_graph_as_the_narrators_own_words(run, library, rosa):
    status, out, _ = run("interview", "rosa", typed=f"{STORY}\n\n\nI kept a tortoise.\n/quit\n")
    assert (status, "Tell me more about that." in out, "sources: 2" in out) == (0, True, True)
    reply = library.open("rosa").ask("Who kept a tortoise?")
    assert (reply.citations[-1].quote, reply.citations[-1].speaker) == (
        "I kept a tortoise.",
        "Rosa Vale",
    )
    assert any(STORY in passage.text for passage in library.open("rosa").runtime.store.passages())
    assert not LiveInterview(library, "rosa", "Rosa Vale").drafts()


def test_a_new_persona_and_the_answers_of_a_killed_interview(run, library):
    LiveInterview(library, "ida", "Ida Brandt").keep(
        "Where were you born?", "I was born in Duluth."
    )
    _, out, err = run("interview", "ida", "--speaker", "Ida Brandt")
    assert "interrupted" in err and "ida: Ida Brandt; sources: 1" in out
    assert "Duluth" in library.open("ida").ask("Where were you born?").text


def test_an_interview_without_answers_adds_nothing(run, library):
    assert "Nothing was added" in run("interview", "ida", typed="/quit\n")[1]
    assert library.names() == ["example"]
