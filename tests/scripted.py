"""Scripted stand-ins for the models, for unit tests. They go by shared words alone."""

import io
import re
import wave
from types import SimpleNamespace
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult

from thinkpersona import ChatGGUF, Library
from thinkpersona.agent.understand.listener import Heard, Question
from thinkpersona.agent.weigh.editor import Sound
from thinkpersona.agent.weigh.reader import Reading
from thinkpersona.gguf.template import CONVERSING
from thinkpersona.graph.marks import Marks, Phrase
from thinkpersona.graph_builder.transcript import Line, assemble
from thinkpersona.library.models import Models
from thinkpersona.testing import embed, entails, rerank

INTERVIEW = """\
Ann Reed: Today is May 4, 1985. I grew up in Leeds. Where did you grow up?

Rosa Vale: I grew up in Cork. I was born in 1931.

Ann Reed: Did you marry?

Rosa Vale: No.

Ann Reed: Tell me about your work.

Rosa Vale: My boss, Mr. Haskell, ran the mill. I left the mill in 1952 because the dust made me ill.

Ann Reed: What do you believe in?

Rosa Vale: I believe a promise is a debt. My friend hated football.
"""

HEARD = assemble(
    [
        Line("Speaker 1", "I trained in Lagos. Where did you grow up?", "00:00:00"),
        Line("Speaker 2", "I grew up in Cork.", "00:00:04"),
        Line("Speaker 2", "I was born in 1931, over Fry & Sons.", "00:00:07"),
        Line("Speaker 1", "Did you marry?", "00:00:12"),
        Line("Speaker 2", "No.", "00:00:14"),
    ],
    "audio",
)


def silence(seconds):
    with wave.open(sound := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(seconds * 16_000))
    return sound.getvalue()


FACTS = {
    "I grew up in Cork": "1|attribute|I|grew up in|Cork\n2|event|I|was born||1931",
    "Did you marry": "1|attribute|I|did not|marry",
    "ran the mill": (
        "1|relationship|Mr. Haskell|is my|boss\n"
        "2|decision|I|left|the mill|1952|the dust made me ill"
    ),
    "a promise": "1|value|I|believe|a promise is a debt\n2|cognition|my friend|hated|football",
}

ACTS = {
    "hello": "greet",
    "thanks": "thanks",
    "wow": "wow",
    "that's awful": "sympathy",
    "tell me more": "more",
    "yes please": "yes",
    "what about you": "same",
    "where did you say that": "source",
    "what can i ask": "menu",
    "are you an ai": "real",
    "i want to die": "crisis",
    "...": "noise",
}
KINDS = {
    "tell me about": "story",
    "how old": "age",
    "what year": "year",
    "all your": "list",
    "what came before": "before",
    "what happened in": "between",
    "who was": "person",
}
TOPICS = {"work": "work", "jobs": "work", "childhood": "childhood"}
_PRESENT = {"grew": "grow", "left": "leave", "taught": "teach", "kept": "keep", "sold": "sell"}
_SMALL = set(
    "a about an and any are did do does ever have how i in is it me my of old tell that the then "
    "to was were what when where which who why year you your".split()
)


def listen(message):
    """By a table of openings. Questions are parted at ", and"."""
    plain = message.lower()
    if act := next((act for opening, act in ACTS.items() if plain.startswith(opening)), None):
        return Heard(act=act)
    questions = [
        Question(
            text=text,
            kind=next((k for cue, k in KINDS.items() if cue in text.lower()), "fact"),
            topics={topic: 0.9 for cue, topic in TOPICS.items() if cue in text},
            leans=bool(re.search(r"\b(?:it|that|then)\W*$", text)),
            own=float(" you " in text),
        )
        for text in message.split(", and ")
    ]
    return Heard(act="ask", questions=tuple(questions))


def _stems(text):
    said = (_PRESENT.get(word, word) for word in re.findall(r"\w+", text.lower()))
    return {word[:4]: word for word in said if word not in _SMALL}


def read(question, lines):
    """A sentence answers if it holds most of the question's words, or opens the answer to them."""
    asked, found, before = _stems(question).keys(), [], ""
    for line in lines:
        if line.own:
            said = _stems(f"{before} {line.text}")
            share = len(asked & said.keys()) / max(len(asked), 1)
            new = [word for word in line.text.split() if _stems(word).keys() - asked]
            key = new[-1].strip(".") if new else ""
            answers = 9 * share if share > 0.6 else share - 9
            adds = found and found[-1].answers > 0 and len(line.text.split()) < 6
            needed = 0 if adds else -9  # A short sentence after an answer is worth telling too.
            found.append(Reading(sentence=line.cited, key=key, answers=answers, needed=needed))
        before = "" if line.own else line.text
    return found


def edit(sentence):
    """One leans if it opens on a pronoun or is very short, and hangs if it opens on "One day"."""
    leans = re.match(r"(?:He|She|It|They|That)\b", sentence) or len(sentence.split()) < 3
    unfit, hangs = sentence.startswith("What else"), sentence.startswith("One day")
    return Sound(opens=float(not leans), unfit=float(unfit), hangs=float(hangs))


def faithful(task, prompt):
    """What a well-behaved fine-tune would write."""
    lines = prompt.splitlines()
    if task == "facts":
        return next((facts for cue, facts in FACTS.items() if cue in prompt), "none")
    if task == "plan":
        return f"recall: {lines[-1].removeprefix('Q: ')}"
    if task == "ask":
        return lines[-1].removeprefix("Q: ")
    said = [line for line in lines if not line.startswith(("Q: ", "Key: ", "(Asked", "Visitor: "))]
    spoken = re.sub(r"\[.*?\] ", "", " ".join(said))
    return spoken if task in ("tell", "correct") else f"My private reasoning.\n{spoken}"


class ScriptedVoice(ChatGGUF):
    """Our fine-tune's stand-in. `replies` holds a text or a function of the prompt for a task."""

    model: str = "scripted"
    style: str = CONVERSING
    replies: dict = {}  # noqa: RUF012
    prompts: list = []  # noqa: RUF012

    @property
    def loaded(self):
        identity = {"name": "scripted"}
        return SimpleNamespace(placement="CPU, scripted", style=self.style, identity=identity)

    def _stream(self, messages, stop=None, run_manager=None, **kwargs):
        task, prompt = messages[0].text.split()[0], messages[-1].text
        self.prompts.append((task, "\n".join(message.text for message in messages)))
        reply = self.replies.get(task, lambda prompt: faithful(task, prompt))
        text = reply(prompt) if callable(reply) else reply
        if label := kwargs.get("prefill", "").rpartition("\n")[2]:  # a step of Psy-CoT
            text = (
                text.partition("\n")[2]
                if label == "Reply:"
                else f" A private {label[:-1].lower()}."
            )
        for start in range(0, len(text) + 1, 3):
            yield ChatGenerationChunk(message=AIMessageChunk(content=text[start : start + 3]))


class OtherModel(BaseChatModel):
    """Somebody else's chat model. It has native tool calls if `calls` is given."""

    pieces: list[str]
    calls: Any = None

    @property
    def _llm_type(self):
        return "other"

    def bind_tools(self, tools, **kwargs):
        if self.calls is None:
            raise NotImplementedError
        return self

    def _generate(self, messages, stop=None, run_manager=None, **kwargs):
        calls = [{"name": name, "args": args, "id": name} for name, args in self.calls or ()]
        message = AIMessage(content="".join(self.pieces), tool_calls=calls)
        return ChatResult(generations=[ChatGeneration(message=message)])

    def _stream(self, messages, stop=None, run_manager=None, **kwargs):
        for piece in self.pieces:
            yield ChatGenerationChunk(message=AIMessageChunk(content=piece))


PHRASES = {
    "name": r"\b(?:Haskell|Tom|Peg|Walt|Carl|Ines|Luis)(?: [A-Z]\w+)?",
    "job": r"the (?:mill|telephone exchange)|(?<=I was )an? \w+(?:er|ist|or)\b",
    "home": r"(?<=grew up in )\w+|(?<=born in )[A-Z]\w+|(?<=moved to )\w+(?: flat)?",
    "school": r"\b(?:[A-Z]\w+ )?(?:[Ss]chool|College)",
    "marriage": r"(?:got )?married(?: [A-Z]\w+)?",
    "title": r"the dust made me ill",
}
CUES = {"work": "mill", "childhood": "grew up", "beliefs": "believe", "love": "marri"}


def analyse(window):
    """A story opens with each answer. Phrases and topics go by the tables above."""
    found = []
    for span, _ in window.sentences:
        said = span.of(window.text)
        phrases = (Phrase(k, m) for k, cue in PHRASES.items() for m in re.findall(cue, said))
        found.append(
            Marks(
                opens=float(window.text[: span.start].rstrip(" ").endswith(("A:", "\n"))),
                worth=0.8 if len(said) > 9 else 0.1,
                other=0.0 if re.search(r"\b(?:I|[Ww]e)\b", said) else 0.3,
                topics={topic: 0.9 for topic, cue in CUES.items() if cue in said},
                phrases=tuple(phrases),
            )
        )
    return found


def models(voice, **others):
    scripted = {"embed": embed, "rerank": rerank, "entails": entails, "read": read}
    scripted |= {"listen": listen, "edit": edit, "analyse": analyse}
    return Models(chat=voice, **{"embedder": "scripted", **scripted, **others})


class ScriptedLibrary(Library):
    def __init__(self, location=None, voice=None, **others):
        super().__init__(location)
        self.voice = voice or ScriptedVoice()
        self.others = others

    def _models(self):
        return models(self.voice, **self.others)


# The command line on these models, for `python -c` in the project's root.
MAIN = (
    "from tests import scripted; from thinkpersona.library import models;"
    "models.local = lambda: scripted.models(scripted.ScriptedVoice());"
    "from thinkpersona.app.cli import main; main()"
)
