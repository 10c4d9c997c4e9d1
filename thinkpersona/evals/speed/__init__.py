"""`bench`: each ratio, with both of its sides timed in turn in one run, on the invented example."""

import platform
import tempfile
import time
from collections.abc import Collection
from contextlib import ExitStack, closing
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from thinkpersona.evals import systems
from thinkpersona.evals.speed import copies, engine, probe, versions
from thinkpersona.evals.speed.plain_llama import PlainLlama
from thinkpersona.evals.speed.timings import QUESTIONS, Timings
from thinkpersona.gguf import cache, native
from thinkpersona.gguf.chat import ChatGGUF
from thinkpersona.graph_builder import linking
from thinkpersona.graph_builder.indexing import Progress
from thinkpersona.library import EXAMPLE, EXAMPLE_FILE, Library, models
from thinkpersona.library.persona import Persona

LARGER = ("HuggingFaceTB/SmolLM2-1.7B-Instruct", "Q4_0")
SIZES = {"ordinary": 30_000, "large": 300_000}  # words
_SOCIAL = ("Hello!", "Oh, I'm so sorry.", "That's lovely.", "Is this an AI?", "Thank you, goodbye.")
_LATE = 49
_BUILT = 4500  # characters of the example
_COLD_STARTS = 3
# Each is the first timing over the second.
_RATIOS = {
    "first_word_vs_other": ("first_word", "first_word_against"),
    "social_vs_answer": ("social_turn", "answer"),
    "cold_ask_vs_other": ("cold_ask", "cold_ask_against"),
    "turn_vs_stock": ("stock_turn", "turn"),
    "large_turn_vs_ordinary": ("large_turn", "ordinary_turn"),
    "large_build_vs_ordinary": ("large_thousand_words", "ordinary_thousand_words"),
    "build_rate_vs_other": ("build_against", "build"),
    "build_vs_sequential": ("sequential_build", "build"),
    "late_turn_vs_early": ("late_turn", "turn"),
    "pdd_vs_plain": ("pdd_token", "plain_token"),
}


def run(rows: Collection[str], against: Path | None, progress: Progress) -> dict[str, Any]:
    bench = _Bench(against, progress)
    times, figures = bench.times, bench.figures
    # Those in processes of their own come first, before this one holds any model.
    if "start" in rows:
        bench.starts()
    if "careful" in rows:
        bench.careful()
    if "first-answer" in rows:
        bench.first_answers()
    if "build" in rows or "sequential" in rows:
        bench.builds(sequential="sequential" in rows)
    if {"turn", "late", "stock"} & set(rows):
        bench.turns(rows)
    if "size" in rows:
        bench.sizes()
    voice = ChatGGUF(model=models.VOICE).loaded
    if "pdd" in rows:
        engine.steered(bench.persona, voice, times)
    if "engine" in rows:
        figures["engine_vs_llama_bench"] = engine.against_llama_bench(voice.engine, times)
    took = times.medians()
    return {
        "ratios": {
            name: round(took[over] / took[under], 2)
            for name, (over, under) in _RATIOS.items()
            if over in took and under in took
        },
        "seconds": {name: round(seconds, 3) for name, seconds in took.items()},
        **figures,
        "hardware": f"{platform.machine()}, {voice.placement}",
    }


class _Bench:
    def __init__(self, against: Path | None, progress: Progress) -> None:
        self._other = versions.other(against) if against else None
        self._ours, self._progress = versions.ours(), progress
        self._versions = [self._ours, *filter(None, [self._other])]
        self._text = EXAMPLE_FILE.read_text(encoding="utf-8")
        self._opening = self._text[:_BUILT].rpartition("\n\n")[0]
        self.persona = Library().open(EXAMPLE, on_progress=progress)
        self.times, self.figures = Timings(), dict[str, Any]()

    def starts(self) -> None:
        """The first `ask` isn't timed: it makes what is missing, and fills the system's cache."""
        peaks = []
        for done, question in enumerate((probe.OPENING, *QUESTIONS[:_COLD_STARTS])):
            self._progress("Timing cold starts", done, _COLD_STARTS + 1)
            for version in self._versions:
                seconds, peak = version.command("ask", EXAMPLE, question)
                if done:
                    self.times.add({f"cold_ask{version.suffix}": seconds})
                    peaks += [peak] if version is self._ours else []
        others = {"help": ["--help"], "list": ["list"], "show": ["show", EXAMPLE]}
        took = {name: self._ours.command(*command)[0] for name, command in others.items()}
        took = {"ask": self.times.medians()["cold_ask"], **took}
        self.figures["cold_start_seconds"] = {name: round(s, 2) for name, s in took.items()}
        self.figures["peak_memory_mb"] = round(max(peaks) / 1e6)

    def careful(self) -> None:
        cache.prepared(models.CAREFUL_MODEL, models.quant(models.CAREFUL_MODEL))
        self._progress("Asking the careful model", 0, 1)
        seconds, peak = self._ours.command("ask", EXAMPLE, QUESTIONS[0], "--model", models.CAREFUL)
        self.times.add({"cold_ask_careful": seconds})
        self.figures["peak_memory_careful_mb"] = round(peak / 1e6)

    def first_answers(self) -> None:
        text = copies.interview(self._text, self.persona.narrator, SIZES["ordinary"])
        for done, version in enumerate(self._versions):
            self._progress("Timing a new persona's first answer", done, len(self._versions))
            version.command("ask", EXAMPLE, probe.OPENING)  # Any model is converted by now.
            with version.probe() as call:
                work = partial(call, "first_answer", text)
                self.times.time(f"first_answer{version.suffix}", work)

    def builds(self, *, sequential: bool) -> None:
        """Every side also indexes the passages and verifies the facts."""
        for done, version in enumerate(self._versions):
            self._progress("Timing builds", done, len(self._versions))
            with version.probe() as call:
                call("warm")
                self.times.add(took := call("build", self._opening))
            rate = 60 * len(self._opening.split()) / took[f"build{version.suffix}"]
            self.figures[f"words_built_a_minute{version.suffix}"] = round(rate)
        if sequential:
            self.persona.load()
            (plain := PlainLlama(model=models.VOICE)).invoke("Hello.", max_tokens=1)
            with tempfile.TemporaryDirectory() as home:
                self._build("sequential_build", Library(home), "new", plain)

    def turns(self, rows: Collection[str]) -> None:
        persona, times, inside = self.persona, self.times, 0.0
        persona.load()
        replies = [persona.ask(probe.OPENING)]
        with ExitStack() as running:
            other, larger = None, None
            if "turn" in rows and self._other:
                (other := running.enter_context(self._other.probe()))("warm")
            if "stock" in rows:
                larger = PlainLlama(model=cache.prepared(*LARGER))
                systems.plain_retrieval(persona, larger)(probe.OPENING, [])
            for done, question in enumerate(QUESTIONS):
                self._progress("Timing turns", done, len(QUESTIONS))
                models.rerank.cache_clear()
                inside -= native.Model.seconds
                seconds, reply = probe.turn(persona, question, replies[:1])
                inside += native.Model.seconds
                times.add(seconds | ({"answer": seconds["turn"]} if reply.citations else {}))
                replies.append(reply)
                if other is not None:
                    times.add(other("ask", question))
                if larger:
                    alike = larger.model_copy(update={"as_long_as": reply.text})
                    answer = systems.plain_retrieval(persona, alike)
                    times.time("stock_turn", partial(answer, question, []))
                if "late" in rows:
                    # Half a round on, so that the engine no longer holds this question's prompts.
                    later = QUESTIONS[(done + len(QUESTIONS) // 2) % len(QUESTIONS)]
                    history = [*islice(cycle(replies), _LATE - 1), replies[0]]
                    times.time("late_turn", partial(persona.ask, later, history=history))
        for message in _SOCIAL if "turn" in rows else ():
            times.time("social_turn", partial(persona.ask, message, history=replies[:1]))
        self.figures["outside_the_models"] = round(1 - inside / sum(times.each["turn"]), 3)

    def sizes(self) -> None:
        """Turns with a persona of each size, and then a further text built into each."""
        self.persona.load()
        models.encoder(models.ANALYST)
        voice = ChatGGUF(model=models.VOICE).loaded.engine
        with tempfile.TemporaryDirectory() as home, ExitStack() as opened:
            library, talks = Library(home), {}
            for name, length in SIZES.items():
                persona = self._grown(library, name, length)
                opened.enter_context(closing(persona.runtime.store))
                first = self.times.time(f"{name}_first_turn", partial(persona.ask, probe.OPENING))
                talks[name] = partial(persona.ask, history=[first])
            for done, question in enumerate(QUESTIONS):
                self._progress("Timing turns of each size", done, len(QUESTIONS))
                for name, ask in talks.items():
                    voice.reset()  # Neither may find the other's prompts in it.
                    self.times.time(f"{name}_turn", partial(ask, question))
            for name, length in SIZES.items():
                voice.reset()
                # A build ends with a pass over the whole record, which all of its words share.
                own, shared = self._build(f"{name}_addition", library, name)
                per_word = own / len(self._opening.split()) + shared / length
                self.times.add({f"{name}_thousand_words": 1000 * per_word})

    def _grown(self, library: Library, name: str, length: int) -> Persona:
        example = self.persona.runtime.store
        shard, count = example.shard(example.sources()[0]), round(length / len(self._text.split()))
        with closing(library.catalog.stores.open(name)) as store, store.change():
            for seed in range(count):
                self._progress(f"Making a persona of {length:,} words", seed, count)
                store.put(copies.copy(shard, seed) if seed else shard, example.embedder or "")
            linking.link(store)
        return library.open(name)

    def _build(
        self, timing: str, library: Library, name: str, model: ChatGGUF | None = None
    ) -> tuple[float, float]:
        """The seconds of the stages that go through the new text, and those of all the rest."""
        reports: dict[str, list[float]] = {}

        def progress(stage: str, done: int, total: int) -> None:
            reports.setdefault(stage, []).append(time.perf_counter())
            self._progress(stage, done, total)

        build = partial(library.build, name, text=self._opening, model=model, on_progress=progress)
        self.times.time(timing, build).runtime.store.close()
        own = sum(stage[-1] - stage[0] for stage in reports.values())
        return own, self.times.each[timing][-1] - own
