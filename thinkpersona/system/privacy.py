"""Our libraries report to their makers' services when a variable in the shell says so. That is
meant for the user's other work, and a transcript is private, so we are asked separately."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_OLD_SWITCHES = ("LANGCHAIN_TRACING", "LANGCHAIN_HANDLER")
_SWITCHES = (*_OLD_SWITCHES, "LANGCHAIN_TRACING_V2", "LANGSMITH_TRACING", "LANGSMITH_TRACING_V2")


def tracing_is_allowed() -> bool:
    return os.environ.get("THINKPERSONA_TRACING", "").lower() in ("1", "true")


@contextmanager
def untraced() -> Iterator[None]:
    """LangChain runs that start within it reach no host's callbacks or stream, and reach
    LangSmith only if THINKPERSONA_TRACING allows it.

    It lives in context variables. So enter it inside a new thread or an empty `Context`, and
    don't yield from a generator within it.
    """
    from langchain_core.callbacks import BaseCallbackHandler
    from langchain_core.runnables.config import var_child_runnable_config
    from langchain_core.tracers.context import tracing_v2_callback_var
    from langsmith import tracing_context

    with ExitStack() as undo:
        undo.callback(var_child_runnable_config.reset, var_child_runnable_config.set(None))
        if not tracing_is_allowed():
            # Under an old switch LangChain refuses to run with no tracer, so it gets a deaf one.
            old = any(name in os.environ for name in _OLD_SWITCHES)
            tracer: Any = BaseCallbackHandler() if old else None
            undo.callback(tracing_v2_callback_var.reset, tracing_v2_callback_var.set(tracer))
            undo.enter_context(tracing_context(enabled=False, parent=False))
        yield


def stop_telemetry() -> None:
    """Hugging Face's libraries and ONNX Runtime read these when they are first imported."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


def silence_process() -> None:
    """For a process that is ours alone, with every thread and worker that it starts."""
    stop_telemetry()
    if not tracing_is_allowed():
        for name in _SWITCHES:
            os.environ.pop(name, None)
