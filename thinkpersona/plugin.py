"""A persona inside your own LangGraph graph or LangChain agent."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool

from thinkpersona.agent.node import node
from thinkpersona.agent.reply import Reply
from thinkpersona.agent.verdicts import Mode, check_mode
from thinkpersona.library import Library
from thinkpersona.tools.lookups import lookups

__all__ = ["persona_node", "persona_tools"]


def persona_node(
    name: str,
    *,
    model: BaseChatModel | str | Path | None = None,
    mode: Mode = "strict",
    library: Library | None = None,
    on_trace: Callable[[dict[str, Any]], None] | None = None,
) -> Runnable[Any, dict[str, list[BaseMessage]]]:
    """A node that answers the last of the state's `messages`, and appends one `AIMessage`.

    The message's `response_metadata["thinkpersona"]` holds the verdict and the citations.
    """
    check_mode(mode)
    persona = (library or Library()).open(name)

    def ask(question: str, history: Sequence[Reply], on_text: Callable[[str], None]) -> Reply:
        return persona.ask(
            question, history=history, mode=mode, model=model, on_text=on_text, on_trace=on_trace
        )

    return node(persona.name, ask)


def persona_tools(name: str, *, library: Library | None = None) -> list[BaseTool]:
    """`recall`, `who_is`, `timeline` and `beliefs`, bound to one persona."""
    return lookups((library or Library()).open(name)._search(), hits=False)
