"""The models behind a persona. Each is downloaded, converted and loaded when first needed."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from thinkpersona.agent.understand import listener
from thinkpersona.agent.weigh import editor, reader
from thinkpersona.errors import ThinkPersonaError
from thinkpersona.gguf import cache
from thinkpersona.graph.marks import Marks
from thinkpersona.graph.schema import Citation
from thinkpersona.graph.store import Vector
from thinkpersona.graph_builder.life import analyst
from thinkpersona.tools.lines import Line

if TYPE_CHECKING:  # LangChain is slow to import, and `load_ahead` works meanwhile.
    from langchain_core.language_models import BaseChatModel

    from thinkpersona.gguf.encoder import Encoder

ADAPTERS = Path(__file__).parents[1] / "adapters"
VOICE = str(ADAPTERS / "voice")
BASE = "HuggingFaceTB/SmolLM2-360M-Instruct"
QUICK, CAREFUL = "quick", "careful"
CAREFUL_MODEL = "HuggingFaceTB/SmolLM3-3B"
READER = str(ADAPTERS / "reader")
ANALYST = str(ADAPTERS / "analyst")
EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
LISTENER = str(ADAPTERS / "listener")
RERANKER = str(ADAPTERS / "reranker")
EDITOR = str(ADAPTERS / "editor")
CHECKER = "cross-encoder/nli-MiniLM2-L6-H768"
LOCAL = {
    "voice": VOICE,
    "listener": LISTENER,
    "reader": READER,
    "embedder": EMBEDDER,
    "reranker": RERANKER,
    "editor": EDITOR,
    "checker": CHECKER,
    "analyst": ANALYST,
}

_ENTAILMENT = 1  # of the checker's labels: contradiction, entailment, neutral
_MAX_TOKENS = {
    READER: reader.MAX_TOKENS,
    LISTENER: listener.MAX_TOKENS,
    EDITOR: editor.MAX_TOKENS,
    ANALYST: analyst.MAX_TOKENS,
}
_encoders: "dict[str, Encoder]" = {}
_loading = threading.Lock()


@dataclass(frozen=True, kw_only=True)
class Models:
    chat: "BaseChatModel"
    analyse: analyst.Analyse
    embedder: str
    embed: Callable[[str], Vector]
    rerank: Callable[[str, str], float]
    entails: Callable[[str, str], float]
    listen: listener.Listen
    read: reader.Read
    edit: editor.Edit

    def choose(self, model: "BaseChatModel | str | Path | None") -> "BaseChatModel":
        """The caller's chat model, a preset, the one at a path, repository or server, or ours."""
        from thinkpersona.gguf import remote
        from thinkpersona.gguf.chat import ChatGGUF

        if model == QUICK:
            return self.chat
        if model == CAREFUL:
            return ChatGGUF(model=CAREFUL_MODEL, quant=quant(CAREFUL_MODEL))
        if isinstance(model, str) and remote.is_server(model):
            return remote.connect(model)
        return ChatGGUF(model=model) if isinstance(model, str | Path) else model or self.chat

    def load(self, model: "BaseChatModel | str | Path | None") -> None:
        """Download, convert and load all that a turn needs."""
        from thinkpersona.gguf import chat

        chat.style(self.choose(model))
        said = "Hello."
        cited = Citation(source="", start=0, end=len(said), quote=said, speaker=None)
        self.embed(said)
        self.rerank(said, said)
        self.entails(said, said)
        self.listen(said)
        self.edit(said)
        self.read(said, [Line(cited, said, own=True)])


def local() -> Models:
    from thinkpersona.gguf.chat import ChatGGUF

    return Models(
        chat=ChatGGUF(model=VOICE),
        analyse=_analyse,
        embedder=EMBEDDER,
        embed=_embed,
        rerank=rerank,
        entails=_entails,
        listen=_listen,
        read=_read,
        edit=_edit,
    )


def load_ahead(model: str | None) -> threading.Thread:
    """On another core, check and load what a turn will need, as far as it is converted already."""

    def load() -> None:
        needed = [each for each in LOCAL.values() if each not in (VOICE, ANALYST)]
        with suppress(ThinkPersonaError, OSError):  # The turn will meet it too, and report it.
            if model in (None, QUICK) and cache.holds(VOICE, quant(VOICE)):
                cache.prepared(VOICE, quant(VOICE))
            for each in needed:
                if cache.holds(each, quant(each)):
                    encoder(each)

    (loading := threading.Thread(target=load)).start()
    return loading


def quant(model: str) -> str:
    """Encoders only ever read whole batches, where Q8_0 is no faster than 16 bits."""
    if model == CAREFUL_MODEL:
        return "Q4_0"
    if model == VOICE:
        return "Q8_0"
    from thinkpersona.gguf import native

    # The embedder's vectors are stored, so it is the same on every machine.
    return "BF16" if model != EMBEDDER and native.prefers_bf16() else "F16"


def encoder(model: str) -> "Encoder":
    from thinkpersona.gguf.encoder import Encoder

    if model not in _encoders:
        path = cache.prepared(model, quant(model))  # Its download must hold up no other encoder.
        with _loading:
            if model not in _encoders:
                _encoders[model] = Encoder(path, max_tokens=_MAX_TOKENS.get(model, 256))
    return _encoders[model]


def _analyse(window: analyst.Window) -> list[Marks]:
    return analyst.analyse(encoder(ANALYST).spans, window)


def _embed(text: str) -> Vector:
    return encoder(EMBEDDER).embed(text)


@lru_cache(maxsize=256)  # A second look meets most of the first one's candidates again.
def rerank(question: str, text: str) -> float:
    return float(encoder(RERANKER).classify(question, text)[0])


def _entails(premise: str, hypothesis: str) -> float:
    logits = encoder(CHECKER).classify(premise, hypothesis)
    return float(np.exp(logits[_ENTAILMENT] - np.logaddexp.reduce(logits)))


@lru_cache(maxsize=1024)
def _edit(sentence: str) -> editor.Sound:
    return editor.sound(encoder(EDITOR).spans, sentence)


def _listen(message: str) -> listener.Heard:
    return listener.listen(encoder(LISTENER).spans, message)


def _read(question: str, lines: Sequence[Line]) -> list[reader.Reading]:
    return reader.read(encoder(READER).spans, question, lines)
