"""A persona's choice among options, with the memories behind it."""

from dataclasses import dataclass, replace
from typing import get_args

from langchain_core.language_models import BaseChatModel

from thinkpersona.english import sentences
from thinkpersona.errors import InputError
from thinkpersona.gguf import choices
from thinkpersona.graph.schema import Citation
from thinkpersona.methods import charmap, descriptions, episodes
from thinkpersona.methods.charmap import Dilemma
from thinkpersona.methods.descriptions import Way
from thinkpersona.tools.search import Search
from thinkpersona.tools.time_limit import LimitedRecord

_TRUSTED = 3.5e9  # parameters; `careful` has 3.1 billion, and chooses at chance
_READ = 4  # words of the source, for each word of the budget


@dataclass(frozen=True, kw_only=True)
class Decision:
    """A model's guess, never something that the person said. `memories` are their own words."""

    choice: str
    probabilities: dict[str, float]
    memories: list[Citation]
    description: str
    episodes: list[str]
    warning: str | None = None  # if the model is too small to be trusted


def decide(model: BaseChatModel, search: Search, dilemma: Dilemma, way: Way) -> Decision:
    if way not in get_args(Way):
        raise InputError(f"'{way}' is not a description. Choose: {', '.join(get_args(Way))}.")
    budget, name = charmap.budget(model), dilemma.character
    recalled: list[charmap.Episode] | None
    if way == "graph":
        # A book that is read up to a limit ends where the dilemma begins. An interview doesn't.
        cut = isinstance(search.store, LimitedRecord)
        cut = cut and any(passage.chapter for passage in search.store.passages())
        description, recalled = episodes.recall(search, dilemma, ends_there=cut)
    else:
        passages, read = search.store.passages(), _READ * budget
        summary = descriptions.summarised(model, name, passages, way, read=read, size=budget // 3)
        description, recalled = sentences.texts(summary), None
    memory = charmap.Memory(
        model=model,
        description=description,
        retrieve=lambda query: [hit.passage for hit in replace(search, limit=15).recall(query)],
        budget=budget,
        recalled=recalled,
    )
    context = memory.context("charmap", dilemma)
    weighed = dict(zip(dilemma.options, charmap.weigh(model, dilemma, context), strict=True))
    return Decision(
        choice=max(weighed, key=weighed.__getitem__),
        probabilities=weighed,
        memories=[passage.cite(passage.span) for passage in context.passages],
        description=context.description,
        episodes=context.episodes,
        warning=_warning(model),
    )


def _warning(model: BaseChatModel) -> str | None:
    if (size := choices.parameters(model)) is None or size >= _TRUSTED:
        return None
    return (
        f"A model of {size / 1e9:.1f} billion parameters is too small for its guesses to be "
        "trusted. Name a larger one with --model."
    )
