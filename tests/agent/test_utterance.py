import pytest
from hypothesis import given
from hypothesis import strategies as st

from thinkpersona.agent.speak.utterance import Utterance


@pytest.mark.parametrize(
    ("pieces", "said"),
    [
        (["plan</thi", "nk>Hello"], ["Hello"]),
        (["<think>One. Two. Three more", "</think>", "Hello."], ["Hello."]),
        (["<think>never closed. At all."], []),
        (["I left.\nUs", "er: Why?\nRosa: Work."], ["I left."]),
        (["Rosa: I left. Then I"], ["I left."]),
        (["I met Dr", ". Ash. He", " sang."], ["I met Dr. Ash.", "He sang."]),
    ],
)
def test_only_the_narrators_whole_sentences_come_out(pieces, said):
    assert list(Utterance(pieces, "Rosa")) == said


@given(st.integers(1, 30))
def test_the_size_of_the_pieces_makes_no_difference(size):
    text = '<think>Why. Not.</think>Mr. J. Ash came. "Why?" he asked. It cost 3.50 then.\nQ: More?'
    pieces = [text[start : start + size] for start in range(0, len(text), size)]
    expected = ["Mr. J. Ash came.", '"Why?" he asked.', "It cost 3.50 then."]
    assert list(Utterance(pieces, "Rosa")) == expected
