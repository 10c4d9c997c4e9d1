"""A persona inside your own LangGraph graph or LangChain agent."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool

from thinkpersona.agent.node import node
from thinkpersona.agent.verdicts import Mode, Reader, Reasoning, check_options
from thinkpersona.gguf import pdd
from thinkpersona.library import Library
from thinkpersona.tools.lookups import lookups

__all__ = ["persona_node", "persona_tools"]


def persona_node(
    name: str,
    *,
    model: BaseChatModel | str | Path | None = None,
    mode: Mode | None = None,
    as_of: int | str | None = None,
    reader: Reader | None = None,
    reasoning: Reasoning = "plain",
    decoding: str = "plain",
    library: Library | None = None,
    on_trace: Callable[[dict[str, Any]], None] | None = None,
) -> Runnable[Any, dict[str, list[BaseMessage]]]:
    """A node that answers the state's `messages`, and appends one `AIMessage`.

    The message's `response_metadata["thinkpersona"]` holds the verdict and the citations.
    """
    check_options(mode, reader, reasoning)
    pdd.parse(decoding)
    persona = (library or Library()).open(name, model=model)
    persona._record(as_of)  # A bad limit is refused now, not in the middle of a run.
    agent = partial(persona._agent, mode=mode, as_of=as_of, model=model, reader=reader)
    return node(persona.name, partial(agent, reasoning=reasoning, decoding=decoding), on_trace)


def persona_tools(
    name: str, *, as_of: int | str | None = None, library: Library | None = None
) -> list[BaseTool]:
    """`recall`, `who_is`, `timeline` and `beliefs`, bound to one persona."""
    persona = (library or Library()).open(name)
    persona._record(as_of)
    return lookups(partial(persona._search, as_of), hits=False)
