"""Individual consistency (Cai et al., 2026): whether a persona's replies agree with the person.

Ours. By triples: facts are extracted from each reply, and the entailment model says whether the
graph's nearest facts support one, contradict it, or can't tell. The extractor is always our own
voice, so that runs compare. By interview: a judge rates the reply against the interview's words.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from thinkpersona.agent.reply import Reply
from thinkpersona.english import sentences, words
from thinkpersona.errors import InputError
from thinkpersona.evals import scoring
from thinkpersona.evals.benchmarks.runner import Figures, Item, Setup, means, share
from thinkpersona.gguf import chat
from thinkpersona.graph.schema import Claim
from thinkpersona.graph_builder import prompts
from thinkpersona.library import Library
from thinkpersona.library.models import Models
from thinkpersona.library.persona import Persona
from thinkpersona.methods.judging import Probe
from thinkpersona.system import forms
from thinkpersona.system.journal import Row
from thinkpersona.training.rows import Person

AT_ONCE = 1
JUDGED_ONLY = False
_NEAREST = 3
_SURE = 0.6
_FACT_TOKENS = 100
_OUTCOMES = ("supported", "contradicted", "unverifiable")


class _Entry(BaseModel):
    """One of the paper's people, without the answers that are being asked for."""

    id: str | int
    introduction: str
    triple: list[dict[str, object]] = []


class Case(NamedTuple):
    name: str
    speaker: str
    source: Path | _Entry
    messages: list[str]


def read(path: Path, unrecorded: bool = False) -> list[Item]:
    """Labelled interviews as for `eval grounding`, or the paper's data set.

    `unrecorded` takes the labelled questions that the record doesn't answer, for `improvise`.
    """
    items = []
    if path.is_file() and not path.with_suffix(".txt").exists():
        for number, (where, value) in enumerate(forms.values(path)):
            person, entry = forms.checked(Person, value, where), forms.checked(_Entry, value, where)
            name = f"person {number}"
            items += [Item(name, Case(name, str(person.id), entry, [p.q])) for p in person.qra]
    else:
        for file in scoring.label_files(path):
            labels, text = forms.whole(scoring.Labels, file), file.with_suffix(".txt")
            fitting = (q for q in labels.questions if (q.expect == "unknown") == unrecorded)
            told = ([*q.history, q.question] for q in fitting)
            items += [Item(file.stem, Case(file.stem, labels.name, text, asked)) for asked in told]
    if not items:
        raise InputError(f"{path} holds no questions. Give labelled interviews, or the data set.")
    return items


def play(item: Item, setup: Setup) -> Row:
    persona, history = _built(item.data, setup.out), list[Reply]()
    for message in item.data.messages:
        history.append(persona.ask(message, history=history, model=setup.model, **setup.options))
    reply, local = history[-1], persona.runtime.models()
    if reply.verdict in ("unknown", "chat"):
        return {"reply": reply.text, "scores": {"answered": False}}
    prompt = prompts.prompt(persona.narrator, None, sentences.texts(reply.text))
    lines = chat.complete(local.chat, prompt, _FACT_TOKENS)
    claims = dict.fromkeys(claim for _, claim in prompts.parse(lines) or ())
    outcomes = {claim.sentence: outcome(claim, persona, local) for claim in claims}
    shares = {f"triples_{name}": [o == name for o in outcomes.values()] for name in _OUTCOMES}
    row: Row = {"reply": reply.text, "triples": outcomes, "scores": {"answered": True, **shares}}
    if setup.trusted:
        record = [
            hit.passage.window for hit in persona.runtime.search().recall(reply.text)[:_NEAREST]
        ]
        row["scores"]["by_interview"], ruling = _rated(record, reply.text, setup)
        row["unparsed"] = [ruling] if row["scores"]["by_interview"] is None else []
    return row


def trial(probe: Probe, reply: str, setup: Setup) -> float | None:
    return share(_rated([probe.profile], reply, setup)[0])


def _rated(record: Sequence[str], reply: str, setup: Setup) -> tuple[float | None, str]:
    shown = "\n".join(["From an interview:", *(f"> {line}" for line in record)])
    asked = f"A later statement: {reply}\nDoes it agree with the interview? 5 is fully."
    return setup.rating(f"{shown}\n\n{asked}", 1, 5)


def outcome(claim: Claim, persona: Persona, local: Models) -> str:
    """Only a plain denial, or another name or number in the same place, contradicts."""
    store, said = persona.runtime.store, f"{claim.sentence}."
    near = store.facts(store.nearest("facts", local.embed(claim.sentence), _NEAREST))
    if any(local.entails(f"{fact.sentence}.", said) >= _SURE for fact in near):
        return "supported"
    for fact in near:
        known = fact.sentence
        denies = words.negated(said) != words.negated(known) and words.coverage(said, known) >= 0.8
        same = words.content(f"{fact.head} {fact.relation}") == words.content(
            f"{claim.head} {claim.relation}"
        )
        differs = words.unsupported(said, known) and words.unsupported(known, said)
        if denies or (same and differs and words.content(claim.relation)):
            return "contradicted"
    return "unverifiable"


def figures(rows: Sequence[Row]) -> Figures:
    return means(row["scores"] for row in rows)


def _built(case: Case, out: Path) -> Persona:
    file = case.source
    if not isinstance(file, Path):
        text, file = file.model_dump_json(), out / f"{case.name}.json"
        file.write_text(text, encoding="utf-8")
    return Library(out).build(case.name, [file], speaker=case.speaker)
