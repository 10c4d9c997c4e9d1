"""`bench`'s timings of single tokens: PDD's, and the engine's beside `llama-bench`."""

import json
import shutil
import subprocess
import time
from functools import partial
from statistics import median

import numpy as np

from thinkpersona.errors import RunError
from thinkpersona.evals.speed.timings import Timings
from thinkpersona.gguf import native, pdd
from thinkpersona.gguf.chat import Loaded
from thinkpersona.gguf.engine import Engine
from thinkpersona.gguf.generation import Generation
from thinkpersona.gguf.template import Message
from thinkpersona.library.persona import Persona
from thinkpersona.methods import pdd as steering

_PROMPT, _REPLY, _REPEATS = 128, 32, 3


def steered(persona: Persona, voice: Loaded, times: Timings) -> None:
    """Without drafts on either side, so that each token is one step of the model."""
    engine, renderer = voice
    settings, question = pdd.Settings(), "Write a long story about the sea."
    attributes = steering.Steering(settings, persona.runtime.search()).attributes(question)
    plain = [Message("system", f"You are {persona.narrator}."), Message("user", question)]
    prompt = renderer.prompt(steering.described(plain, attributes))
    ablated = list(map(renderer.prompt, steering.ablated(plain, attributes)))
    draft = Generation(prompt=prompt, max_tokens=_REPLY)
    times.time("pdd_importance", partial(pdd.steered, engine, draft, ablated, settings))
    for _ in range(_REPEATS):
        steer = pdd.Alignment(np.ones(settings.k, dtype=np.float32), settings)
        job = Generation(
            prompt=prompt, max_tokens=_REPLY, shadows=ablated[: settings.k], steer=steer
        )
        for name, each in (("pdd", job), ("plain", Generation(prompt=prompt, max_tokens=_REPLY))):
            times.each[f"{name}_token"] += list(
                np.diff([time.perf_counter() for _ in engine.run(each)])
            )


def against_llama_bench(engine: Engine, times: Timings) -> dict[str, float] | None:
    """Our tokens a second over llama-bench's, if that is on the PATH."""
    for _ in range(_REPEATS):
        engine.reset()
        job = Generation(prompt=range(100, 100 + _PROMPT), max_tokens=1)
        times.time("prompt_token", partial(engine.complete, job))
        times.each["prompt_token"][-1] /= _PROMPT
        engine.reset()
        job = Generation(prompt=[100], max_tokens=_REPLY)
        times.each["generated_token"] += list(
            np.diff([time.perf_counter() for _ in engine.run(job)])
        )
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
        "prompt": round(1 / median(times.each["prompt_token"]) / prompt, 2),
        "generation": round(1 / median(times.each["generated_token"]) / reply, 2),
    }
