"""A scripted persona, for the tests of your own program. It loads and downloads nothing."""

import json
import re
import shutil
import tempfile
import weakref
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple, get_args

import numpy as np
from langchain_core.language_models import BaseChatModel, FakeListChatModel

from thinkpersona.agent.conversation import Conversation
from thinkpersona.agent.look_up.calls import Call
from thinkpersona.agent.trace import Trace
from thinkpersona.agent.turn import Agent, OnText
from thinkpersona.agent.understand.listener import Heard
from thinkpersona.agent.verdicts import Verdict
from thinkpersona.agent.weigh.editor import Sound
from thinkpersona.english import words
from thinkpersona.errors import InputError
from thinkpersona.graph.marks import Marks
from thinkpersona.graph.schema import Citation
from thinkpersona.graph.store import Record, Store, Vector
from thinkpersona.library import Library
from thinkpersona.library.models import Models
from thinkpersona.library.persona import Persona
from thinkpersona.library.runtime import Runtime
from thinkpersona.system import privacy
from thinkpersona.tools.lookups import lookups

__all__ = ["DECLINE", "scripted_persona"]

DECLINE = "I didn't record anything about that."
_CITED = ("stated", "corrected", "inferred")
_SUGGESTIONS = 3


def scripted_persona(
    name: str, answers: Mapping[str, str | tuple[Verdict, str]], *, narrator: str | None = None
) -> Persona:
    """A `Persona` that gives these answers to these questions, and declines all else.

    An answer is a text, which is `stated`, or a verdict and a text. Those that would have a
    citation make up its record, which the tools search and `as_of` limits.
    """
    script = [_entry(question, answer) for question, answer in answers.items()]
    if not any(entry.verdict in _CITED for entry in script):
        raise InputError("A scripted persona needs a record. Give at least one plain answer.")
    speaker, folder = narrator or name.title(), Path(tempfile.mkdtemp(prefix="thinkpersona-"))
    turns = [
        {"speaker": who, "text": text}
        for entry in script
        if entry.verdict in _CITED
        for who, text in (("Interviewer", entry.question), (speaker, entry.text))
    ]
    try:
        (file := folder / "script.json").write_text(json.dumps(turns), encoding="utf-8")
        built = _Library(folder).build(name, [file], speaker=speaker)
        store = built.runtime.store
        persona = Persona(_Runtime(built.name, store, _placed(script, store)))
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    weakref.finalize(persona, shutil.rmtree, folder, ignore_errors=True)
    return persona


class _Entry(NamedTuple):
    question: str
    verdict: Verdict
    text: str
    citation: Citation | None = None
    sentences: frozenset[Citation] = frozenset()  # of the record, within the citation


def _entry(question: str, answer: str | tuple[Verdict, str]) -> _Entry:
    verdict, text = answer if isinstance(answer, tuple) else ("stated", answer)
    if verdict not in (verdicts := get_args(Verdict)):
        raise InputError(f"'{verdict}' is not a verdict. Choose one of: {', '.join(verdicts)}.")
    if not words.tokens(question) or not words.tokens(text):
        raise InputError(f"The script's {question!r} or its answer has no words. Give it some.")
    return _Entry(words.one_line(question), verdict, words.one_line(text))


def _placed(script: Sequence[_Entry], store: Store) -> list[_Entry]:
    (source,), said, placed, end = store.sources(), _sentences(store), [], 0
    for entry in script:
        if entry.verdict in _CITED:
            found = re.compile(rf": ({re.escape(entry.text)})\n").search(source.text, end)
            if not found:
                raise InputError(f"{entry.text!r} can't stand in a record. Write it as plain text.")
            start, end = found.span(1)
            cited = Citation(
                source=source.name, start=start, end=end, quote=entry.text, speaker=store.narrator
            )
            within = frozenset(each for each in said if start <= each.start < end)
            entry = entry._replace(citation=cited, sentences=within)
        placed.append(entry)
    return placed


def _sentences(record: Record) -> set[Citation]:
    return {sentence for passage in record.passages() for sentence in passage.sentences}


@dataclass(frozen=True, kw_only=True)
class _Agent(Agent):
    script: Sequence[_Entry]

    def _answer(
        self, message: str, talk: Conversation, say: OnText, trace: Trace
    ) -> dict[str, Any]:
        visible, heard = _sentences(self.search.store), _spaced(message)
        known = [entry for entry in self.script if entry.sentences <= visible]
        fitting = (entry for entry in self.script if _spaced(entry.question) in heard)
        entry = max(fitting, key=lambda each: len(each.question), default=None)
        if entry is None or entry not in known:
            entry = _Entry(message, "unknown", DECLINE)
        trace.model = {"name": "scripted"}
        if entry.verdict != "chat":
            call = Call("recall", {"query": message})
            recall = next(each for each in lookups(lambda: self.search) if each.name == call.name)
            with privacy.untraced():
                trace.called(call, recall.invoke(call.args))
        say(entry.text)
        told = {entry.text, *(reply.text for reply in talk.replies)}
        offered = [each.question for each in known if each.citation and each.text not in told]
        return {
            "verdicts": [entry.verdict],
            "citations": [entry.citation] if entry.citation else [],
            "suggestions": offered[:_SUGGESTIONS],
        }


def _spaced(text: str) -> str:
    return f" {' '.join(words.tokens(text))} "


class _Runtime(Runtime):
    def __init__(self, name: str, store: Store, script: Sequence[_Entry]) -> None:
        super().__init__(name, store, _models)
        self._script = script

    def agent(self, **settings: Any) -> Agent:
        settings["decoding"] = "plain"  # Any other needs a local model.
        real = super().agent(**settings)
        parts = {field.name: getattr(real, field.name) for field in fields(real)}
        return _Agent(**parts, script=self._script)


class _Library(Library):
    def _models(self) -> Models:
        return _models()


class _Models(Models):
    """Whichever model the program under test names, none is loaded."""

    def choose(self, model: BaseChatModel | str | Path | None) -> BaseChatModel:
        return self.chat


def _models() -> Models:
    return _Models(
        chat=FakeListChatModel(responses=["none"]),
        analyse=lambda window: [Marks() for _ in window.sentences],
        embedder="scripted",
        embed=embed,
        rerank=rerank,
        entails=entails,
        listen=lambda _: Heard(act="ask"),
        read=lambda *_: [],
        edit=lambda _: Sound(),
    )


def embed(text: str) -> Vector:
    vector = np.full(64, 1e-3, dtype=np.float32)
    for word in words.content(text):
        vector[zlib.crc32(word.encode()) % 64] += 1
    vector /= np.linalg.norm(vector)
    return vector


def rerank(question: str, text: str) -> float:
    return 8 * words.coverage(question, text) - 4


def entails(premise: str, hypothesis: str) -> float:
    """By the sentence that shares most words: it must have the same polarity and person."""
    said = re.split(r"(?<=[a-z\d]{2}[.?]) ", premise)
    closest = max(said, key=lambda sentence: words.coverage(hypothesis, sentence))
    mine = not hypothesis.startswith("I ") or re.search(r"\bI\b", closest)
    same = words.negated(closest) == words.negated(hypothesis)
    return float(bool(mine and same and words.coverage(hypothesis, premise) > 0.6))
