"""RAPO's questions, and the rewards for a reply to one."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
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
from thinkpersona.graph.life import Life
from thinkpersona.methods import judging, psy_cot
from thinkpersona.system import forms
from thinkpersona.tools import lines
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
    converses: bool = False  # as the shipped voice, which retells with no reasoning before it

    def _tells(self, asked: Question) -> bool:
        return self.converses and not self.reflects and asked.finding.verdict != "inferred"

    def prompt(self, asked: Question) -> list[Message]:
        found = asked.finding
        record = prompts.evidence_lines(asked.narrator, found.evidence)
        if not self.compact:
            return instructions.speak(asked.narrator, found.verdict, asked.text, record)
        if self._tells(asked):
            shown = lines.of_evidence(found.evidence, asked.narrator, Life())
            return prompts.tell(asked.narrator, found.verdict, asked.text, shown)
        prompt = prompts.speak(asked.narrator, found.verdict, asked.text, found.evidence, found.key)
        return psy_cot.marked(prompt) if self.reflects else prompt

    def reply(self, asked: Question, output: str, *, cut: bool) -> list[str]:
        """The spoken sentences, without any reasoning; none if the output is malformed."""
        if self.reflects:
            output = psy_cot.read(output) or ""
        elif self.compact and not self._tells(asked):
            output = output.strip().partition("\n")[2]
        if psy_cot.is_aloud(output):  # A tune slips into its steps unasked.
            return []
        return list(Utterance([output + CUT * cut], asked.narrator))


Reward = Callable[[Question, list[str]], float | None]


class Rarity:
    """How few of the narrators use a word: 0 for one that all of them use."""

    def __init__(self, asked: Sequence[Question]) -> None:
        used: defaultdict[str, set[str]] = defaultdict(set)
        for each in asked:
            said = [each.answer, *(cited.quote for cited in each.finding.evidence)]
            used[each.narrator] |= words.content(" ".join(said))
        self._narrators = max(len(used), 2)  # One alone has every word to themselves.
        self._users = Counter(word for own in used.values() for word in own)

    def __call__(self, stems: Iterable[str]) -> float:
        return sum(math.log(self._narrators / max(self._users[stem], 1)) for stem in stems)


def specific(
    entails: Callable[[str, str], float], rarity: Rarity, asked: Question, said: list[str]
) -> float:
    """The share of sentences that pass the product's check, times how much they tell of what only
    this narrator would say: the answer's words that the question lacks, each by its rarity.

    So a reply that anyone could give earns as little as an invented one.
    """
    check = Check(
        narrator=asked.narrator, question=asked.text, finding=asked.finding, entails=entails
    )
    passed = [sentence for sentence in said if check.rule(words.one_line(sentence)).text]
    own = words.content(asked.answer) - words.content(asked.text)
    whole = rarity(own)
    told = rarity(own & words.content(" ".join(passed))) / whole if whole else 1.0
    return len(set(passed)) / len(said) * told


def judged(judge: BaseChatModel, asked: Question, said: list[str]) -> float | None:
    """None if the judge gives no rating."""
    record = "\n".join(prompts.evidence_lines(asked.narrator, asked.finding.evidence))
    return _rated(judge, asked.narrator, record, asked.text, " ".join(said))


def check_judge(judge: BaseChatModel) -> None:
    trial = judging.tried(lambda p, reply: _rated(judge, p.name, p.profile, p.question, reply))
    if not trial.passed:
        raise InputError(f"{trial} Give a stronger --judge, or leave it out.")


def _rated(judge: BaseChatModel, name: str, record: str, question: str, reply: str) -> float | None:
    prompt = (
        f"The recorded words of {name}:\n{record}\n\nQuestion: {question}\n"
        f"An actor's reply: {reply}\n\nIs the reply true to the record, in the "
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
