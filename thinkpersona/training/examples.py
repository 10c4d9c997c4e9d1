"""Labelled interviews and QRA rows to chat examples, through the prompts that inference uses."""

import random
import re
import tomllib
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from thinkpersona.agent import prompts
from thinkpersona.english import sentences, words
from thinkpersona.gguf.template import Message
from thinkpersona.graph.schema import Citation
from thinkpersona.graph_builder import passages
from thinkpersona.graph_builder import prompts as extraction
from thinkpersona.methods import psy_cot
from thinkpersona.training.labelled import Interview, Qra, touches
from thinkpersona.training.rows import Row

_MAX_EVIDENCE = 520
_KEY_WORDS = 6
PSY_COT = "psy_cot"


class Example(NamedTuple):
    task: str
    messages: list[Message]
    reply: str
    where: str = ""
    unfinished: bool = False  # whether the reply is only the start of one


def from_interview(interview: Interview, rng: random.Random) -> Iterator[Example]:
    yield from _extractions(interview)
    for row in interview.qra:
        yield _plan(interview, row, rng)
        if row.verdict not in ("chat", "unknown"):
            yield from _speech(interview, row, rng)


def from_row(row: Row, where: str) -> Iterator[Example]:
    """Only a call that the teacher chose teaches planning."""
    for call in [call for call in row.tool_calls if not call.forced][:1]:
        earlier = prompts.Exchange(*row.earlier) if row.earlier else None
        reply = prompts.write_plan(call.name, "-".join(map(str, call.args.values())))
        yield Example("plans", prompts.plan(row.question, earlier), reply, where)
    question = row.resolved or row.question
    prompt = prompts.speak(row.narrator, row.verdict, question, row.evidence, row.key)
    if row.steps:
        yield reflection(prompt, row.steps, "" if row.verdict == "unknown" else row.answer, where)
    if row.verdict != "unknown":
        reasoning = row.reasoning or (row.steps.logic if row.steps else "My record says so.")
        yield Example(row.verdict, prompt, prompts.write_speech(reasoning, row.answer), where)


def reflection(prompt: list[Message], steps: Sequence[str], said: str, where: str = "") -> Example:
    """A refusal is a fixed line, so nothing is learned after its steps."""
    reply = f"{psy_cot.write(steps)} {words.one_line(said)}".strip()
    return Example(PSY_COT, psy_cot.marked(prompt), reply, where, unfinished=not said)


def invented() -> Iterator[Example]:
    """Invented examples of what the labelled interviews are thin on."""
    rows = tomllib.loads(Path(__file__).with_name("invented.toml").read_text(encoding="utf-8"))
    narrators = rows["narrators"]
    for index, (asked, said, reply) in enumerate(rows["facts"]):
        prompt = extraction.prompt(narrators[index % len(narrators)], asked, sentences.texts(said))
        yield Example("invented", prompt, reply)
    for *earlier, question, reply in rows["plans"]:
        exchange = prompts.Exchange(*earlier) if earlier else None
        yield Example("invented", prompts.plan(question, exchange), reply)
    spoken = [*rows["speeches"], *rows["reflections"]]
    for index, (verdict, asked, said, key, question, *thoughts, answer) in enumerate(spoken):
        narrator = narrators[index % len(narrators)]
        evidence = [
            Citation(source="", start=0, end=len(quote), quote=quote, speaker=speaker)
            for speaker, quote in ((None, asked), (narrator, said))
            if quote
        ]
        prompt = prompts.speak(narrator, verdict, question, evidence, key)
        if len(thoughts) > 1:
            yield reflection(prompt, thoughts, answer)
        else:
            yield Example("invented", prompt, prompts.write_speech(thoughts[0], answer))


def _extractions(interview: Interview) -> Iterator[Example]:
    for excerpt in passages.excerpts(interview.passages):
        said = [sentence for _, sentence in excerpt.sentences]
        asked = excerpt.asked.quote if excerpt.asked else None
        visible = " ".join([interview.source.narrator, asked or "", *(s.quote for s in said)])
        claims = []
        for fact in interview.facts:
            stating = [n for n, sentence in enumerate(said) if touches(sentence, fact.spans)]
            text = fact.sentence
            # The labeller saw the whole interview. A fact that needs more than the excerpt
            # would teach the model to make names up.
            if stating and not words.unsupported(f"So {text}", visible):
                best = max(stating, key=lambda n: words.coverage(text, said[n].quote))
                if words.coverage(text, visible) >= 0.5:
                    claims.append((best, fact))
        claims.sort(key=lambda claim: claim[0])
        prompt = extraction.prompt(interview.source.narrator, asked, [s.quote for s in said])
        yield Example("facts" if claims else "no_facts", prompt, extraction.write(claims))


def _plan(interview: Interview, row: Qra, rng: random.Random) -> Example:
    earlier = row.earlier
    if earlier is None and len(row.question.split()) < 7 and rng.random() < 0.7:
        # In a real chat there is nearly always an earlier exchange, mostly beside the point.
        other = rng.choice(interview.qra)
        earlier = prompts.Exchange(other.question, other.answer)
    rare = row.earlier or row.tool in ("timeline", prompts.NO_LOOKUP)
    reply = prompts.write_plan(row.tool, row.argument)
    return Example("rare_plans" if rare else "plans", prompts.plan(row.question, earlier), reply)


def _speech(interview: Interview, row: Qra, rng: random.Random) -> Iterator[Example]:
    said = interview.sentences()
    chosen = [n for n, (_, sentence) in enumerate(said) if touches(sentence, row.spans)]
    if not chosen:
        return
    # The reader hands over a sentence with its neighbours, which may add nothing.
    for neighbour in (chosen[0] - 1, chosen[-1] + 1):
        if neighbour in range(len(said)) and said[neighbour][0].turn == said[chosen[0]][0].turn:
            size = sum(len(said[n][1].quote) for n in [*chosen, neighbour])
            if size < 0.6 * _MAX_EVIDENCE and rng.random() < 0.5:
                chosen = sorted([*chosen, neighbour])
    evidence = []
    for passage, sentence in (said[n] for n in chosen):
        if passage.asked and sentence.start == passage.span.start:
            evidence.append(passage.asked)
        evidence.append(sentence)
    text = " ".join(citation.quote for citation in evidence)
    inferred = row.verdict == "inferred"
    known = f"{text} {row.standalone}"
    kept = [
        sentence
        for sentence in sentences.texts(row.answer)
        if not words.unsupported(sentence, known)
        and (inferred or words.coverage(sentence, known) >= 0.5)
    ]
    answer = " ".join(kept)
    if len(text) <= _MAX_EVIDENCE and len(answer) > len(row.answer) / 2:
        key = "" if inferred else _key(row.question, answer, text)
        narrator = interview.source.narrator
        prompt = prompts.speak(narrator, row.verdict, row.standalone, evidence, key)
        yield Example(row.verdict, prompt, prompts.write_speech(row.reasoning, answer))
        if row.psy_cot:
            yield reflection(prompt, row.psy_cot, answer)


def _key(question: str, answer: str, evidence: str) -> str:
    """A stand-in for the reader's span: the first new words that the answer takes over."""
    told, said = (re.findall(r"[\w'’$-]+", text) for text in (answer, evidence))
    asked = words.content(question)
    for _, start, size in SequenceMatcher(None, told, said, autojunk=False).get_matching_blocks():
        run = said[start : start + size]
        if new := [n for n, word in enumerate(run) if words.content(word) - asked]:
            last = max(n for n in new if n < new[0] + _KEY_WORDS)
            return " ".join(run[new[0] : last + 1])
    return ""
