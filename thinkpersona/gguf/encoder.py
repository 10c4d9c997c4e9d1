"""BERT and RoBERTa on llama.cpp: embeddings, pair classifiers and answer spans.

llama.cpp computes the hidden states. The small output heads and the exact tokenizer travel in
the GGUF's metadata (see `convert_encoder`) and are applied here.
"""

import base64
import threading
from pathlib import Path
from typing import Any, NamedTuple

import llama_cpp
import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from thinkpersona.errors import RunError
from thinkpersona.gguf.native import Entry, Model

HEADS_KEY = "thinkpersona.heads"
TOKENIZER_KEY = "tokenizer.huggingface.json"
SEGMENT_OFFSET_KEY = "thinkpersona.segment_offset"

Floats = NDArray[np.float32]


class SpanLogits(NamedTuple):
    encoding: Encoding
    logits: Floats  # (tokens, outputs): an answer's start and end come first


def prepare(tokenizer: Tokenizer, max_tokens: int) -> Tokenizer:
    """Set a tokenizer up as inference uses it, so that training can use it the same way."""
    tokenizer.no_padding()
    tokenizer.enable_truncation(max_tokens)
    tokenizer.encode_special_tokens = True  # "[SEP]" in a transcript stays text.
    return tokenizer


class Encoder:
    """Safe across threads."""

    def __init__(self, path: Path, *, max_tokens: int = 256, gpu_layers: int | None = None) -> None:
        self.model = Model(
            path,
            gpu_layers=gpu_layers,
            n_ctx=max_tokens,
            n_batch=max_tokens,
            n_ubatch=max_tokens,
            embeddings=True,
            pooling_type=llama_cpp.LLAMA_POOLING_TYPE_NONE,
        )
        tokenizer, heads = self.model.metadata(TOKENIZER_KEY), self.model.metadata(HEADS_KEY)
        if not tokenizer or not heads:
            raise RunError(f"{path} is not one of our encoders. Make it with thinkpersona convert.")
        self._tokenizer = prepare(Tokenizer.from_str(tokenizer), max_tokens)
        self._heads = safetensors.numpy.load(base64.b64decode(heads))
        self._offset = int(self.model.metadata(SEGMENT_OFFSET_KEY) or 0)
        self._width = llama_cpp.llama_model_n_embd(self.model.weights)
        self._lock = threading.Lock()

    def embed(self, text: str) -> Floats:
        """The mean of the states, at unit length."""
        mean: Floats = self._states(self._encode(text)).mean(axis=0)
        return mean / np.float32(np.linalg.norm(mean))

    def classify(self, first: str, second: str) -> Floats:
        """A cross-encoder's logits for the pair."""
        state = self._states(self._encode(first, second))[0]
        return self._head("classifier", np.tanh(self._head("pooler", state)))

    def spans(self, *texts: str) -> SpanLogits:
        """Every token's logits, of one text or of a question and its context."""
        encoding = self._encode(*texts)
        return SpanLogits(encoding, self._head("qa_outputs", self._states(encoding)))

    def _head(self, head: str, states: Floats) -> Floats:
        # einsum keeps clear of BLAS, whose spinning threads would fight llama.cpp's for the cores.
        product = np.einsum("...i,oi->...o", states, self._heads[f"{head}.weight"])
        return np.asarray(product + self._heads[f"{head}.bias"], dtype=np.float32)

    def _encode(self, *texts: str) -> Encoding:
        sound: list[Any] = [text.encode(errors="replace").decode() for text in texts]
        return self._tokenizer.encode(*sound)

    def _states(self, encoding: Encoding) -> Floats:
        """(tokens, width)"""
        pairs = enumerate(zip(encoding.ids, encoding.type_ids, strict=True))
        entries = [Entry(token + kind * self._offset, n, 0, True) for n, (token, kind) in pairs]
        with self._lock:
            self.model.run(entries, encode=True)
            states = llama_cpp.llama_get_embeddings(self.model.context)
            return np.ctypeslib.as_array(states, (len(entries), self._width)).copy()
