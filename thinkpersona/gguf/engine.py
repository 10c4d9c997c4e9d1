"""Generation over token ids: prefix reuse, several sequences a batch, drafts, cancellation.

There is no background thread. Whoever needs a token steps the model, and each step advances
every sequence, so callers on different threads share batches without knowing of each other.
"""

import threading
from collections import deque
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import llama_cpp
import numpy as np

from thinkpersona.errors import InputError, RunError
from thinkpersona.gguf.generation import Generation, Logits
from thinkpersona.gguf.native import Entry, Model

SEQUENCES = 16
_BATCH = 256
_KEPT = 6  # idle sequences. Every token of the cache slows attention, in use or not.
_DRAFTING = 2  # sequences at most. With more, a batch has no spare arithmetic to guess with.


@dataclass(eq=False)
class _Slot:
    """A sequence of the KV cache. It keeps its tokens when idle, for a later prompt to reuse."""

    id: int
    cached: list[int] = field(default_factory=list)
    job: Generation | None = None
    prompt: Sequence[int] = ()  # the job's own, or one of its shadows
    logits: Logits | None = None  # waiting for those of the job's other streams

    @property
    def reserved(self) -> int:
        return len(self.prompt) + self.job.max_tokens if self.job else len(self.cached)


class Engine:
    def __init__(
        self,
        path: Path,
        *,
        context: int = 4096,
        gpu_layers: int | None = None,
        adapter: Path | None = None,
    ) -> None:
        self.model = Model(
            path,
            gpu_layers=gpu_layers,
            n_ctx=context,
            n_batch=_BATCH,
            n_ubatch=_BATCH,
            n_seq_max=SEQUENCES,
            kv_unified=True,
        )
        self.context, self.adapter = context, None
        if adapter:
            from thinkpersona.gguf import lora  # The converter's libraries are slow to import.

            self.adapter = lora.attach(self.model, adapter)
        self._memory = llama_cpp.llama_get_memory(self.model.context)
        if not self._memory:
            raise InputError(f"{path} is not a language model. Give the GGUF of a chat model.")
        self._vocabulary = llama_cpp.llama_vocab_n_tokens(self.model.vocab)
        # Such a model can't take a wrong guess back.
        self._rewinds = not any(
            check(self.model.weights)
            for check in (llama_cpp.llama_model_is_recurrent, llama_cpp.llama_model_is_hybrid)
        )
        self._slots = [_Slot(n) for n in range(SEQUENCES)]  # least recently used first
        self._waiting: deque[Generation] = deque()
        self._turn = threading.Condition()
        self._stepping = False

    def run(self, job: Generation) -> Generator[int, None, None]:
        """The job's tokens as they come. Closing the iterator cancels the job."""
        fits = job.size <= self.context and len(job.prompts) <= SEQUENCES
        if not all(job.prompts) or job.max_tokens < 1 or not fits:
            raise InputError(
                f"A prompt of {sum(map(len, job.prompts))} tokens and a reply of {job.max_tokens} "
                f"don't fit a context of {self.context}. Shorten the prompt, or raise the context."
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

    def complete(self, job: Generation) -> Generation:
        deque(self.run(job), maxlen=0)
        return job

    def score(self, prompt: Sequence[int], reply: Sequence[int]) -> float:
        """log p(reply | prompt)"""
        job = Generation(prompt=prompt, max_tokens=len(reply), forced=reply)
        return self.complete(job).log_probability if reply else 0.0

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
                self.reset()
                raise
            finally:
                with self._turn:
                    self._stepping = False
                    self._turn.notify_all()

    def reset(self) -> None:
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
            busy = [slot.reserved for slot in self._slots if slot.job]
            if not job.finish:
                if len(busy) + len(job.prompts) > SEQUENCES or sum(busy) + job.size > self.context:
                    return
                job.reused, *_ = [self._place(job, prompt) for prompt in job.prompts]
                self._make_room()
            self._waiting.popleft()

    def _place(self, job: Generation, prompt: Sequence[int]) -> int:
        """Give a stream the latest slot, and return how much of its prompt was cached."""
        # The last token is always run again, since its logits are needed.
        shared = {slot: _common(slot.cached, prompt[:-1]) for slot in self._slots}
        donor = max(shared, key=shared.__getitem__)
        size = shared[donor]
        # Cutting the donor back keeps the cache small, but would lose a longer prefix for good.
        if not donor.job and 2 * size >= len(donor.cached):
            slot = donor
        else:
            slot = next(slot for slot in self._slots if not slot.job)
        self._truncate(slot, size if slot is donor else 0)
        if size and slot is not donor:
            llama_cpp.llama_memory_seq_cp(self._memory, donor.id, slot.id, 0, size)
            slot.cached = donor.cached[:size]
        slot.job, slot.prompt, slot.logits = job, prompt, None
        self._slots.remove(slot)
        self._slots.append(slot)
        return len(slot.cached)

    def _make_room(self) -> None:
        idle = [slot for slot in self._slots if not slot.job and slot.cached]
        for slot in idle:
            if slot not in idle[-_KEPT:] or sum(s.reserved for s in self._slots) > self.context:
                self._truncate(slot, 0)

    def _truncate(self, slot: _Slot, size: int) -> None:
        if not llama_cpp.llama_memory_seq_rm(self._memory, slot.id, size, -1):
            size = 0  # A recurrent model can only forget a whole sequence.
            llama_cpp.llama_memory_seq_rm(self._memory, slot.id, 0, -1)
        del slot.cached[size:]

    def _step(self) -> None:
        entries: list[Entry] = []
        ready: list[tuple[_Slot, Generation, int, Sequence[int]]] = []
        running = [(slot, slot.job) for slot in self._slots if slot.job]
        drafts = self._rewinds and len(running) <= _DRAFTING
        # Sequences that are already speaking go first, so that a long prompt can't starve them.
        for slot, job in sorted(running, key=lambda pair: not pair[1].tokens):
            due = [*slot.prompt, *job.tokens][len(slot.cached) :]
            room = _BATCH - len(entries)
            ahead = job.guesses(drafts=drafts)[: max(room - len(due), 0)]
            if 0 < len(due) <= room:
                ready.append((slot, job, len(entries) + len(due) - 1, ahead))
            for count, token in enumerate([*due[:room], *ahead], 1):
                entries.append(Entry(token, len(slot.cached), slot.id, count >= len(due)))
                slot.cached.append(token)
        if entries:
            self.model.run(entries)
        for slot, job, index, ahead in ready:
            if job.steer:
                slot.logits = self._logits(index).copy()
                self._steer(job)
                continue
            for offset, guess in enumerate([*ahead, None]):
                job.extend(job.allowed(self._logits(index + offset)), self._ends)
                if job.finish or job.tokens[-1] != guess:
                    if offset < len(ahead):
                        self._truncate(slot, len(slot.cached) - len(ahead) + offset)
                    break

    def _steer(self, job: Generation) -> None:
        """Choose one token for all of the job's streams, once each has its logits."""
        slots = [slot for slot in self._slots if slot.job is job]  # in the order of its prompts
        rows = [slot.logits for slot in slots if slot.logits is not None]
        if job.steer and len(rows) == len(slots):
            job.extend(job.steer(job.allowed(np.stack(rows)), job.tokens), self._ends)
            for slot in slots:
                slot.logits = None

    def _logits(self, index: int) -> Logits:
        row = llama_cpp.llama_get_logits_ith(self.model.context, index)
        return np.ctypeslib.as_array(row, (self._vocabulary,))

    def _ends(self, token: int) -> bool:
        return bool(llama_cpp.llama_vocab_is_eog(self.model.vocab, token))


def _common(one: Sequence[int], other: Sequence[int]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(one), len(other)))
