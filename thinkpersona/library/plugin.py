"""A persona inside your own LangGraph graph or LangChain agent."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage
from langchain_core.runnables import Runnable, RunnableConfig, ensure_config
from langchain_core.tools import BaseTool, ToolException, tool

from thinkpersona.agent.host import Guest, metadata
from thinkpersona.agent.node import node
from thinkpersona.agent.turn import Agent
from thinkpersona.agent.verdicts import Mode, Reader, Reasoning, check_options
from thinkpersona.english.words import one_line
from thinkpersona.errors import InputError
from thinkpersona.gguf import pdd
from thinkpersona.library import Library
from thinkpersona.library.persona import Persona
from thinkpersona.tools import time_limit
from thinkpersona.tools.lookups import lookups

__all__ = ["persona_node", "persona_tools"]

_PREFIX = re.compile(r"[a-zA-Z0-9_-]{0,48}")  # Providers take 64 of these in a tool's name.


def persona_node(
    name: str | Persona,
    *,
    model: BaseChatModel | str | Path | None = None,
    mode: Mode | None = None,
    as_of: int | str | None = None,
    reader: Reader | None = None,
    reasoning: Reasoning = "plain",
    decoding: str = "plain",
    library: Library | None = None,
    on_trace: Callable[[dict[str, Any]], None] | None = None,
    show_tools: bool = False,
) -> Runnable[Any, dict[str, list[BaseMessage]]]:
    """A node that answers the state's `messages`, and appends one `AIMessage`.

    The message's `response_metadata["thinkpersona"]` holds the verdict and the citations. A call's
    `configurable` may give a `mode`, and an earlier `as_of`. With `show_tools`, the host's
    callbacks and tracing get each lookup, and so the passages that it found.
    """
    check_options(mode, reader, reasoning)
    pdd.parse(decoding)
    persona = _opened(name, library, model, as_of)
    settings = {"model": model, "reader": reader, "reasoning": reasoning, "decoding": decoding}
    agent = _agent(persona, mode, as_of, **settings)
    return node(Guest(persona=persona.name, agent=agent, on_trace=on_trace, show_tools=show_tools))


def persona_tools(
    name: str | Persona,
    *,
    prefix: str = "",
    ask: bool = False,
    model: BaseChatModel | str | Path | None = None,
    mode: Mode | None = None,
    as_of: int | str | None = None,
    library: Library | None = None,
    on_trace: Callable[[dict[str, Any]], None] | None = None,
) -> list[BaseTool]:
    """`recall`, `who_is`, `timeline` and `beliefs`, bound to one persona.

    `prefix` goes before each name, so that one agent can hold several personas. `ask` adds a tool
    that gives the persona's checked reply; `model`, `mode` and `on_trace` are for that one.
    """
    check_options(mode, None)
    if not _PREFIX.fullmatch(prefix):
        raise InputError(
            f"{prefix!r} can't start a tool's name. Use up to 48 of a-z, A-Z, 0-9, _ and -."
        )
    persona = _opened(name, library, model, as_of)
    tools = lookups(
        lambda: persona.runtime.search(_limit(persona, as_of, ensure_config())), hits=False
    )
    if ask:
        agent = _agent(persona, mode, as_of, model=model)
        tools.append(_asking(Guest(persona=persona.name, agent=agent, on_trace=on_trace)))
    for each in tools:
        each.name = prefix + each.name
        each.description = each.description.replace("the narrator", persona.narrator)
    return tools


def _opened(
    name: str | Persona,
    library: Library | None,
    model: BaseChatModel | str | Path | None,
    as_of: int | str | None,
) -> Persona:
    persona = name if isinstance(name, Persona) else (library or Library()).open(name, model=model)
    persona.runtime.record(as_of)  # A bad limit is refused now, not in the middle of a run.
    return persona


def _limit(persona: Persona, as_of: int | str | None, config: RunnableConfig) -> int | str | None:
    asked = config.get("configurable", {}).get("as_of")
    if as_of is None or asked is None:
        return as_of if asked is None else asked
    return time_limit.earlier(persona.runtime.store, as_of, asked)


def _agent(
    persona: Persona, mode: Mode | None, as_of: int | str | None, **settings: Any
) -> Callable[[RunnableConfig], Agent]:
    def agent(config: RunnableConfig) -> Agent:
        chosen = config.get("configurable", {}).get("mode") or mode
        return persona.runtime.agent(mode=chosen, as_of=_limit(persona, as_of, config), **settings)

    return agent


def _asking(guest: Guest) -> BaseTool:
    @tool(response_format="content_and_artifact")
    def ask(
        question: Annotated[str, "A whole question, addressed to them as 'you'."],
        config: RunnableConfig,
    ) -> tuple[str, dict[str, Any]]:
        """Ask the narrator a question. The reply is in their voice, checked against their words."""
        if not one_line(question):
            raise ToolException("The question is empty. Ask something.")
        agent = guest.for_call(config)()
        reply = agent.respond(question, (), on_trace=guest.on_trace)
        return reply.text, metadata(agent, reply)

    ask.handle_tool_error = True  # A model's slip goes back to it, and doesn't end the host's run.
    return ask
