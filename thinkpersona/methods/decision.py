"""A persona's choice among options, with the memories behind it."""

from dataclasses import dataclass, replace
from typing import get_args

from langchain_core.language_models import BaseChatModel

from thinkpersona.errors import InputError
from thinkpersona.gguf import choices
from thinkpersona.graph import person
from thinkpersona.graph.schema import Citation
from thinkpersona.methods import charmap, descriptions
from thinkpersona.methods.charmap import Dilemma
from thinkpersona.methods.descriptions import Way
from thinkpersona.tools.search import BELIEFS, Search

_FACTS = 12
_TRUSTED = 3e9  # parameters, as `careful` has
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
    if way == "graph":
        description = _from_graph(search, dilemma)
    else:
        passages, read = search.store.passages(), _READ * budget
        description = descriptions.summarised(
            model, name, passages, way, read=read, size=budget // 3
        )
    memory = charmap.Memory(
        model=model,
        description=description,
        retrieve=lambda query: [hit.passage for hit in replace(search, limit=15).recall(query)],
        budget=budget,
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
        "trusted. Give --model careful, or a stronger one."
    )


def _from_graph(search: Search, dilemma: Dilemma) -> str:
    """The facts nearest to the dilemma, values and past decisions first."""
    vector = search.embed(person.first_person(" ".join([dilemma.text, *dilemma.options])))
    facts = search.store.facts(search.store.nearest("facts", vector, _FACTS))
    facts.sort(key=lambda fact: fact.kind not in BELIEFS)
    told = (fact.sentence.rstrip(".") for fact in facts)
    return " ".join(dict.fromkeys(f"{text[0].upper()}{text[1:]}." for text in told))
