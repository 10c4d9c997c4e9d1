"""A model on an OpenAI-compatible server, and any model's failures in plain words."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import Context
from functools import lru_cache
from urllib.parse import urlsplit

from langchain_core.language_models import BaseChatModel
from pydantic import SecretStr

from thinkpersona.errors import InputError, RunError, ThinkPersonaError

_RETRIES = 3
_SECONDS = 300


def is_server(model: str) -> bool:
    return model.startswith(("http://", "https://"))


@lru_cache(maxsize=8)
def connect(url: str) -> BaseChatModel:
    """`http://host:port/v1#model`. The name may be left out if the server has one model."""
    from thinkpersona.gguf.served import ChatServed, understood

    address, _, name = url.partition("#")
    try:
        parts = urlsplit(address)
        sound = parts.hostname and parts.port != 0 and not parts.username and not parts.query
    except ValueError:
        sound = False
    if not sound:
        raise InputError(
            "Give a model server as http://HOST:PORT/v1#MODEL, and any key in THINKPERSONA_API_KEY."
        )
    seconds = os.environ.get("THINKPERSONA_TIMEOUT", "")
    thinking = os.environ.get("THINKPERSONA_THINKING", "").strip().lower()
    # In an empty context, since a host's LangSmith gateway would take the address's place.
    model = Context().run(
        ChatServed,
        model=name or "unnamed",
        base_url=address.rstrip("/") + ("" if parts.path.strip("/") else "/v1"),
        # Never OPENAI_API_KEY: that key isn't meant for whichever server is named here.
        api_key=SecretStr(os.environ.get("THINKPERSONA_API_KEY") or "none"),
        temperature=0,
        seed=0,
        timeout=int(seconds) if seconds.isdecimal() else _SECONDS,
        max_retries=_RETRIES,
        may_think=thinking not in ("0", "off", "false", "no"),
        stream_usage=True,
        use_responses_api=False,
    )
    if not name:
        with explained(), understood():
            served = [entry.id for entry in model.root_client.models.list()]
        if len(served) != 1:
            raise InputError(f"Add #MODEL to the server's address, one of: {', '.join(served)}.")
        model.model_name = served[0]
    return model


def status(error: BaseException) -> int | None:
    return getattr(error, "status_code", None)


@contextmanager
def explained() -> Iterator[None]:
    """Providers share no error classes, but they do share HTTP statuses and class names.

    A server's own message is left out, since some repeat the key.
    """
    try:
        yield
    except ThinkPersonaError:
        raise
    except Exception as error:
        kind, code = " ".join(each.__name__ for each in type(error).__mro__), status(error)
        if code in (401, 403):
            fault = "refused the key. Set THINKPERSONA_API_KEY, or the key of your own model"
        elif code == 404:
            fault = "has no such model or path. Check the address, and the name after its #"
        elif code == 429:
            fault = "is limiting requests, and retries didn't help. Wait, and try again"
        elif code:
            fault = f"answered with status {code}. Look at its log, and try again"
        elif "Timeout" in kind:
            fault = "took too long. Try again, or raise THINKPERSONA_TIMEOUT (seconds)"
        elif any(word in kind for word in ("Connect", "Protocol", "ReadError", "APIError")):
            fault = "can't be reached, or broke off. Check that it is running, and try again"
        else:
            raise
        raise RunError(f"The model's server {fault}.") from None
