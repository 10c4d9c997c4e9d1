"""A local GGUF as a LangChain chat model."""

import codecs
import logging
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, cast, get_args

from langchain_core.callbacks import AsyncCallbackManagerForLLMRun, CallbackManagerForLLMRun
from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.language_models.chat_models import agenerate_from_stream, generate_from_stream
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt, PrivateAttr

from thinkpersona.errors import InputError, RunError
from thinkpersona.gguf import cache, hub, remote, thought, tool_calls
from thinkpersona.gguf.template import FIRST_STEP, OURS, REFLECT, Message, Renderer
from thinkpersona.system import privacy

if TYPE_CHECKING:
    from thinkpersona.gguf.engine import Engine

log = logging.getLogger(__name__)

_loading = threading.Lock()

# To start and bound a reply; to hold it to a grammar; to give every token's logits; and to write
# several replies in one batch.
Ability = Literal["prefill", "grammar", "logits", "batches"]


class Loaded(NamedTuple):
    engine: "Engine"
    renderer: Renderer

    @property
    def placement(self) -> str:
        return self.engine.model.placement

    @property
    def style(self) -> str | None:
        return self.engine.model.metadata(hub.STYLE)

    @property
    def identity(self) -> dict[str, Any]:
        path = self.engine.model.path
        named = {"name": path.name, "sha256": cache.digest(path)}
        if adapter := self.engine.adapter:
            named |= {"name": f"{path.name} + {adapter.parent.name}"}
            named |= {"adapter_sha256": cache.digest(adapter)}
        return named


class ChatGGUF(BaseChatModel):
    """A chat model on llama.cpp, prompted through its own template.

    `model` is a GGUF file, or a Hugging Face repository or folder that is converted on first
    use. Threads may share one instance: their replies are generated in the same batches.
    """

    model: str | Path
    temperature: NonNegativeFloat = 0.0
    max_tokens: PositiveInt = 256
    seed: NonNegativeInt = 0
    context: PositiveInt = 4096
    gpu_layers: NonNegativeInt | None = None
    """How many layers go to the GPU. By default all that fit, if there is one."""
    quant: str = "Q8_0"
    """What a repository or a folder is converted to."""
    adapter: Path | None = None
    """The folder of a LoRA of that model, which runs beside its weights."""

    abilities: ClassVar[frozenset[Ability]] = frozenset(get_args(Ability))
    _loaded: Loaded | None = PrivateAttr(None)

    @property
    def _llm_type(self) -> str:
        return "gguf"

    @property
    def _identifying_params(self) -> dict[str, Any]:
        settings = self.model_dump(include={"temperature", "max_tokens", "seed"})
        return {"model": str(self.model), **settings}

    @property
    def loaded(self) -> Loaded:
        """The engine and the template, for this package's own use. Asking loads them."""
        if self._loaded is None:
            # Outside the lock, so that one model's download holds up no other.
            path = cache.prepared(str(self.model), self.quant.upper())
            with _loading:
                self._loaded = _open(path, self.context, self.gpu_layers, self.adapter)
        return self._loaded

    @property
    def placement(self) -> str:
        """Where the model runs. Asking loads it."""
        return self.loaded.placement

    def bind_tools(
        self,
        tools: Sequence[dict[str, Any] | type | Callable[..., Any] | BaseTool],
        *,
        tool_choice: dict[str, Any] | str | bool | None = None,
        **kwargs: Any,
    ) -> Runnable[LanguageModelInput, AIMessage]:
        """With a `tool_choice`, a grammar holds the reply to a well-formed call."""
        offered = [convert_to_openai_tool(tool) for tool in tools]
        tool_calls.required(offered, tool_choice)
        return self.bind(tools=offered, tool_choice=tool_choice, **kwargs)

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> ChatResult:
        return generate_from_stream(self._stream(messages, stop, **kwargs))

    async def _agenerate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: AsyncCallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> ChatResult:
        # Token by token: one long call would go on in its thread after a cancel.
        return await agenerate_from_stream(self._astream(messages, stop, **kwargs))

    def _stream(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> Iterator[ChatGenerationChunk]:
        """Our own arguments: `prefill` starts the reply, `never_first` is a word that may not,
        `pdd` with `ablated` steers it, and `choices` are the only replies that it may give."""
        from thinkpersona.gguf import branching, pdd
        from thinkpersona.gguf.generation import Generation
        from thinkpersona.gguf.grammar import Grammar

        engine, renderer = self.loaded
        tools = kwargs.get("tools", ()) if kwargs.get("tool_choice") != "none" else ()
        schema = tool_calls.required(tools, kwargs.get("tool_choice"))
        prefill = kwargs.get("prefill", "")
        prompt = renderer.prompt(tool_calls.conversation(messages, tools), prefill)
        if choices := kwargs.get("choices"):
            space = " " if prefill[-1:].strip() else ""
            replies = [renderer.text(space + choice) for choice in choices]
            weighed, reused = branching.chances(engine, prompt, replies)
            best = weighed.index(max(weighed))
            chosen = AIMessageChunk(content=choices[best], response_metadata={"chances": weighed})
            yield ChatGenerationChunk(message=chosen)
            yield _last(engine, len(prompt), len(replies[best]), reused, "stop")
            return
        # A model that was told not to think may start all the same, and a reply has no room for it.
        thinks = opening if len(opening := renderer.following(thought.OPEN, True)) == 1 else []
        astray = _is_untaught(self.loaded, messages)
        unasked = astray and not prefill and not messages[0].text.endswith(REFLECT)
        barred = kwargs.get("never_first", FIRST_STEP if unasked else "")
        job = Generation(
            prompt=prompt,
            draft=True,
            never_first=[*engine.model.tokenize(barred, False)[:1], *thinks],
            unrepeated=astray and not tools,
            grammar=Grammar(engine.model.vocab, schema) if schema else None,
            max_tokens=kwargs.get("max_tokens", self.max_tokens),
            temperature=kwargs.get("temperature", self.temperature),
            seed=kwargs.get("seed", self.seed),
        )
        if settings := kwargs.get("pdd"):
            ablated = [renderer.prompt(each, prefill) for each in kwargs["ablated"]]
            job, importance = pdd.steered(engine, job, ablated, settings)
            steered = AIMessageChunk(content="", response_metadata={"importance": importance})
            yield ChatGenerationChunk(message=steered)
        with closing(engine.run(job)) as tokens:
            pieces = codecs.iterdecode(map(engine.model.piece, tokens), "utf-8", "replace")
            texts = until(stop or (), pieces)
            if tools:  # Only the whole reply shows which of it is a call.
                text, calls = tool_calls.parse("".join(texts), must=bool(schema))
                if not schema and not all(tool_calls.is_sound(call, tools) for call in calls):
                    # It wants a tool, and fumbled the form. The prompt is still in the cache.
                    yield from self._stream(messages, stop, None, **kwargs | {"tool_choice": "any"})
                    return
                yield ChatGenerationChunk(
                    message=AIMessageChunk(content=text, tool_call_chunks=calls)
                )
            for text in texts:
                yield ChatGenerationChunk(message=AIMessageChunk(content=text))
        finish = "length" if job.finish == "length" else "stop"
        yield _last(engine, len(job.prompt), len(job.tokens), job.reused, finish)


def _is_untaught(model: Loaded, messages: Sequence[BaseMessage]) -> bool:
    """Whether a tune of ours has a free prompt, where it would slip into Psy-CoT, and loop.

    A compact prompt, which opens in lower case, is left alone: its reply may start with "Percy".
    """
    return bool(messages) and not messages[0].text[:1].islower() and model.style in OURS


def _last(engine: "Engine", given: int, made: int, reused: int, finish: str) -> ChatGenerationChunk:
    last = AIMessageChunk(
        content="",
        chunk_position="last",
        usage_metadata={
            "input_tokens": given,
            "output_tokens": made,
            "total_tokens": given + made,
            "input_token_details": {"cache_read": reused},
        },
        response_metadata={"model_name": engine.model.path.name, "finish_reason": finish},
    )
    return ChatGenerationChunk(message=last)


def until(stops: Sequence[str], pieces: Iterator[str]) -> Iterator[str]:
    """The text before the first stop string, which may arrive split across pieces."""
    held = ""
    for piece in pieces:
        held += piece
        if found := [held.index(stop) for stop in stops if stop and stop in held]:
            held = held[: min(found)]
            break
        starts = (n for n in range(len(held)) if any(stop.startswith(held[n:]) for stop in stops))
        if safe := next(starts, len(held)):
            yield held[:safe]
            held = held[safe:]
    if held:
        yield held


@lru_cache(maxsize=3)
def _open(path: Path, context: int, gpu_layers: int | None, adapter: Path | None) -> Loaded:
    import llama_cpp

    from thinkpersona.gguf.engine import Engine

    engine = Engine(path, context=context, gpu_layers=gpu_layers, adapter=adapter)
    model = engine.model
    template = model.metadata("tokenizer.chat_template")
    if not template:
        raise InputError(
            f"{path} has no chat template. Use the GGUF of an instruction-tuned model."
        )
    ends = llama_cpp.llama_vocab_bos(model.vocab), llama_cpp.llama_vocab_eos(model.vocab)
    bos, eos = (model.piece(end, special=True).decode() if end >= 0 else "" for end in ends)
    log.info("Running %s on: %s", path.name, model.placement)
    return Loaded(engine, Renderer(template=template, tokenize=model.tokenize, bos=bos, eos=eos))


def can(model: BaseChatModel, ability: Ability) -> bool:
    """A model says what it can do beyond LangChain's interface in its class's `abilities`."""
    return ability in getattr(type(model), "abilities", ())


def loaded(model: BaseChatModel) -> Loaded | None:
    """The engine behind a model that gives logits."""
    return cast(ChatGGUF, model).loaded if can(model, "logits") else None


def context(model: BaseChatModel) -> int | None:
    """How many tokens it can hold, if it says."""
    tokens = getattr(model, "context", None)
    return tokens if isinstance(tokens, int) else None


def style(model: BaseChatModel) -> str | None:
    """The prompt style that a fine-tune of ours was trained on; None for any other model."""
    return local.style if (local := loaded(model)) else None


def identity(model: BaseChatModel) -> dict[str, Any]:
    """What a trace says of its model. Never a URL or a key."""
    seed = getattr(model, "seed", None)
    if local := loaded(model):
        return {**local.identity, "seed": seed}
    name = getattr(model, "model_name", None) or getattr(model, "model", None) or model.get_name()
    return {"name": str(name), "sha256": None, "seed": seed}


def limited(model: BaseChatModel, tokens: int, prefill: str = "") -> dict[str, Any]:
    """Arguments that bound and start a local reply. Providers each have their own way, or none."""
    return {"max_tokens": tokens, "prefill": prefill} if can(model, "prefill") else {}


def complete(
    model: BaseChatModel, prompt: Sequence[Message], tokens: int, prefill: str = "", **more: Any
) -> str:
    """A reply's text without any thinking. A local model's starts with `prefill`."""
    limit = limited(model, tokens, prefill)
    with remote.explained(), privacy.untraced():
        reply = model.invoke(list(prompt), **limit, **more)
    return f"{limit.get('prefill', '')}{spoken(reply)}".strip()


def spoken(reply: BaseMessage) -> str:
    """A whole reply's text without any thinking. It is an error if thought left room for none."""
    text = thought.speech(reply.text)
    silent = not text.strip() and not getattr(reply, "tool_calls", None)
    if silent and was_cut(reply) and (text != reply.text or not text):
        raise RunError(thought.ENDLESS)
    return text


def chances(
    model: BaseChatModel,
    prompt: Sequence[Message],
    choices: Sequence[str],
    prefill: str = "",
    on_reply: Callable[[AIMessage], None] = lambda _: None,
) -> dict[str, float]:
    """Each choice's chance of being the reply, for a prompt that asks for one of them.

    A local model is held to them, for little more than the cost of reading the prompt. Any other
    gives 1 to the choice that it names first, and 0 to every choice if it names none.
    """
    choices = list(dict.fromkeys(choices))
    held: dict[str, Any] = {"choices": choices, "prefill": prefill} if can(model, "logits") else {}
    with remote.explained(), privacy.untraced():
        reply = model.invoke(list(prompt), **held)
    on_reply(reply)
    if held:
        return dict(zip(choices, reply.response_metadata["chances"], strict=True))
    text = spoken(reply)
    found = {c: re.search(rf"(?<!\w){re.escape(c)}(?!\w)", text, re.IGNORECASE) for c in choices}
    named = [(match.start(), -len(choice), choice) for choice, match in found.items() if match]
    first = min(named)[2] if named else None
    return {choice: float(choice == first) for choice in choices}


def sampling(model: BaseChatModel, temperature: float, seed: int) -> BaseChatModel:
    """The same model with these settings, as far as it has them."""
    settings = {"temperature": temperature, "seed": seed}
    return model.model_copy(update={k: v for k, v in settings.items() if hasattr(model, k)})


def was_cut(reply: BaseMessage) -> bool:
    """Whether the token limit ended it, in any provider's words."""
    keys = ("finish_reason", "stop_reason", "done_reason")
    return any(
        str(reply.response_metadata.get(k)).lower() in ("length", "max_tokens") for k in keys
    )
