"""One request to the engine: how its next token is chosen, and what has come of it so far."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from thinkpersona.gguf.grammar import Grammar

Logits = NDArray[np.float32]
Finish = Literal["stop", "length", "cancelled", "failed"]
# (streams, vocabulary) and the tokens so far -> the logits to choose from
Steer = Callable[[Logits, Sequence[int]], Logits]

_TOP_K = 40
_RUN = 4  # tokens
_MIN_MATCH = 2
_MAX_DRAFT = 8


@dataclass(eq=False, kw_only=True)
class Generation:
    prompt: Sequence[int]
    max_tokens: int
    temperature: float = 0.0
    seed: int = 0
    grammar: "Grammar | None" = None
    draft: bool = False  # whether to guess ahead where the reply copies from its prompt
    never_first: Sequence[int] = ()  # tokens that may not open the reply
    unrepeated: bool = False  # whether no run of its own tokens may come twice
    forced: Sequence[int] = ()  # a reply to score, in place of choosing one
    shadows: Sequence[Sequence[int]] = ()  # more prompts, which the same tokens continue
    steer: Steer | None = None  # gets the prompt's logits and then each shadow's
    keep_logits: bool = False
    tokens: list[int] = field(default_factory=list)
    logits: list[Logits] = field(default_factory=list)
    log_probability: float = 0.0  # of the forced tokens
    reused: int = 0
    finish: Finish | None = None

    @property
    def prompts(self) -> list[Sequence[int]]:
        return [self.prompt, *self.shadows]

    @property
    def size(self) -> int:
        """The most tokens of the cache that it may come to hold."""
        return sum(len(prompt) + self.max_tokens for prompt in self.prompts)

    def cancel(self) -> None:
        self.finish = self.finish or "cancelled"

    def guesses(self, *, drafts: bool) -> Sequence[int]:
        """Tokens to run ahead of choosing them. A wrong one costs time, and changes no choice."""
        ahead = self.forced[len(self.tokens) :]
        if drafts and self.draft and self.tokens and not self.steer:
            ahead = _copied([*self.prompt, *self.tokens])
        return ahead[: max(self.max_tokens - len(self.tokens) - 1, 0)]

    def allowed(self, logits: Logits) -> Logits:
        """Of one stream or several. They stay finite, since steering subtracts them."""
        barred = self.never_first if not self.tokens else self._repeating()
        if not barred:
            return logits
        lowered = logits.copy()
        lowered[..., list(barred)] = logits.min()
        return lowered

    def extend(self, logits: Logits, ends: Callable[[int], bool]) -> None:
        if self.finish:
            return
        if self.keep_logits:
            self.logits.append(logits.copy())
        if self.forced:
            token = self.forced[len(self.tokens)]
            self.log_probability += float(log_softmax(logits)[token])
        else:
            token = self.grammar.choose(logits, self._pick) if self.grammar else self._pick(logits)
            if ends(token):
                self.finish = "stop"
                return
        self.tokens.append(token)
        if len(self.tokens) == self.max_tokens:
            self.finish = "length"

    def _repeating(self) -> list[int]:
        """The tokens that would end a run which the reply has had already."""
        said, lead = self.tokens, _RUN - 1
        starts = range(len(said) - lead) if self.unrepeated else ()
        return [said[at + lead] for at in starts if said[at : at + lead] == said[-lead:]]

    def _pick(self, logits: Logits) -> int:
        if self.temperature <= 0:
            return int(logits.argmax())
        # Seeded by position, so a reply doesn't depend on which others share its batches.
        rng = np.random.default_rng([self.seed, len(self.tokens)])
        top = np.sort(np.argpartition(logits, -_TOP_K)[-_TOP_K:])
        return int(top[(logits[top] / self.temperature + rng.gumbel(size=_TOP_K)).argmax()])


def log_softmax(logits: Logits) -> Logits:
    """Along the last axis."""
    shifted = logits - logits.max(axis=-1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True)))


def _copied(tokens: list[int]) -> list[int]:
    """What followed the last few tokens where they stood before. A longer match earns more."""
    best, at = 0, 0
    for end in (n for n, token in enumerate(tokens[:-1]) if token == tokens[-1]):
        size = 1
        while size <= min(end, _MAX_DRAFT) and tokens[end - size] == tokens[-1 - size]:
            size += 1
        if size > best:
            best, at = size, end + 1
    return tokens[at : at + min(best, _MAX_DRAFT)] if best >= _MIN_MATCH else []
