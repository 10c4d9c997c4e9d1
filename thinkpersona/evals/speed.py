"""`bench`: each ratio, with both of its sides timed in turn in one run, on the invented example."""

import json
import platform
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import psutil

from thinkpersona.agent.reply import Reply
from thinkpersona.errors import RunError
from thinkpersona.evals import systems
from thinkpersona.evals.plain_llama import PlainLlama
from thinkpersona.gguf import cache, native, pdd
from thinkpersona.gguf.chat import ChatGGUF
from thinkpersona.gguf.engine import Engine
from thinkpersona.gguf.generation import Generation
from thinkpersona.gguf.template import Message
from thinkpersona.graph_builder.indexing import Progress
from thinkpersona.library import EXAMPLE, EXAMPLE_FILE, Library, models
from thinkpersona.library.persona import Persona
from thinkpersona.methods import pdd as steering
from thinkpersona.system import hardware

LARGER = ("HuggingFaceTB/SmolLM2-1.7B-Instruct", "Q4_0")
# Five that the example answers and two that it doesn't, about as in a real conversation.
QUESTIONS = (
    "Where were you born?",
    "Why did you turn down the scholarship?",
    "What was your first car?",
    "Who was Bernadette Roy?",
    "What do you believe about breaking rules?",
    "Which instrument did your brother play?",
    "When did you get your pilot's license?",
)
_LATE = 49
_BUILT = 4500  # characters of the example
_PROMPT, _REPLY, _REPEATS = 128, 32, 3

Times = defaultdict[str, list[float]]


def run(progress: Progress) -> dict[str, Any]:
    persona = Library().open(EXAMPLE, on_progress=progress)
    starts = _starts()  # before this process holds any model
    voice, times = ChatGGUF(model=models.VOICE), Times(list)
    persona.runtime.models().load(None)
    _turns(persona, times, progress)
    words = _builds(times, progress)
    _steering(persona, voice, times)
    engine = _engine(voice.loaded.engine, times)
    took = {name: median(values) for name, values in times.items()}
    ratios = {
        "turn_vs_stock": took["stock_turn"] / took["turn"],
        "build_vs_sequential": took["sequential_build"] / took["build"],
        "late_turn_vs_early": took["late_turn"] / took["turn"],
        "pdd_vs_plain": took["pdd_token"] / took["plain_token"],
    }
    return {
        "ratios": {name: round(ratio, 2) for name, ratio in ratios.items()},
        "engine_vs_llama_bench": engine,
        "outside_the_models": round(1 - sum(times["in_models"]) / sum(times["turn"]), 3),
        "seconds": {name: round(took[name], 3) for name in took if name != "in_models"},
        "words_built_a_minute": round(60 * words / took["build"]),
        **starts,
        "hardware": f"{platform.machine()}, {voice.placement}",
    }


def _timed(times: Times, name: str, work: Callable[[], Any]) -> Any:
    models.rerank.cache_clear()  # Neither side may live off the other's search.
    start = time.perf_counter()
    result = work()
    times[name].append(time.perf_counter() - start)
    return result


def _turns(persona: Persona, times: Times, progress: Progress) -> None:
    plain_llama = systems.plain_retrieval(persona, PlainLlama(model=cache.prepared(*LARGER)))
    plain_llama("Who was your husband?", [])
    replies = [persona.ask("Who was your husband?")]
    for done, question in enumerate(QUESTIONS):
        progress("Timing turns", done, len(QUESTIONS))
        replies.append(_turn(persona, question, replies[:1], times))
        _timed(times, "stock_turn", partial(plain_llama, question, []))
        # Half a round on, so that the engine no longer holds this question's prompts.
        later = QUESTIONS[(done + len(QUESTIONS) // 2) % len(QUESTIONS)]
        history = [*islice(cycle(replies), _LATE - 1), replies[0]]
        _timed(times, "late_turn", partial(persona.ask, later, history=history))


def _turn(persona: Persona, question: str, history: Sequence[Reply], times: Times) -> Reply:
    start, inside, heard = time.perf_counter(), native.Model.seconds, list[float]()
    ask = partial(persona.ask, on_text=lambda _: heard.append(time.perf_counter() - start))
    reply: Reply = _timed(times, "turn", partial(ask, question, history=history))
    times["in_models"].append(native.Model.seconds - inside)
    times["first_word"].append(heard[0])
    return reply


def _builds(times: Times, progress: Progress) -> int:
    """Both sides also index the passages and verify the facts. Returns the words built."""
    text = EXAMPLE_FILE.read_text(encoding="utf-8")[:_BUILT].rpartition("\n\n")[0]
    plain_llama = PlainLlama(model=models.VOICE)
    plain_llama.invoke("Hello.", max_tokens=1)
    with tempfile.TemporaryDirectory() as home:
        (file := Path(home, "opening.txt")).write_text(text, encoding="utf-8")
        for name, model in (("build", None), ("sequential_build", plain_llama)):
            build = partial(Library(home).build, name, [file], model=model, on_progress=progress)
            _timed(times, name, build).runtime.store.close()
    return len(text.split())


def _steering(persona: Persona, voice: ChatGGUF, times: Times) -> None:
    """Without drafts on either side, so that each token is one step of the model."""
    engine, renderer = voice.loaded
    settings, question = pdd.Settings(), "Write a long story about the sea."
    attributes = steering.Steering(settings, persona.runtime.search()).attributes(question)
    plain = [Message("system", f"You are {persona.narrator}."), Message("user", question)]
    prompt = renderer.prompt(steering.described(plain, attributes))
    ablated = list(map(renderer.prompt, steering.ablated(plain, attributes)))
    draft = Generation(prompt=prompt, max_tokens=_REPLY)
    _timed(times, "pdd_importance", partial(pdd.steered, engine, draft, ablated, settings))
    for _ in range(_REPEATS):
        steer = pdd.Alignment(np.ones(settings.k, dtype=np.float32), settings)
        job = Generation(
            prompt=prompt, max_tokens=_REPLY, shadows=ablated[: settings.k], steer=steer
        )
        for name, each in (("pdd", job), ("plain", Generation(prompt=prompt, max_tokens=_REPLY))):
            times[f"{name}_token"] += list(np.diff([time.perf_counter() for _ in engine.run(each)]))


def _engine(engine: Engine, times: Times) -> dict[str, float] | None:
    """Our tokens a second over llama-bench's, if that is on the PATH."""
    for _ in range(_REPEATS):
        engine.reset()
        job = Generation(prompt=range(100, 100 + _PROMPT), max_tokens=1)
        _timed(times, "prompt_token", partial(engine.complete, job))
        times["prompt_token"][-1] /= _PROMPT
        engine.reset()
        job = Generation(prompt=[100], max_tokens=_REPLY)
        times["generated_token"] += list(np.diff([time.perf_counter() for _ in engine.run(job)]))
    if not (tool := shutil.which("llama-bench")):
        return None
    sizes = {"-p": _PROMPT, "-n": _REPLY, "-r": _REPEATS, "-t": native.threads(), "-o": "json"}
    command = [tool, "-m", str(engine.model.path), *(str(x) for p in sizes.items() for x in p)]
    try:
        done = subprocess.run(command, capture_output=True, check=True)
        prompt, reply = (median(row["samples_ts"]) for row in json.loads(done.stdout))
    except (subprocess.CalledProcessError, ValueError, KeyError) as error:
        raise RunError(f"{tool} failed. Take it off the PATH, and run bench again.") from error
    return {
        "prompt": round(1 / median(times["prompt_token"]) / prompt, 2),
        "generation": round(1 / median(times["generated_token"]) / reply, 2),
    }


def _starts() -> dict[str, Any]:
    """A new process each, to its end. The files are in the system's cache."""
    commands = {"ask": ["ask", EXAMPLE, QUESTIONS[0]], "help": ["--help"], "list": ["list"]}
    if (layers := hardware.limits().gpu_layers) is not None:
        commands["ask"] += ["--gpu-layers", str(layers)]
    seconds, peak = {}, 0
    for name, arguments in (commands | {"show": ["show", EXAMPLE]}).items():
        start, quiet = time.perf_counter(), subprocess.DEVNULL
        process = psutil.Popen([sys.executable, "-m", "thinkpersona", *arguments], stdout=quiet)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        if process.returncode:
            raise RunError(f"thinkpersona {arguments[0]} failed. Run: thinkpersona doctor")
        seconds[name] = round(time.perf_counter() - start, 2)
    return {"cold_start_seconds": seconds, "peak_memory_mb": round(peak / 1e6)}
