"""Whatever the layout and the names, the narrator gets exactly her words, or the user is told."""

import random

import pytest

from tests.graph_builder.layouts import LAYOUTS, Said
from thinkpersona import InputError
from thinkpersona.graph_builder import reading

NAMES = [
    *("Edna Marsh", "Mary's iPhone", "mary okafor", "Nowak, Eva Jane", "iPad (2)", "DOYLE"),
    *("Bello, Ada (Archives)", "Tom Reed (he/him)", "m.okafor@example.org", "+44 7700 900123"),
    *(
        "Gran 💐",
        "Harbour Voices | Ann",
        "Dr. Ann Reed, PhD",
        "Galaxy S21",
        "李明",
        "Zoë O'Neil-Day",
    ),
    *("Room 4, Library", "Will", "Speaker 1", "Speaker 10", "Edna's daughter", "Bea & Tom"),
    *("Ivy Hart [Guest]", "José de la Cruz", "user_1984", "Sam Cole Jr.", "Note Taker"),
]
ASKED = [
    "I trained as a dentist in Lagos. Where did you grow up?",
    "What was your first job?",
    "My own mother sold cloth, and I kept her books for a while. What did your mother do?",
    "Why?",
    "Did you like it?",
    "How did you meet your husband?",
]
REMARKS = ["I broke my ankle in Austria.", "Mm-hmm.", "tell me about the school", "Right"]
TOLD = [
    "I grew up in Whitby, above the chandlery. My father mended nets there all his life.",
    "Yes.",
    "The rule was simple: nobody left before 5:30, and nobody talked.",
    "We had three things - a boat, a shed and a debt. We paid it off in 1956.",
    "I was a telephone operator for thirty years, at the exchange on Flowergate.",
    "He asked me, “Can you dance?” I could not, but I went.",
    "oh it was cold in that house and we all slept in the one bed",
    "Mother said: never borrow. So I never did.",
]


def dialogue(rng):
    narrator, asker, guest = rng.sample(NAMES, 3)
    turns = []
    for number in range(rng.choice([2, 3, 8])):
        remarks = number > 1 and rng.random() < 0.3
        turns += [(asker, rng.choice(REMARKS if remarks else ASKED))]
        turns += [(narrator, text) for text in rng.sample(TOLD, rng.choice([1, 1, 1, 2]))]
    if rng.random() < 0.4:  # Someone looks in, and speaks once.
        turns.insert(rng.randint(2, len(turns)), (guest, "I have brought the tea from Kenya."))
    return narrator, [Said(*turn, 5 + 9 * n) for n, turn in enumerate(turns)]


def outcome(path, narrator, talk):
    try:
        document = reading.read(path, speaker=narrator, recorded=None, known=None)
    except InputError:
        return "told"
    hers = " ".join(said.text for said in talk if said.speaker == narrator)
    if " ".join(passage.text for passage in document.passages).split() == hers.split():
        return "exact"
    return "told" if reading.inspect(path, narrator)[1] else "misread"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_no_layout_is_silently_misread(write, layout):
    outcomes = []
    for seed in range(12):
        narrator, talk = dialogue(random.Random(f"{layout} {seed}"))
        outcomes.append(outcome(write(LAYOUTS[layout](talk), layout), narrator, talk))
    assert "misread" not in outcomes
    assert outcomes.count("exact") >= 9
