"""The chances of a few given replies, read from the logits where they part."""

from collections.abc import Sequence

import numpy as np

from thinkpersona.gguf.engine import Engine
from thinkpersona.gguf.generation import Generation, log_softmax

_LEAST = 1e-9


def chances(
    engine: Engine, prompt: Sequence[int], replies: Sequence[Sequence[int]]
) -> tuple[list[float], int]:
    """As if a grammar allowed these alone: they sum to 1, and a long reply pays nothing for its
    length. With how much of the prompt was cached."""
    found, reused = [0.0] * len(replies), None
    forks = [(list(range(len(replies))), 0, 1.0)]  # the replies that share a start, its length
    while forks:
        group, depth, share = forks.pop()
        branches: dict[int | None, list[int]] = {}
        for n in group:
            branches.setdefault(replies[n][depth] if depth < len(replies[n]) else None, []).append(
                n
            )
        weights = dict.fromkeys(branches, 1.0)
        if len(branches) > 1:
            start = [*prompt, *replies[group[0]][:depth]]
            job = engine.complete(Generation(prompt=start, max_tokens=1, keep_logits=True))
            reused = job.reused if reused is None else reused
            odds = np.exp(log_softmax(job.logits[0]).astype(np.float64))
            weights = {token: float(odds[token]) for token in branches if token is not None}
            if None in branches:  # A reply that ends here has all that the longer ones leave.
                weights[None] = max(1 - sum(weights.values()), _LEAST)
        for token, members in branches.items():
            part = share * weights[token] / sum(weights.values())
            if token is not None and len(members) > 1:
                forks.append((members, depth + 1, part))
            else:
                for n in members:
                    found[n] = part / len(members)
    return found, reused or 0
