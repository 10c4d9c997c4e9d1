"""A chat model on an OpenAI-compatible server, which learns that server's quirks as it goes."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, TypeVar

from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_openai import ChatOpenAI
from openai import APIStatusError
from pydantic import PrivateAttr

from thinkpersona.errors import RunError
from thinkpersona.gguf import thought, tool_calls

Result = TypeVar("Result")

_REPLY_TOKENS = 1024
_THINKING_TOKENS = 8192
# llama-server and vLLM heed the first, and Ollama and OpenAI the second.
_NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}, "reasoning_effort": "none"}
_OPTIONAL = ("max_tokens", "temperature", "seed", "stream_options", *_NO_THINKING)
_REFUSAL = re.compile(
    r"unsupported|not support|unknown|unrecognized|not (?:permitted|allowed)|should be one of"
    r"|input should be|invalid value",
    re.IGNORECASE,
)
_BROKE_OFF = "The model's server broke off before its reply was whole. Look at its log, and retry."


class _Thinking(Exception):
    """Thought left too little room for the reply."""


@dataclass
class _Quirks:
    refused: set[str] = field(default_factory=set)  # of the optional parameters
    thinks: bool = False  # at such length that it needs more room
    thinks_unopened: bool = False  # its template opens the thought, so only the end is seen


class ChatServed(ChatOpenAI):
    """Its text holds no thinking: that is in `additional_kwargs["reasoning_content"]`."""

    may_think: bool = True
    _quirks: _Quirks = PrivateAttr(default_factory=_Quirks)  # Copies of the model share them.

    def _get_request_payload(self, *arguments: Any, **settings: Any) -> dict[str, Any]:
        payload: dict[str, Any] = super()._get_request_payload(*arguments, **settings)
        quirks = self._quirks
        # Ollama knows only the old name, and OpenAI's reasoning models only the new one.
        limit = "max_completion_tokens" if "max_tokens" in quirks.refused else "max_tokens"
        payload[limit] = _THINKING_TOKENS if quirks.thinks else _REPLY_TOKENS
        if quirks.thinks or not self.may_think:
            payload["extra_body"] = {
                k: v for k, v in _NO_THINKING.items() if k not in quirks.refused
            }
        return {name: value for name, value in payload.items() if name not in quirks.refused}

    def _create_chat_result(self, response: Any, *more: Any, **settings: Any) -> ChatResult:
        result = super()._create_chat_result(response, *more, **settings)
        reply, given = result.generations[0], response.choices[0].message
        text = reply.message.text
        if thought.CLOSE in text and thought.OPEN not in text:
            self._quirks.thinks_unopened = True
        self._check_closed(text, reply.generation_info)
        reply.text = reply.message.content = _apart(reply.message, text)
        apart = _keep_thought(reply.message, dict(given))
        details = getattr(response.usage, "completion_tokens_details", None)
        thinks = apart or reply.text != text or bool(getattr(details, "reasoning_tokens", 0))
        cut, silent = _finish(reply.generation_info) == "length", _is_silent(reply.message)
        if (silent and (thinks or cut)) or (thinks and cut and not self._quirks.thinks):
            raise _Thinking
        return result

    def _convert_chunk_to_generation_chunk(
        self, chunk: dict[str, Any], *more: Any, **settings: Any
    ) -> ChatGenerationChunk | None:
        piece = super()._convert_chunk_to_generation_chunk(chunk, *more, **settings)
        if piece and chunk.get("choices"):
            _keep_thought(piece.message, chunk["choices"][0]["delta"])
        return piece

    def _generate(self, *arguments: Any, **settings: Any) -> ChatResult:
        generate = super()._generate
        with understood():
            result = self._adapting(lambda: generate(*arguments, **settings))
        reply = result.generations[0]
        if settings.get("tools") and isinstance(reply.message, AIMessage):
            reply.text = reply.message.content = _apart_from_calls(reply.message)
        return result

    def _stream(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **more: Any
    ) -> Iterator[ChatGenerationChunk]:
        stream, finished = super()._stream, False
        with understood():
            for chunk in self._adapting(lambda: self._from_speech(stream(messages, stop, **more))):
                finished = finished or bool(_finish(chunk.generation_info))
                yield chunk
        if not finished:
            raise RunError(_BROKE_OFF)

    def _from_speech(self, chunks: Iterator[ChatGenerationChunk]) -> Iterator[ChatGenerationChunk]:
        """Wait until the model speaks. Up to then, it can be asked again with nobody the wiser."""
        held: ChatGenerationChunk | None = None
        for chunk in chunks:
            held = held + chunk if held else chunk
            closed = thought.CLOSE in held.text or not self._quirks.thinks_unopened
            if closed and thought.speech(held.text).strip():
                break
        if held is None:
            raise ValueError("no events")
        text = held.text
        self._check_closed(text, held.generation_info)
        held.text = held.message.content = _apart(held.message, text)
        thinks = text.strip() or "reasoning_content" in held.message.additional_kwargs
        if _is_silent(held.message) and (thinks or _finish(held.generation_info) == "length"):
            raise _Thinking
        return chain([held], chunks)

    def _check_closed(self, text: str, info: dict[str, Any] | None) -> None:
        if self._quirks.thinks_unopened and thought.CLOSE not in text and _finish(info) == "length":
            raise _Thinking

    def _adapting(self, ask: Callable[[], Result]) -> Result:
        quirks = self._quirks
        while True:
            refused, thinks = set(quirks.refused), quirks.thinks  # Other threads learn meanwhile.
            try:
                return ask()
            except _Thinking:
                if thinks:
                    raise RunError(thought.ENDLESS) from None
                quirks.thinks = True
            except APIStatusError as error:
                named = {name for name in _OPTIONAL if re.search(rf"\b{name}\b", str(error))}
                refusal = error.status_code in (400, 422) and _REFUSAL.search(str(error))
                if not refusal or named <= refused:
                    raise
                quirks.refused |= named


@contextmanager
def understood() -> Iterator[None]:
    """The client takes any body under status 200 for a reply, and trips over it."""
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError):
        raise RunError(
            "The model's server sent an error or a web page in place of a reply. "
            "Check that the address is its API's, such as http://HOST:PORT/v1, and look at its log."
        ) from None


def _keep_thought(message: BaseMessage, given: dict[str, Any]) -> bool:
    """Whether the server sent a thought beside the text. The client would drop it."""
    if reasoning := given.get("reasoning_content") or given.get("reasoning"):
        message.additional_kwargs["reasoning_content"] = reasoning
    return bool(reasoning)


def _apart(message: BaseMessage, text: str) -> str:
    speech = thought.speech(text)
    if speech == text:
        return text
    reasoning = text.removesuffix(speech).replace(thought.OPEN, "").replace(thought.CLOSE, "")
    message.additional_kwargs["reasoning_content"] = reasoning.strip()
    return speech.lstrip()


def _apart_from_calls(message: AIMessage) -> str:
    """A server leaves calls in the text if the model's template doesn't show it their form."""
    if message.tool_calls or message.invalid_tool_calls:
        return message.text
    words, written = tool_calls.parse(message.text, must=False)
    read = AIMessageChunk(content=words, tool_call_chunks=written)
    message.tool_calls, message.invalid_tool_calls = read.tool_calls, read.invalid_tool_calls
    return words


def _is_silent(message: BaseMessage) -> bool:
    calls = isinstance(message, AIMessage) and (message.tool_calls or message.invalid_tool_calls)
    return not calls and not message.text.strip()


def _finish(info: dict[str, Any] | None) -> str | None:
    return (info or {}).get("finish_reason")
