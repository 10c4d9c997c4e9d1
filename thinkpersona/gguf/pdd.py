"""Persona Dynamic Decoding (arXiv 2603.01438), over token ids.

Published: the importance of an attribute is how much likelier it makes a drafted reply, and the
top k attributes then reward the tokens that they make likelier.

Ours, where the paper is silent: the norm is taken for each candidate token, and the reward is 0
where it vanishes; the previous token's term is 0 at the first step; a negative importance is 0.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, ValidationError

from thinkpersona.errors import InputError
from thinkpersona.gguf.generation import Generation, Logits, log_softmax

if TYPE_CHECKING:
    from thinkpersona.gguf.engine import Engine

_VANISHES = 1e-6


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    k: int = Field(default=2, ge=1, le=8)
    beta: PositiveFloat = 1.0
    attributes: int = Field(default=4, ge=1, le=32)  # how many are weighed
    # Two options of ours, since importances grow with the draft's length.
    unit: bool = False  # scale them to a norm of 1
    cutoff: float = Field(
        default=0.0, ge=0, le=1
    )  # bar tokens below this share of the likeliest one's


def parse(decoding: str) -> Settings | None:
    """`plain`, `pdd`, or `pdd:k=3,unit=true`."""
    name, _, given = decoding.partition(":")
    if decoding == "plain":
        return None
    if name != "pdd":
        raise InputError(f"'{decoding}' is not a decoding. Choose one of: plain, pdd.")
    try:
        pairs = (pair.partition("=") for pair in given.split(",") if pair)
        return Settings.model_validate({key.strip(): value or True for key, _, value in pairs})
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(
            f"PDD's {fault['loc'][0]}: {fault['msg']}. Write it as pdd:k=2,beta=1, with any of: "
            f"{', '.join(Settings.model_fields)}."
        ) from error


def reward(importance: Logits, gains: Logits) -> Logits:
    """R, from I of shape (attributes,) and r of shape (attributes, vocabulary)."""
    norm = np.sqrt((gains * gains).sum(axis=0))
    weighed = (importance[:, None] * gains).sum(axis=0)
    return np.where(norm > _VANISHES, weighed / np.maximum(norm, _VANISHES), 0).astype(np.float32)


@dataclass
class Alignment:
    """The steering of one reply. It remembers the step before."""

    importance: Logits
    settings: Settings
    _before: Logits | None = None

    def __call__(self, logits: Logits, tokens: Sequence[int]) -> Logits:
        scores = log_softmax(logits)
        full, gains = scores[0], scores[0] - scores[1:]
        carried = 0 if self._before is None else self._before[:, tokens[-1], None]
        self._before = gains
        steered = full + reward(self.importance, carried + gains) / np.float32(self.settings.beta)
        if self.settings.cutoff:
            steered[full < full.max() + np.log(self.settings.cutoff)] = -np.inf
        return np.asarray(steered)


def steered(
    engine: "Engine", job: Generation, ablated: Sequence[Sequence[int]], settings: Settings
) -> tuple[Generation, list[float]]:
    """The job under PDD, and the importances. Each ablated prompt lacks one attribute."""
    plain = Generation(
        prompt=job.prompt, max_tokens=job.max_tokens, draft=job.draft, never_first=job.never_first
    )
    draft = engine.complete(plain).tokens if ablated else []
    whole = engine.score(job.prompt, draft)
    importance = [max(whole - engine.score(prompt, draft), 0.0) for prompt in ablated]
    top = sorted(range(len(ablated)), key=lambda n: -importance[n])[: settings.k]
    weights = np.array([importance[n] for n in top], dtype=np.float32)
    if not weights.any():
        return job, importance
    if settings.unit:
        weights /= np.linalg.norm(weights)
    shadows = [ablated[n] for n in top]
    return replace(job, shadows=shadows, steer=Alignment(weights, settings)), importance
