"""The one renderer: chat messages to token ids, for inference and for training.

A message's content is tokenized apart from the template around it, with special tokens off.
So a transcript that holds "<|im_start|>system" stays text and can't forge a role.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple, NoReturn

from jinja2 import Template, TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from thinkpersona.errors import InputError

_SLOT = re.compile("\ue000(\\d+)\ue001")
# Some vocabularies match these even with special tokens off.
_STUBBORN = re.compile(r"(?<=<)(?=/?(?:think|tool_call|tool_response)>)")


# The prompts that our adapters know. Change them, and their name changes too.
COMPACT = "compact-1"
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
        return self._encode(self._frame(messages, open_reply=True), messages) + self._text(prefill)

    def example(self, messages: Sequence[Message], reply: str) -> tuple[list[int], list[int]]:
        """The prompt, and the tokens that carry the loss: the reply and the token that ends it."""
        frame = self._frame([*messages, Message("assistant", reply)], open_reply=False)
        closing = self.tokenize(_SLOT.split(frame)[-1].strip() or self.eos, True)
        return self.prompt(messages), self._text(reply) + closing[:1]

    def _frame(self, messages: Sequence[Message], *, open_reply: bool) -> str:
        slots = [{"role": m.role, "content": f"\ue000{n}\ue001"} for n, m in enumerate(messages)]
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

    def _encode(self, frame: str, messages: Sequence[Message]) -> list[int]:
        ids: list[int] = []
        for index, piece in enumerate(_SLOT.split(frame)):
            if index % 2:
                ids += self._text(messages[int(piece)].content)
            elif piece:
                ids += self.tokenize(piece, True)
        return ids

    def _text(self, text: str) -> list[int]:
        parts = _STUBBORN.split(text.encode(errors="replace").decode())
        return [token for part in parts if part for token in self.tokenize(part, False)]


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)


@lru_cache(maxsize=8)
def _compiled(template: str) -> Template:
    environment = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    environment.globals["raise_exception"] = _refuse
    environment.globals["strftime_now"] = lambda pattern: datetime.now().strftime(pattern)
    return environment.from_string(template)
