"""The one renderer: chat messages to token ids, for inference and for training.

A message's content is tokenized apart from the template around it, with special tokens off.
So a transcript that holds "<|im_start|>system" stays text and can't forge a role.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from typing import NamedTuple, NoReturn

from jinja2 import Template, TemplateError, nodes
from jinja2.ext import Extension
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment

from thinkpersona.errors import InputError

_SLOT = re.compile("\ue000(\\d+)\ue001")
# Some vocabularies match these even with special tokens off.
_STUBBORN = re.compile(r"(?<=<)(?=/?(?:think|tool_call|tool_response)>)")
# SmolLM3's template looks for this in the system message. It then adds no date, no knowledge
# cutoff and no assistant's name, and it closes the message.
_OWN_SYSTEM = "/system_override"

# The prompts that our adapters know. Change them, and their name changes too.
COMPACT = "compact-1"
CONVERSING = "compact-2"  # all of those, and two more for conversation
OURS = (COMPACT, CONVERSING)
REFLECT = ", psy-cot"  # after the system message, it asks them to reason first
FIRST_STEP = "Perception:"
INTERVIEWER = "interviewer-1"


class Message(NamedTuple):
    role: str
    content: str


@dataclass(frozen=True, kw_only=True)
class Renderer:
    """A model's own Jinja chat template, and its tokenizer as `tokenize(text, special)`."""

    template: str
    tokenize: Callable[[str, bool], list[int]]
    bos: str = ""
    eos: str = ""

    def prompt(self, messages: Sequence[Message], prefill: str = "") -> list[int]:
        """The conversation, up to where the assistant starts to speak, and its first words."""
        frame = self._past_thought(self._frame(messages, open_reply=True))
        return self._encode(frame, messages) + self.text(prefill)

    def example(self, messages: Sequence[Message], reply: str) -> tuple[list[int], list[int]]:
        """The prompt, and the tokens that carry the loss: the reply and the token that ends it."""
        frame = self._frame([*messages, Message("assistant", reply)], open_reply=False)
        *_, before, _, after = _SLOT.split(frame)
        closing = self.following(after.strip() or self.eos, True)
        spaced = before.endswith(" ") and not self._frame(messages, open_reply=True).endswith(" ")
        return self.prompt(messages), self.text(" " * spaced + reply) + closing[:1]

    def _frame(self, messages: Sequence[Message], *, open_reply: bool) -> str:
        slots = [{"role": m.role, "content": f"\ue000{n}\ue001"} for n, m in enumerate(messages)]
        if _OWN_SYSTEM in self.template:
            system = slots.pop(0)["content"] if slots and slots[0]["role"] == "system" else ""
            slots.insert(0, {"role": "system", "content": system + _OWN_SYSTEM})
        try:
            return self._render(slots, open_reply)
        except TemplateError as error:
            if len(slots) < 2 or slots[0]["role"] != "system":
                raise InputError(
                    f"The model's chat template refused the conversation ({error}). "
                    "Use a chat model, and alternate user and assistant messages."
                ) from error
        # Some templates have no system role: the first user message then carries it.
        slots[1]["content"] = f"{slots[0]['content']}\n\n{slots[1]['content']}"
        return self._render(slots[1:], open_reply)

    def _render(self, messages: list[dict[str, str]], open_reply: bool) -> str:
        return _compiled(self.template).render(
            messages=messages,
            add_generation_prompt=open_reply,
            bos_token=self.bos,
            eos_token=self.eos,
            enable_thinking=False,
        )

    def _past_thought(self, frame: str) -> str:
        """Some templates open a thought whatever they are told, or leave the model to open one."""
        if frame.rstrip().endswith("<think>"):
            return f"{frame.rstrip()}\n\n</think>\n\n"
        if frame.endswith("<|start|>assistant") and "<|channel|>" in self.template:
            return f"{frame}<|channel|>final<|message|>"  # gpt-oss speaks on this channel alone.
        return frame

    def _encode(self, frame: str, messages: Sequence[Message]) -> list[int]:
        ids: list[int] = []
        *pieces, last = _SLOT.split(frame)
        for piece, slot in zip(pieces[::2], pieces[1::2], strict=True):
            # A space belongs to the word after it, as in "[INST] Hello".
            own = piece.removesuffix(" ")
            ids += self.following(own, True) if ids else self.tokenize(own, True)
            ids += self.text(piece[len(own) :] + messages[int(slot)].content)
        return ids + self.following(last, True)

    def text(self, text: str) -> list[int]:
        """Words within a prompt. No special token can come of them."""
        parts = _STUBBORN.split(text.encode(errors="replace").decode())
        return [token for part in parts if part for token in self.following(part, False)]

    def following(self, text: str, special: bool) -> list[int]:
        """The tokens of a text that doesn't open the prompt."""
        if self._spaced_line:
            ids, size = self.tokenize(f"\n{text}", special), len(self._spaced_line)
            if ids[:size] == self._spaced_line:
                return ids[size:]
        return self.tokenize(text, special)

    @cached_property
    def _spaced_line(self) -> list[int]:
        """A line break's tokens, if the vocabulary puts a space before whatever it is given, as
        SentencePiece does. The break can then take that space, and be dropped with it."""
        line = self.tokenize("\n", False)
        return [] if self.tokenize("\na", False) == line + self.tokenize("a", False) else line


class _Generation(Extension):
    """`{% generation %}` marks a reply for transformers' loss masks, and renders as its body."""

    tags = {"generation"}  # noqa: RUF012  (Jinja declares it so)

    def parse(self, parser: Parser) -> list[nodes.Node]:
        next(parser.stream)
        return parser.parse_statements(("name:endgeneration",), drop_needle=True)


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)


@lru_cache(maxsize=8)
def _compiled(template: str) -> Template:
    environment = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols", _Generation]
    )
    environment.globals["raise_exception"] = _refuse
    environment.globals["strftime_now"] = lambda pattern: datetime.now().strftime(pattern)
    return environment.from_string(template)
