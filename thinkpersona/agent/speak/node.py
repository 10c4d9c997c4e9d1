"""The nodes that say something: `speak`, `decline`, `chat`, and `reply`, which ends an answer."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from langgraph.runtime import Runtime

from thinkpersona.agent.speak import lines
from thinkpersona.agent.speak.offers import Offer, offers
from thinkpersona.agent.speak.utterance import Utterance
from thinkpersona.agent.state import Context, Draft, State, Update
from thinkpersona.agent.voice import Speech
from thinkpersona.graph.schema import Citation
from thinkpersona.tools.lines import of_evidence


def speak(state: State, runtime: Runtime[Context]) -> Update:
    """Start a draft. `check` draws it out, so that each sentence is released as it is written."""
    run = runtime.context
    speech = _speech(state, run)
    if state.draft:
        faults = [check["sentence"] for check in run.trace.checks if check["fault"]]
        speech = replace(speech, faults=faults[-2:])
    needed = state.finding.evidence or state.finding.verdict == "improvised"
    speech = _prepared(speech, run) if needed else speech
    draft = Draft(speech=speech, sentences=_sentences(speech, run) if needed else iter(()))
    return {"draft": draft, "drafts": state.drafts + 1}


def decline(state: State, runtime: Runtime[Context]) -> Update:
    """It is said by `reply`, once it is known whether another part was answered."""
    if not state.drafts:
        _prepared(_speech(state, runtime.context), runtime.context)  # A method may still reflect.
    missing = [*state.missing, state.part.question.text]
    return {"verdicts": [*state.verdicts, "unknown"], "missing": missing}


def reply(state: State, runtime: Runtime[Context]) -> Update:
    run = runtime.context
    offered = _offers(state, run)
    if len(state.missing) < len(state.verdicts):
        for question in state.missing:
            run.say(lines.missing(question))
    else:
        _vary(lines.ALL_TOLD if state.part.goes_on else lines.DECLINES, state, run)
        _vary(lines.OFFERS if offered else [lines.ASK_ON], state, run, offered)
    return {"suggestions": [offer.question for offer in offered]}


def chat(state: State, runtime: Runtime[Context]) -> Update:
    """A turn that asks nothing of the record. Only "where did you say that?" is told of it."""
    run, act = runtime.context, state.act
    offered = _offers(state, run) if act != "crisis" else []
    update: Update = {"verdicts": ["chat"], "suggestions": [offer.question for offer in offered]}
    if act == "source" and run.conversation.answers:
        last = run.conversation.answers[-1]
        run.trace.leaned_on(last)
        run.say(lines.sources(run.narrator, last.citations) or lines.NO_SOURCE)
        verdict = "stated" if last.citations else "unknown"
        return update | {"verdicts": [verdict], "citations": last.citations}
    if act == "menu":
        run.say(lines.menu([offer.subject for offer in offered]))
    else:
        _vary(lines.social(act, run.narrator), state, run)
    if offered and act in ("greet", "howareyou", "okay", "task", "share"):
        _vary(lines.INVITATIONS, state, run, offered)
    return update


def _speech(state: State, run: Context) -> Speech:
    question, finding = state.part.question.text, state.finding
    return Speech(
        question="Tell me more." if state.part.goes_on else question,
        finding=finding,
        lines=of_evidence(finding.evidence, run.narrator, run.search.life),
        improvised=run.conversation.improvised(question) if finding.verdict == "improvised" else (),
        language=state.part.language,
    )


def _prepared(speech: Speech, run: Context) -> Speech:
    speech = replace(speech, **run.voice.prompting(speech))
    for method in run.methods:
        run.check_cancelled()
        speech = method(run.voice, speech)
    return speech


def _sentences(speech: Speech, run: Context) -> Iterator[str]:
    def pieces() -> Iterator[str]:
        for piece in run.voice.stream(speech):
            run.check_cancelled()
            yield piece

    utterance = Utterance(pieces(), run.narrator)
    try:
        yield from utterance
    finally:
        run.trace.reasoning.append(utterance.reasoning)


def _offers(state: State, run: Context) -> list[Offer]:
    def heard(sentence: Citation) -> bool:
        return sentence in state.citations or run.conversation.has_heard(sentence)

    replies = run.conversation.replies
    offered = [r.suggestions[0] for r in replies[-8:] if r.suggestions and not r.citations]
    spent = [state.message, *offered, *(each.question for each in replies)]
    return offers(run.search.life, heard, state.part.question.topics, spent)


def _vary(among: Sequence[str], state: State, run: Context, offered: Sequence[Offer] = ()) -> None:
    line = lines.varied(
        among, state.message, [each.text for each in run.conversation.replies[-30:]]
    )
    run.say(line.replace("{}", offered[0].subject) if offered else line)
