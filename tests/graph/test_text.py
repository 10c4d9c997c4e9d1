import pytest
from hypothesis import given
from hypothesis import strategies as st

from thinkpersona.english import narration, sentences, words
from thinkpersona.graph import person


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Dr. J. R. Vale came. So did I. We ate.",
            ["Dr. J. R. Vale came.", "So did I.", "We ate."],
        ),
        ('"We left. It rained," he said.', ['"We left.', 'It rained," he said.']),
        ('"Why?" she asked. Nobody knew.', ['"Why?" she asked.', "Nobody knew."]),
        ("It cost $3.50 then.", ["It cost $3.50 then."]),
        ("我在成都长大。那里很好。", ["我在成都长大。", "那里很好。"]),
        ("A TITLE\nThe story starts.", ["A TITLE", "The story starts."]),
        (" \n ", []),
    ],
)
def test_sentences(text, expected):
    assert sentences.texts(text) == expected


def test_a_wrapped_line_does_not_end_a_sentence():
    text = "That was the year that we packed up the wagon and moved over to\nCork with my aunt."
    assert sentences.texts(text) == [text]


@given(st.text(alphabet='ab I.?!,"\n。', max_size=60), st.integers(1, 40))
def test_sentences_lose_no_character_and_are_bounded(piece, repeats):
    text = piece * repeats
    found = sentences.texts(text)
    assert "".join("".join(found).split()) == "".join(text.split())
    assert all(len(sentence.split()) <= 80 and len(sentence) <= 600 for sentence in found)


@pytest.mark.parametrize(
    ("claim", "evidence", "missing"),
    [
        ("I met Tom in Cork.", "I met him in Cork.", {"tom"}),
        ("We had 21 cows.", "We had twenty-one cows.", set()),
        ("We had six cows.", "We had 7 cows.", {"6"}),
        ("I left in 1942.", "I left in '42.", set()),
        ("I left in 1942.", "I was 42 when I left.", {"1942"}),
        ("It paid $1,200.", "It paid 1200 dollars.", set()),
        ("I knew José's aunt.", "Jose had an aunt.", set()),
    ],
)
def test_unsupported_names_and_numbers(claim, evidence, missing):
    assert words.unsupported(claim, evidence) == missing


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("And where were you born?", "where was I born?"),
        ("Who taught you to row?", "Who taught me to row?"),
        ("Can you tell me what your father did?", "what my father did?"),
        ("Did you fight in World War I?", "Did I fight in World War I?"),
        ("Were you in the U.S. Navy?", "was I in the U.S. Navy?"),
        ("Did you know my aunt?", "Did I know the visitor's aunt?"),
    ],
)
def test_first_person(question, expected):
    assert person.first_person(question) == expected


def test_a_yes_no_question_as_a_statement():
    assert person.statement("Did you ever sing?") == "I did sing."
    assert person.statement("Was your mother strict?", denied=True) == "my mother was not strict."


@pytest.mark.parametrize(
    ("told", "own"),
    [
        ("Rosa sold her shop. She left.", "I sold my shop. I left."),
        ("Rosa paid her sister, and she left.", "I paid my sister, and she left."),
        ("Rosa met Bea. Bea sang. She left.", "I met Bea. Bea sang. She left."),
        ("I named her Rosa. She left.", "I named her Rosa. She left."),
    ],
)
def test_a_writers_she_is_the_narrator_until_somebody_else_is_named(told, own):
    assert " ".join(narration.as_self(sentences.texts(told), "Rosa Vale")) == own
