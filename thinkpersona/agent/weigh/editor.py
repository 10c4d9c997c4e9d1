"""The editor: a tuned encoder that hears one sentence alone, as a stranger would."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from thinkpersona.gguf.encoder import SpanLogits

MAX_TOKENS = 96
_STRAIGHT = str.maketrans("‘’“”", "''\"\"")


class Sound(NamedTuple):
    """Each is a chance."""

    opens: float = 1.0  # that nothing in it points back at what was said before
    clear: float = 1.0  # that it is neither clumsy nor empty
    unfit: float = 0.0  # that it is garbled, or talk about the interview
    hangs: float = 0.0  # that it only sets up what comes next


Edit = Callable[[str], Sound]


def shown(sentence: str) -> str:
    return sentence.translate(_STRAIGHT)


def sound(spans: "Callable[[str], SpanLogits]", sentence: str) -> Sound:
    logits = spans(shown(sentence)).logits.mean(axis=0)
    return Sound(*np.exp(-np.logaddexp(0, -logits)).tolist())
