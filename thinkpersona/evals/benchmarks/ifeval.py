"""IFEval (Zhou et al., 2023): instructions that code can check. The checks are lm-eval's."""

import logging
import random
import tempfile
import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from thinkpersona.errors import InputError
from thinkpersona.evals.benchmarks.runner import Figures, Item, Setup, means
from thinkpersona.gguf.template import Message
from thinkpersona.system import forms
from thinkpersona.system.journal import Row

log = logging.getLogger(__name__)

AT_ONCE = 16
_checking = threading.Lock()


class Prompt(BaseModel):
    key: int | str
    prompt: str
    instruction_id_list: list[str] = Field(min_length=1)
    kwargs: list[dict[str, Any]]


def read(path: Path) -> list[Item]:
    known = _checker()[0].instructions_registry.INSTRUCTION_DICT
    prompts = forms.rows(Prompt, path)
    for row in prompts:
        if len(row.kwargs) != len(row.instruction_id_list) or {*row.instruction_id_list} - {*known}:
            raise InputError(f"{path}: key {row.key} has an unknown instruction. Remove its line.")
    return [Item("", prompt) for prompt in prompts]


def play(item: Item, setup: Setup) -> Row:
    reply = setup.reply([Message("user", item.data.prompt)])
    with _checking:
        random.seed(0)  # A check draws any argument that its row leaves out.
        scores = _checker()[0].process_results(item.data.model_dump(), [reply])
    return {"reply": reply, "scores": {k.removesuffix("_acc"): v for k, v in scores.items()}}


def figures(rows: Sequence[Row]) -> Figures:
    return means(row["scores"] for row in rows)


@cache
def _checker() -> tuple[Any, object]:
    """On import, lm-eval downloads NLTK's sentence data if it finds none. So it finds some."""
    import langdetect
    import nltk
    from nltk.tokenize import punkt

    langdetect.DetectorFactory.seed = 0
    scratch = tempfile.TemporaryDirectory()
    try:
        nltk.data.find("tokenizers/punkt_tab")
    except LookupError:
        log.warning(
            "Sentences are counted without NLTK's list of abbreviations. "
            "For the official count, run: python -m nltk.downloader punkt_tab"
        )
        nltk.data.path.append(scratch.name)
        (folder := Path(scratch.name, "tokenizers/punkt_tab/english")).mkdir(0o700, parents=True)
        punkt.save_punkt_params(punkt.PunktParameters(), str(folder))
    from lm_eval.tasks.ifeval import utils

    return utils, scratch
