"""A strong chat model's word on whether a sentence in other words still says the same.

The checker is easily fooled, so a retelling must usually keep the narrator's wording. A chat
model is fooled by other sentences, and where both are sure, words may be changed or dropped.
Their order may not: both will pass a sentence that gives a deed to a bystander.
"""

from thinkpersona.agent.instructions import by_example
from thinkpersona.agent.voice import Voice

_TASK = (
    "You compare a sentence with the transcript that it was edited from. It may leave things out, "
    "and may use other words. Reply Same if the transcript says all that it says, of the same "
    "people, times and places. Reply Changed if it adds, guesses, or mixes anything up."
)
_SAME, _CHANGED = "Same", "Changed"
# Invented.
_EXAMPLES = (
    (
        "I was, you know, driving the truck back then for my uncle, who had the dairy, and I did "
        "that till '58.",
        "I drove the truck for my uncle until '58.",
        _SAME,
    ),
    (
        "My sister got the scholarship, and I went to work at the cannery.",
        "I got the scholarship and went to work.",
        _CHANGED,
    ),
    (
        "They had rebuilt about, oh, not even half of the forty houses.",
        "About half of the forty houses were lost.",
        _CHANGED,
    ),
    (
        "What I liked best was the mornings, before anybody was up.",
        "My favorite time was the morning.",
        _SAME,
    ),
    (
        "We moved to Leeds in 1950, and a good while later I opened the shop.",
        "I opened the shop in 1950.",
        _CHANGED,
    ),
    (
        "I was sent to the nuns at seven, and walked there and back.",
        "My school days were hard.",
        _CHANGED,
    ),
)
_SURE = 0.8


def is_same(voice: Voice, said: str, retold: str) -> bool:
    shown = [(_asked(before, after), ruling) for before, after, ruling in _EXAMPLES]
    prompt = by_example(_TASK, shown, _asked(said, retold))
    return voice.chances(prompt, [_SAME, _CHANGED])[_SAME] >= _SURE


def _asked(said: str, retold: str) -> str:
    return f"Transcript: {said}\nSentence: {retold}"
