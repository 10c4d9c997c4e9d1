"""A persona in someone else's graph or agent: what each learns of the other in one call."""

import contextvars
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import get_callback_manager_for_config

from thinkpersona.agent.reply import Reply, grounds, resolved
from thinkpersona.agent.trace import OnCall
from thinkpersona.agent.turn import Agent, OnTrace


@dataclass(frozen=True, kw_only=True)
class Guest:
    persona: str
    agent: Callable[[RunnableConfig], Agent]  # with a call's own settings
    on_trace: OnTrace | None = None
    show_tools: bool = False

    def for_call(
        self, config: RunnableConfig, message_id: str | None = None, reply_id: str | None = None
    ) -> Callable[[], Agent]:
        """Call this in the host's context. What it returns is slow, and may run on any thread."""
        thread = config.get("configurable", {}).get("thread_id")
        host = {
            "thread_id": None if thread is None else str(thread),
            "message_id": message_id,
            "reply_id": reply_id,
            "tags": [str(tag) for tag in config.get("tags") or ()],
        }
        on_call = _reporter(config) if self.show_tools else None
        return lambda: replace(self.agent(config), host=host, on_call=on_call)


def metadata(agent: Agent, reply: Reply) -> dict[str, Any]:
    """Plain data, which any checkpointer can store."""
    return {
        "persona": agent.persona,
        "narrator": agent.search.spelling.meant(agent.narrator),
        "question": resolved(reply),
        **grounds(reply),
        "trace_id": reply.trace["id"],
    }


def _reporter(config: RunnableConfig) -> OnCall:
    """A turn runs where tracing is off. So its lookups are reported from the host's context."""
    context = contextvars.copy_context()

    def report(call: dict[str, Any], result: str) -> None:
        name, arguments, key = call["name"], call["args"], call["id"]
        run = get_callback_manager_for_config(config).on_tool_start(
            {"name": name}, str(arguments), name=name, inputs=dict(arguments), tool_call_id=key
        )
        run.on_tool_end(ToolMessage(result, name=name, tool_call_id=key), name=name)

    return lambda call, result: context.run(report, call, result)
