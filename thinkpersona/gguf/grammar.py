"""Holding a reply to a JSON schema."""

import ctypes
import json
import weakref
from collections.abc import Callable
from typing import Any

import llama_cpp
import numpy as np
from llama_cpp.llama_grammar import json_schema_to_gbnf
from numpy.typing import NDArray

from thinkpersona.errors import InputError

Logits = NDArray[np.float32]
_CANDIDATE = np.dtype([("id", np.intc), ("logit", np.single), ("p", np.single)], align=True)


class Grammar:
    """For one reply: it follows the tokens that were chosen."""

    def __init__(self, vocab: Any, schema: dict[str, Any]) -> None:
        try:
            rules = json_schema_to_gbnf(json.dumps(schema)).encode()
            self._sampler: Any = llama_cpp.llama_sampler_init_grammar(vocab, rules, b"root")
        except (AssertionError, KeyError, ValueError, RecursionError):
            self._sampler = None
        if not self._sampler:
            raise InputError("llama.cpp can't follow this JSON schema. Use a simpler one.")
        weakref.finalize(self, llama_cpp.llama_sampler_free, self._sampler)

    def choose(self, logits: Logits, sample: Callable[[Logits], int]) -> int:
        # The model's own choice is tried first: a pass over the whole vocabulary is slow.
        token = sample(logits)
        if np.isinf(self._allowed(np.array([token]), logits)[0]):
            token = sample(self._allowed(np.arange(len(logits)), logits))
        llama_cpp.llama_sampler_accept(self._sampler, token)
        return token

    def _allowed(self, ids: NDArray[Any], logits: Logits) -> Logits:
        rows = np.zeros(len(ids), _CANDIDATE)
        rows["id"], rows["logit"] = ids, logits[ids]
        candidates = llama_cpp.llama_token_data_array(
            data=rows.ctypes.data_as(llama_cpp.llama_token_data_p),
            size=len(ids),
            selected=-1,
            sorted=False,
        )
        llama_cpp.llama_sampler_apply(self._sampler, ctypes.pointer(candidates))
        return rows["logit"].copy()
