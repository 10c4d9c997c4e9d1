"""Generation over token ids: prefix reuse, several sequences a batch, cancellation.

There is no background thread. Whoever needs a token steps the model, and each step advances
every sequence, so callers on different threads share batches without knowing of each other.
"""

import threading
from collections import deque
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal

import llama_cpp
import numpy as np
from numpy.typing import NDArray

from thinkpersona.errors import InputError, RunError
from thinkpersona.gguf.grammar import Grammar
from thinkpersona.gguf.native import Entry, Model

SEQUENCES = 16
_BATCH = 256
_TOP_K = 40

Finish = Literal["stop", "length", "cancelled", "failed"]


@dataclass(eq=False, kw_only=True)
class Generation:
    """A request, and what has come of it so far."""

    prompt: Sequence[int]
    max_tokens: int
    temperature: float = 0.0
    seed: int = 0
    grammar: Grammar | None = None
    keep_logits: bool = False
    tokens: list[int] = field(default_factory=list)
    logits: list[NDArray[np.float32]] = field(default_factory=list)
    reused: int = 0
    finish: Finish | None = None

    def cancel(self) -> None:
        self.finish = self.finish or "cancelled"


@dataclass(eq=False)
class _Slot:
    """A sequence of the KV cache. It keeps its tokens when idle, for a later prompt to reuse."""

    id: int
    cached: list[int] = field(default_factory=list)
    job: Generation | None = None

    @property
    def reserved(self) -> int:
        return len(self.job.prompt) + self.job.max_tokens if self.job else len(self.cached)


class Engine:
    def __init__(self, path: Path, *, context: int = 4096, gpu_layers: int | None = None) -> None:
        self.model = Model(
            path,
            gpu_layers=gpu_layers,
            n_ctx=context,
            n_batch=_BATCH,
            n_ubatch=_BATCH,
            n_seq_max=SEQUENCES,
            kv_unified=True,
        )
        self.context = context
        self._memory = llama_cpp.llama_get_memory(self.model.context)
        if not self._memory:
            raise InputError(f"{path} is not a language model. Give the GGUF of a chat model.")
        self._vocabulary = llama_cpp.llama_vocab_n_tokens(self.model.vocab)
        self._slots = [_Slot(n) for n in range(SEQUENCES)]  # least recently used first
        self._waiting: deque[Generation] = deque()
        self._turn = threading.Condition()
        self._stepping = False

    def run(self, job: Generation) -> Generator[int, None, None]:
        """The job's tokens as they come. Closing the iterator cancels the job."""
        if not job.prompt or job.max_tokens < 1 or len(job.prompt) + job.max_tokens > self.context:
            raise InputError(
                f"A prompt of {len(job.prompt)} tokens and a reply of {job.max_tokens} don't fit "
                f"a context of {self.context}. Shorten the prompt, or raise the context."
            )
        self._waiting.append(job)
        try:
            given = 0
            while self._wait(job, given):
                yield job.tokens[given]
                given += 1
        finally:
            job.cancel()
        if job.finish == "failed":
            raise RunError("A batch that this reply shared was interrupted or failed. Ask again.")

    def _wait(self, job: Generation, given: int) -> bool:
        """Step, or wait for whoever does, until the job has a new token or has ended."""
        while True:
            with self._turn:
                self._turn.wait_for(
                    lambda: len(job.tokens) > given or job.finish or not self._stepping
                )
                if len(job.tokens) > given or job.finish:
                    return len(job.tokens) > given
                self._stepping = True
            try:
                self._admit()
                self._step()
            except BaseException:
                self._reset()
                raise
            finally:
                with self._turn:
                    self._stepping = False
                    self._turn.notify_all()

    def _reset(self) -> None:
        """After a broken step nobody knows what the cache holds."""
        for slot in self._slots:
            self._truncate(slot, 0)
            if slot.job:
                slot.job.finish, slot.job = slot.job.finish or "failed", None

    def _admit(self) -> None:
        for slot in self._slots:
            if slot.job and slot.job.finish:
                slot.job = None
        while self._waiting:
            job = self._waiting[0]
            idle = [slot for slot in self._slots if not slot.job]
            busy = sum(slot.reserved for slot in self._slots if slot.job)
            if not job.finish:
                if not idle or busy + len(job.prompt) + job.max_tokens > self.context:
                    return
                self._place(job, idle)
            self._waiting.popleft()

    def _place(self, job: Generation, idle: list[_Slot]) -> None:
        # The last token is always run again, since its logits are needed.
        shared = {slot: _common(slot.cached, job.prompt[:-1]) for slot in self._slots}
        donor = max(shared, key=shared.__getitem__)
        size = shared[donor]
        # Cutting the donor back keeps the cache small, but would lose a longer prefix for good.
        slot = donor if donor in idle and 2 * size >= len(donor.cached) else idle[0]
        if slot is donor:
            self._truncate(slot, size)
        else:
            self._truncate(slot, 0)
            if size:
                llama_cpp.llama_memory_seq_cp(self._memory, donor.id, slot.id, 0, size)
            slot.cached = donor.cached[:size]
        slot.job, job.reused = job, len(slot.cached)
        self._slots.remove(slot)
        self._slots.append(slot)
        for other in idle:
            if other is not slot and sum(s.reserved for s in self._slots) > self.context:
                self._truncate(other, 0)

    def _truncate(self, slot: _Slot, size: int) -> None:
        if not llama_cpp.llama_memory_seq_rm(self._memory, slot.id, size, -1):
            size = 0  # A recurrent model can only forget a whole sequence.
            llama_cpp.llama_memory_seq_rm(self._memory, slot.id, 0, -1)
        del slot.cached[size:]

    def _step(self) -> None:
        entries: list[Entry] = []
        sampled: list[tuple[Generation, int]] = []
        running = [(slot, slot.job) for slot in self._slots if slot.job]
        # Sequences that are already speaking go first, so that a long prompt can't starve them.
        for slot, job in sorted(running, key=lambda pair: not pair[1].tokens):
            due = [*job.prompt, *job.tokens][len(slot.cached) :]
            for count, token in enumerate(due[: _BATCH - len(entries)], 1):
                if count == len(due):
                    sampled.append((job, len(entries)))
                entries.append(Entry(token, len(slot.cached), slot.id, count == len(due)))
                slot.cached.append(token)
        if entries:
            self.model.run(entries)
        for job, index in sampled:
            row = llama_cpp.llama_get_logits_ith(self.model.context, index)
            self._extend(job, np.ctypeslib.as_array(row, (self._vocabulary,)))

    def _extend(self, job: Generation, logits: NDArray[np.float32]) -> None:
        if job.finish:
            return
        if job.keep_logits:
            job.logits.append(logits.copy())
        sample = partial(_sample, job=job)
        token = job.grammar.choose(logits, sample) if job.grammar else sample(logits)
        if llama_cpp.llama_vocab_is_eog(self.model.vocab, token):
            job.finish = "stop"
            return
        job.tokens.append(token)
        if len(job.tokens) == job.max_tokens:
            job.finish = "length"


def _common(one: Sequence[int], other: Sequence[int]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(one), len(other)))


def _sample(logits: NDArray[np.float32], job: Generation) -> int:
    if job.temperature <= 0:
        return int(logits.argmax())
    # Seeded by position, so a reply doesn't depend on which others share its batches.
    rng = np.random.default_rng([job.seed, len(job.tokens)])
    top = np.sort(np.argpartition(logits, -_TOP_K)[-_TOP_K:])
    return int(top[(logits[top] / job.temperature + rng.gumbel(size=_TOP_K)).argmax()])
