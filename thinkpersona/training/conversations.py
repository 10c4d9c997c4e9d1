"""Labelled lives to the voice's examples of conversation, and invented role-play."""

import random
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from pydantic import BaseModel

from thinkpersona.agent import instructions, prompts
from thinkpersona.agent.verdicts import Verdict
from thinkpersona.agent.weigh import model_reader
from thinkpersona.agent.weigh.model_reader import Ruling
from thinkpersona.english import sentences, words
from thinkpersona.gguf.template import Message
from thinkpersona.graph.schema import Citation
from thinkpersona.system import forms
from thinkpersona.tools import lines
from thinkpersona.training import examples, searches
from thinkpersona.training.examples import Example
from thinkpersona.training.labelled import touches
from thinkpersona.training.lives import LabelledLife, TurnLabel
from thinkpersona.training.recipe import Recipe
from thinkpersona.training.searches import Searched

_MAX_EVIDENCE = 800
_POINTED = 4  # sentences
_BRIEF = 8  # words; such an answer is shown with its question


class _Role(BaseModel):
    profile: str
    say: str
    psy_cot: tuple[str, str, str] | None = None
    reply: str


def from_life(labelled: LabelledLife, recipe: Recipe) -> Iterator[Example]:
    # The replies were written beside these very marks of whom a sentence is about.
    labels, life = labelled.labels, searches.understood(labelled, random.Random(0))
    compact = recipe.prompts == "compact"
    rewrite = prompts.rewrite if compact else instructions.rewrite
    for before, turn in pairwise(labels.turns):
        earlier = prompts.Exchange(before.question, before.reply)
        known = " ".join([*earlier, turn.say])
        if turn.standalone and not words.unsupported(turn.standalone, known):
            yield Example("follow_ups", rewrite(turn.asked, earlier), turn.standalone)
        elif before.reply and not turn.standalone and len(turn.asked.split()) < 7:
            yield Example("new_questions", rewrite(turn.asked, earlier), turn.asked)
    for turn in (turn for turn in labels.turns if turn.reply):
        evidence = _evidence(labelled, turn)
        shown = lines.of_evidence(evidence, labels.name, life)
        text = " ".join(shown)
        # A reply that needs more than its prompt shows would teach the model to invent.
        sound = all(
            not words.unsupported(said, text) and words.coverage(said, f"{text} {turn.say}") >= 0.6
            for said in sentences.texts(turn.reply)
        )
        if sound and 0 < len(text) <= _MAX_EVIDENCE:
            verdict: Verdict = "stated" if turn.verdict == "stated" else "corrected"
            leans = evidence[0].speaker != labels.name or "[" in text
            task = "corrections" if verdict == "corrected" else "leaning" if leans else "tellings"
            task = "stories" if task == "tellings" and turn.kind == "story" else task
            tell = prompts.tell if compact else instructions.speak
            yield Example(task, tell(labels.name, verdict, turn.question, shown), turn.reply)
    if not compact:
        rng = random.Random(recipe.seed)
        for each in searches.searched(labelled, rng):
            yield from _readings(each, recipe, rng)


def _readings(each: Searched, recipe: Recipe, rng: random.Random) -> Iterator[Example]:
    """The evidence among passages that don't answer, in any order; and then without it."""
    turn, count = each.turn, rng.choice(recipe.passages)
    for task, held in (("readings", each.evidence[:3]), ("missed", []))[: 1 + bool(each.evidence)]:
        passages = [*held, *searches.distractors(each, count - len(held), rng)]
        passages.sort(key=lambda passage: rng.random() * (0.6 if passage in held else 1))
        shown = [lines.lines(passage, each.life) for passage in passages]
        prompt, said = model_reader.prompt(turn.question, shown)
        told = [sentence for sentence in said if held and touches(sentence, turn.evidence)]
        told.sort(key=lambda s: (not touches(s, turn.heart), s.start))
        ruling = Ruling("answered" if turn.verdict == "stated" else "false", told[:_POINTED])
        if said:
            yield Example(task, prompt, model_reader.write(ruling, said))


def roles(folder: Path) -> Iterator[Example]:
    """Under a free role prompt the model reasons only when it is asked to."""
    path = folder / "roles.jsonl"
    for role in forms.rows(_Role, path) if path.exists() else ():
        prompt = [Message("system", role.profile), Message("user", role.say)]
        if role.psy_cot:
            yield examples.reflection(prompt, role.psy_cot, role.reply)
        else:
            yield Example("roles", prompt, role.reply)


def _evidence(labelled: LabelledLife, turn: TurnLabel) -> list[Citation]:
    evidence = []
    for passage in labelled.passages:
        for n, sentence in enumerate(passage.sentences):
            if touches(sentence, turn.shown or turn.evidence):
                bare = not n and len(sentence.quote.split()) <= _BRIEF
                evidence += [passage.asked, sentence] if passage.asked and bare else [sentence]
    return evidence
