"""The interviewer: our tuned one, or any chat model. Its prompts are shared with training."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from langchain_core.language_models import BaseChatModel

from thinkpersona.agent.prompts import Exchange, clip
from thinkpersona.english import sentences, words
from thinkpersona.fieldwork.leads import Lead
from thinkpersona.gguf import chat
from thinkpersona.gguf.template import INTERVIEWER, Message

_TOKENS = 40
_QUESTION_SIZE = 120
_ANSWER_SIZE = 330
_ASKS = re.compile(r"[A-Z].*\b(?i:your?)\b.*\?$|(?:Wh|How)\w* .*\?$|(?:Tell|Describe|Talk) .*[.?]$")


def is_question(sentence: str) -> bool:
    return _ASKS.match(sentence) is not None


def compact(earlier: Exchange | None, topic: str) -> list[Message]:
    lines = [f"Topic: {topic}"] if topic else []
    if earlier:
        asked, said = clip(earlier.question, _QUESTION_SIZE), clip(earlier.answer, _ANSWER_SIZE)
        lines = [*[f"Q: {asked}"] * bool(asked), f"A: {said}", *lines]
    return [Message("system", "interview"), Message("user", "\n".join(lines) or "Begin.")]


def _instructed(narrator: str, earlier: Exchange | None, lead: Lead) -> list[Message]:
    system = (
        f"You are an oral historian who interviews {narrator}. Reply with one short question, "
        'speaking to them as "you". Assume nothing that they have not said.'
    )
    said = f"They said: {clip(earlier.answer, _ANSWER_SIZE)}\n" if earlier else ""
    task = f"Ask them about: {lead.topic}" if lead.topic else "Ask a follow-up question."
    return [Message("system", system), Message("user", f"{said}{task}")]


@dataclass(frozen=True)
class Interviewer:
    model: BaseChatModel
    narrator: str

    def ask(self, lead: Lead, earlier: Exchange | None, asked: Collection[str] = ()) -> str:
        """The model's question, or the lead's plain one if that strays or makes something up."""
        before = Exchange("", lead.known) if lead.known else None if lead.topic else earlier
        if chat.style(self.model) == INTERVIEWER:
            prompt = compact(before, lead.topic)
        else:
            prompt = _instructed(self.narrator, before, lead)
        known = " ".join([self.narrator, lead.topic, *(before or ())])
        for question in sentences.texts(words.one_line(chat.complete(self.model, prompt, _TOKENS))):
            question = question.strip('"“” ')
            relevant = not lead.topic or words.content(question) & words.content(lead.topic)
            sound = is_question(question) and not words.unsupported(question, known)
            if sound and relevant and question not in asked:
                return question
        return lead.plain
