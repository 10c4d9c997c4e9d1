"""Tuning an interviewer on the turns of real ones."""

import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from thinkpersona.agent.prompts import Exchange
from thinkpersona.english import sentences, words
from thinkpersona.errors import InputError
from thinkpersona.fieldwork import interviewer
from thinkpersona.gguf.template import INTERVIEWER
from thinkpersona.graph_builder import formats, speakers
from thinkpersona.training import data, loop, sft
from thinkpersona.training.examples import Example
from thinkpersona.training.recipe import Recipe

_MAX_QUESTION = 220


def train(path: Path, recipe: Recipe, out: Path, report: loop.Report) -> dict[str, Any]:
    """`path` is a transcript with speaker labels, or a folder of them."""
    found = [f for f in sorted(path.glob("[!.]*")) if f.is_file()] if path.is_dir() else [path]
    files = [f for f in found if f.suffix != ".json" or f.with_suffix(".txt") not in found]
    rng = random.Random(recipe.seed)
    rng.shuffle(files)
    interviews = []
    for file in files:
        try:
            interviews.append(list(examples(file, rng)))
        except InputError as error:
            report(f"Skipping {file.name}: {error}")
    training, validation = data.by_person(list(filter(None, interviews)), recipe)
    if not training:
        raise InputError(f"{path} holds no interviewer's turns. Give labelled transcripts.")
    return sft.tune(training, validation, recipe, out, report, INTERVIEWER)


def examples(file: Path, rng: random.Random) -> Iterator[Example]:
    """Half of them name a topic, so that the tuned model can be led to a graph's gaps."""
    transcript = formats.read(file)
    narrator, _ = speakers.narrator(transcript, None, file.name)
    earlier, asked = None, ""
    for turn in transcript.turns:
        said = transcript.said(turn)
        if turn.speaker == narrator:
            earlier = Exchange(asked, said)
        elif asked := _question(said):
            telling = [w.strip('.,?"') for w in asked.split() if words.content(w)]
            topic = " ".join(sorted(telling, key=len)[-2:]) if rng.random() < 0.5 else ""
            yield Example("questions", interviewer.compact(earlier, topic), asked, file.name)


def _question(turn: str) -> str:
    """What was asked, without a preamble that only this interviewer could know."""
    asking = [s for s in sentences.texts(turn) if interviewer.is_question(s)]
    return next((s for s in asking if len(s) <= _MAX_QUESTION), "")
