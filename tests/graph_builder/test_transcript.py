import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from thinkpersona import InputError
from thinkpersona.graph_builder import files, reading
from thinkpersona.graph_builder.formats import plain


def read(text, speaker=None, known=None):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "talk.txt")).write_text(text, encoding="utf-8")
        return reading.read(path, speaker=speaker, recorded=None, known=known)


def told(text, speaker=None, known=None):
    document = read(text, speaker, known)
    return document.source.narrator, [passage.text for passage in document.passages]


@pytest.mark.parametrize(
    ("asker", "teller", "narrator"),
    [
        ("Ann Reed:", "Rosa Vale:", "Rosa Vale"),
        ("Q:", "A:", "the narrator"),
        ("Q.", "A.", "the narrator"),
        ("INTERVIEWER:", "VALE:", "VALE"),
        ("Interviewer:", "Narrator:", "the narrator"),
        ("[00:01] Ann:", "[00:09] Émile de Rê:", "Émile de Rê"),
    ],
)
def test_only_the_narrators_words_become_passages(asker, teller, narrator):
    text = f"{asker} I grew up in Leeds, a long way from here. And you?\n{teller} Cork."
    assert told(text) == (narrator, ["Cork."])


def test_the_question_rides_along_without_the_interviewers_own_life():
    text = "Ann: I grew up in Leeds. And you?\nRosa (01:02:03): Cork."
    (passage,) = read(text).passages
    assert (passage.window, passage.time) == ("And you? Cork.", "01:02:03")


def test_short_labels_are_the_same_speaker():
    text = "Ann Reed: Where?\nRosa M. Vale: Cork.\nAR: When?\nRV: 1931.\nReed: Why?\nVale: Work."
    assert told(text) == ("Rosa M. Vale", ["Cork.", "1931.", "Work."])


def test_a_cover_sheet_is_nobodys_turn():
    text = (
        "Title: A Life\nNarrator: Rosa Vale\nInterviewer: Ann Reed\nDate: May 4, 1985\n\n"
        "Interviewer: Where were you born?\nNarrator: In Cork.\n"
    )
    document = read(text)
    assert (document.source.narrator, document.source.recorded) == ("Rosa Vale", 1985)
    assert [passage.text for passage in document.passages] == ["In Cork."]


def test_prose_asks_for_its_narrator_unless_a_cover_sheet_names_one():
    story = "I was born in the back room of a shop.\nMy point is this: we were poor."
    with pytest.raises(InputError, match="--speaker"):
        told(story)
    assert told(story, "Rosa") == ("Rosa", [story])
    sheet = "Person interviewed:\tRosa Vale\nWriter:\tAnn Reed\n"
    assert told(sheet + story) == ("Rosa Vale", [story])


def test_a_letter_inside_a_memoir_is_no_dialogue():
    text = "We lived by the river for many years. " * 30 + "\nDear Sir: I resign.\nThen I left."
    assert plain.read(text).speakers == []


def test_two_likely_narrators_are_not_guessed_between():
    text = "Ann: Where?\nRosa: We lived in Cork.\nTom: And then in Leeds.\n"
    with pytest.raises(InputError, match="--speaker one of: Ann, Rosa, Tom"):
        told(text)
    assert told(text, "tom") == ("Tom", ["And then in Leeds."])
    with pytest.raises(InputError, match="'Bea' does not pick out"):
        told(text, "Bea")


def test_a_second_source_is_not_given_to_a_stranger():
    text = "Ann: Where?\nTom Ash: In Leeds.\n"
    with pytest.raises(InputError, match="--speaker"):
        told(text, known="Rosa Vale")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_encodings_and_line_ends(write, encoding, newline):
    text = f"Ann: Where?{newline}Rosa: At the café, “Rê”.{newline}"
    assert told(files.read_text(write(text.encode(encoding)))) == ("Rosa", ["At the café, “Rê”."])


@given(st.lists(st.sampled_from(["Q: ", "A: ", "Rosa: ", "Yes. ", "why? ", "\n", "[x]", ":", "é"])))
def test_any_text_gives_exact_passages_or_a_plain_error(pieces):
    text = "".join(pieces)
    try:
        document = read(text, "Rosa")
    except InputError as error:
        assert "--speaker" in str(error) or "Give a file" in str(error)
        return
    for passage in document.passages:
        for cited in filter(None, (passage.asked, passage.lead, *passage.sentences)):
            assert text[cited.start : cited.end] == cited.quote
