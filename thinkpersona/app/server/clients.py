"""What a chat client's messages ask for. Not every request is a visitor's question.

Open WebUI asks the chat's model for titles, tags and follow-ups. SillyTavern asks it to continue,
or to write the user's next line. Neither marks these but by the words of its prompt.
"""

import json
import re
import threading
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from thinkpersona.agent.reply import Reply, grounds, resolved
from thinkpersona.english.words import one_line
from thinkpersona.errors import InputError
from thinkpersona.gguf.template import Message
from thinkpersona.graph.schema import Citation

MORE = "Tell me more."
_REMEMBERED = 500
_MAX_MESSAGES = 200
_TITLE_WORDS = 8
_CONTINUE = ("[Continue your last message", "[Continue the following message")
_IMPERSONATE = "[Write your next reply from the point of view of"
_QUOTE = "\n\n> "
_QUOTED = re.compile(f"{_QUOTE}.*")
_MARKDOWN = re.compile(r"[\\`*_\[\]{}()]")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", "~": "&#126;", "$": "&#36;"})


class Talk(NamedTuple):
    question: str
    history: list[Reply]
    lead: str = ""  # what parts the reply from a message that the client appends it to


class SentReplies:
    """A client sends back only the text of earlier replies. These are their grounds."""

    def __init__(self) -> None:
        self._replies: OrderedDict[tuple[str, str, str], Reply] = OrderedDict()
        self._lock = threading.Lock()

    def keep(self, persona: str, sent: str, reply: Reply) -> None:
        kept = replace(reply, question=resolved(reply), trace={})
        with self._lock:
            self._replies[persona, reply.question, sent.strip()] = kept
            if len(self._replies) > _REMEMBERED:
                self._replies.popitem(last=False)

    def clear(self) -> None:
        with self._lock:
            self._replies.clear()

    def within(self, persona: str, question: str, text: str) -> tuple[list[Reply], str]:
        """The replies that make up a message, since Continue appends to one, and what is left."""
        with self._lock:
            known = {key[1:]: reply for key, reply in self._replies.items() if key[0] == persona}
        found = []
        while starts := [t for q, t in known if q == question and t and text.startswith(t)]:
            sent = max(starts, key=len)
            found.append(known.pop((question, sent)))
            question, text = MORE, text[len(sent) :].strip()
        return found, text

    def suggestions(self, persona: str, talk: str) -> list[str]:
        """Those of the reply that stands last in a conversation's text."""
        with self._lock:
            own = [(key[2], reply) for key, reply in self._replies.items() if key[0] == persona]
        said = [(talk.rfind(sent), reply) for sent, reply in reversed(own) if sent and sent in talk]
        last = max(said, key=lambda pair: pair[0])[1] if said else None
        return list(grounds(last).get("suggestions", ())) if last else []


def understand(persona: str, messages: Sequence[Message], sent: SentReplies) -> Talk | str:
    """A turn to run, or the whole answer to a request that needs none.

    System messages give no instructions: a persona comes from its record alone.
    """
    messages = [message for message in messages if message.content][-_MAX_MESSAGES:]
    role, last = messages[-1] if messages else ("", "")
    if role == "user" and last.startswith("### Task:") and "<chat_history>" in last:
        return _task(persona, last, sent)
    if role != "assistant" and last.startswith(_IMPERSONATE):
        talk = "\n".join(message.content for message in messages)
        for suggestion in sent.suggestions(persona, talk):
            return suggestion
        raise InputError("A persona speaks only for its narrator. Type your own question.")
    nudged = role != "assistant" and last.startswith(_CONTINUE)
    question, history, answered = "", [], False
    for message in messages[:-1] if nudged else messages:
        if message.role == "user":
            question, answered = message.content, False
        elif message.role == "assistant" and question:
            known, rest = sent.within(persona, MORE if answered else question, message.content)
            history += known
            if rest := _QUOTED.sub("", rest):
                history.append(Reply(question=question, text=rest, verdict="stated"))
            # In a group, an unknown reply is another member's, and the question is still ours.
            answered = answered or bool(known)
    if not question:
        raise InputError("There is no user message to answer. Send one with some text.")
    if nudged or answered or role == "assistant":
        # Without a blank line, Markdown would show the reply as part of the last quotation.
        return Talk(MORE, history, "\n\n")
    return Talk(question, history)


def quotations(citations: Sequence[Citation]) -> str:
    """Markdown to follow a reply. A transcript's words can't become a link, an image or a tag."""
    lines = (
        f"“{c.quote}” — {', '.join(filter(None, [c.speaker, c.source, c.time]))}" for c in citations
    )
    plain = (_MARKDOWN.sub(r"\\\g<0>", one_line(line)).translate(_ENTITIES) for line in lines)
    return "".join(_QUOTE + line for line in plain)


def _task(persona: str, prompt: str, sent: SentReplies) -> str:
    """Open WebUI's prompts show the JSON that they want, and then the chat."""
    wanted, _, talk = prompt.partition("<chat_history>")
    asked = (line.removeprefix("USER:") for line in talk.splitlines() if line.startswith("USER:"))
    answers = {
        "title": " ".join(next(asked, "").split()[:_TITLE_WORDS]) or persona,
        "tags": [persona],
        "follow_ups": sent.suggestions(persona, talk),
        "queries": [],
    }
    return json.dumps({key: value for key, value in answers.items() if f'"{key}"' in wanted})
