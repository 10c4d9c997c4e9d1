"""llama-cpp-python's own chat call, as `bench` compares us with it."""

import threading
from functools import cache
from pathlib import Path
from typing import Any

import llama_cpp
from langchain_core.callbacks import CallbackManagerForLLMRun
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult

from thinkpersona.errors import RunError
from thinkpersona.gguf import cache as converted
from thinkpersona.gguf import native, tool_calls
from thinkpersona.gguf.chat import ChatGGUF

_one_at_a_time = threading.Lock()
_ENDS = b"<|im_end|><|endoftext|>"  # of SmolLM2


class PlainLlama(ChatGGUF):
    """It gets our threads and any GPU, which its own defaults would leave unused."""

    as_long_as: str | None = None
    """A text. Every reply then has exactly as many tokens."""

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> ChatResult:
        given = [message._asdict() for message in tool_calls.conversation(messages, ())]
        llama = _llama(converted.prepared(str(self.model)))
        limits = {"max_tokens": kwargs["max_tokens"]}
        if self.as_long_as:
            ends = llama.tokenize(_ENDS, add_bos=False, special=True)
            limits["max_tokens"] = len(llama.tokenize(self.as_long_as.encode(), add_bos=False))
            limits["logit_bias"] = dict.fromkeys(ends, -1000.0)
        with _one_at_a_time:
            (choice,) = llama.create_chat_completion(given, temperature=0, **limits)["choices"]
        if self.as_long_as and choice["finish_reason"] != "length":
            raise RunError("llama-cpp-python ended a reply early, so the lengths are not equal.")
        ended = {"finish_reason": choice["finish_reason"]}
        reply = AIMessage(choice["message"]["content"], response_metadata=ended)
        return ChatResult(generations=[ChatGeneration(message=reply)])


@cache
def _llama(path: Path) -> Any:
    threads = native.threads()
    return llama_cpp.Llama(
        str(path),
        n_ctx=2048,
        n_threads=threads,
        n_threads_batch=threads,
        n_gpu_layers=-1,
        verbose=False,
    )
