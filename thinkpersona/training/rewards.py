"""RAPO's questions, and the rewards for a reply to one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from langchain_core.language_models import BaseChatModel

from thinkpersona.agent import instructions, prompts
from thinkpersona.agent.check.gate import Check
from thinkpersona.agent.speak.utterance import CUT, Utterance
from thinkpersona.agent.weigh.finding import Finding
from thinkpersona.english import words
from thinkpersona.errors import InputError
from thinkpersona.gguf import choices
from thinkpersona.gguf.template import Message
from thinkpersona.methods import psy_cot
from thinkpersona.system import forms
from thinkpersona.training import labelled, rows

_NOBODY = "someone"
_SPOKEN = ("stated", "corrected", "inferred")


@dataclass(frozen=True, kw_only=True)
class Question:
    narrator: str
    text: str
    finding: Finding
    answer: str  # a good one. It reaches the reward, and never a prompt.

    def without_profile(self) -> "Question":
        """The profile is who the narrator is, and their recorded words."""
        return replace(self, narrator=_NOBODY, finding=Finding(verdict=self.finding.verdict))


@dataclass(frozen=True, kw_only=True)
class Form:
    """How the model is prompted, and so how its output must look."""

    compact: bool
    reflects: bool

    def prompt(self, asked: Question) -> list[Message]:
        found = asked.finding
        if not self.compact:
            record = prompts.evidence_lines(asked.narrator, found.evidence)
            return instructions.speak(asked.narrator, found.verdict, asked.text, record)
        prompt = prompts.speak(asked.narrator, found.verdict, asked.text, found.evidence, found.key)
        return psy_cot.marked(prompt) if self.reflects else prompt

    def reply(self, asked: Question, output: str, *, cut: bool) -> list[str]:
        """The spoken sentences, without any reasoning; none if the output is malformed."""
        if self.reflects:
            output = psy_cot.read(output) or ""
        elif self.compact:
            output = output.strip().partition("\n")[2]
        return list(Utterance([output + CUT * cut], asked.narrator))


Reward = Callable[[Question, list[str]], float | None]


def grounding(entails: Callable[[str, str], float], asked: Question, said: list[str]) -> float:
    """The share of sentences that pass the product's check, times how much of the answer they hold.

    Either alone would be gamed: the first by saying next to nothing, the second by saying it all.
    """
    check = Check(
        narrator=asked.narrator, question=asked.text, finding=asked.finding, entails=entails
    )
    passed = [sentence for sentence in said if check.rule(words.one_line(sentence)).text]
    told = words.coverage(asked.answer, " ".join(passed))
    return len(set(passed)) / len(said) * (0.25 + 0.75 * told)


def judged(judge: BaseChatModel, asked: Question, said: list[str]) -> float | None:
    """None if the judge gives no rating."""
    record = "\n".join(prompts.evidence_lines(asked.narrator, asked.finding.evidence))
    prompt = (
        f"The recorded words of {asked.narrator}:\n{record}\n\nQuestion: {asked.text}\n"
        f"An actor's reply: {' '.join(said)}\n\nIs the reply true to the record, in the "
        "person's own voice, and an answer to the question? 5 is best."
    )
    rating, _ = choices.rating(judge, prompt, 1, 5)
    return None if rating is None else (rating - 1) / 4


def questions(path: Path) -> list[Question]:
    """From QRA rows, the paper's data set, or labelled interviews."""
    found = [
        question
        for question in (_labelled(path) if path.is_dir() else _rows(path))
        if question.finding.verdict in _SPOKEN and question.finding.evidence
    ]
    if not found:
        raise InputError(f"{path} has no answered question. Make some with: thinkpersona qra")
    return found


def _rows(path: Path) -> Iterator[Question]:
    for where, value in forms.values(path):
        if isinstance(value, dict) and "qra" in value:
            told = list(forms.checked(rows.Person, value, where).rows())
        else:
            told = [forms.checked(rows.Row, value, where)]
        for row in (row for row in told if row.split == "train"):
            found = Finding(verdict=row.verdict, evidence=tuple(row.evidence), key=row.key)
            text = row.resolved or row.question
            yield Question(narrator=row.narrator, text=text, finding=found, answer=row.answer)


def _labelled(folder: Path) -> Iterator[Question]:
    for interview in labelled.load(folder):
        said, name = [sentence for _, sentence in interview.sentences()], interview.source.narrator
        for row in interview.qra:
            evidence = tuple(s for s in said if labelled.touches(s, row.spans))
            found = Finding(verdict=row.verdict, evidence=evidence)
            yield Question(narrator=name, text=row.standalone, finding=found, answer=row.answer)
