"""Talk with a person's recorded life."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from thinkpersona.agent.reply import Reply
    from thinkpersona.errors import InputError, RunError, ThinkPersonaError
    from thinkpersona.gguf.chat import ChatGGUF
    from thinkpersona.graph.schema import Citation
    from thinkpersona.library import Library
    from thinkpersona.library.persona import Persona
    from thinkpersona.library.plugin import persona_node, persona_tools
    from thinkpersona.methods.decision import Decision

__all__ = [
    "ChatGGUF",
    "Citation",
    "Decision",
    "InputError",
    "Library",
    "Persona",
    "Reply",
    "RunError",
    "ThinkPersonaError",
    "persona_node",
    "persona_tools",
]

# Imported on first use, so that the command line starts at once.
_HOMES = {
    "ChatGGUF": "gguf.chat",
    "Citation": "graph.schema",
    "Decision": "methods.decision",
    "InputError": "errors",
    "Library": "library",
    "Persona": "library.persona",
    "Reply": "agent.reply",
    "RunError": "errors",
    "ThinkPersonaError": "errors",
    "persona_node": "library.plugin",
    "persona_tools": "library.plugin",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
