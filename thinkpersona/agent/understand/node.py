"""The `understand` and `split` nodes."""

import re
from dataclasses import replace
from itertools import takewhile

from langgraph.runtime import Runtime

from thinkpersona.agent.conversation import exchange
from thinkpersona.agent.prompts import Exchange
from thinkpersona.agent.reply import Reply, resolved
from thinkpersona.agent.state import Context, Part, State, Update
from thinkpersona.agent.understand import typing_slips
from thinkpersona.agent.understand.listener import Act, Question
from thinkpersona.agent.weigh.finding import Finding
from thinkpersona.english import kinship, language, words

_ANY_STORY = Question(text="Tell me a story.", kind="story")
_NEXT = words.content("happened next later afterwards")
_PERSONAL = {"he", "him", "she"}
_PRONOUNS = _PERSONAL | {"his", "her", "they", "them", "both", "it", "that", "there"}


def understand(state: State, runtime: Runtime[Context]) -> Update:
    run, message = runtime.context, state.message
    with run.trace.timed("understand"):
        spoken = language.foreign(message)
        heard = run.listen(message)
        if (spoken or heard.act == "foreign") and heard.act != "crisis":
            english = run.voice.translate(message)
            heard = run.listen(english) if english else replace(heard, act="foreign", questions=())
            if heard.questions:  # The record may be in the visitor's language.
                asked = replace(heard.questions[0], text=message)
                return _begun(
                    run, "ask", [Part(question=asked, language=spoken or "their language")]
                )
        parts = [Part(question=question) for question in heard.questions]
        return _begun(run, heard.act, parts or _implied(heard.act, message, run))


def split(state: State, runtime: Runtime[Context]) -> Update:
    """Take the next question, and make it stand alone."""
    run, (part, *waiting) = runtime.context, state.waiting
    run.check_cancelled()
    with run.trace.timed("understand"):
        text = typing_slips.mended(part.question.text, run.search) if not part.language else ""
        question = replace(part.question, text=_to_you(text or part.question.text, run.narrator))
        part = replace(part, question=question)
        leans = question.leans or _points_out(text, _PRONOUNS if state.verdicts else _PERSONAL)
        if leans and (before := _before(state, question.text, run)):
            earlier, near = before
            bare = not words.content(question.text) - _NEXT
            if question.kind == "after" and bare and near and near.citations:  # "And then?"
                asked = replace(_heard(earlier.question, run), kind="story")
                return _taken(
                    Part(question=asked, near=tuple(near.citations), goes_on=True), waiting
                )
            unanswered = bare and near is not None and near.verdict == "unknown"
            whole = earlier.question if unanswered else run.voice.standalone(question.text, earlier)
            # "How old were you then?" shows its kind by itself, and "why?" only once it is whole.
            again = next(iter(run.listen(whole).questions), question)
            kind = again.kind if question.kind in ("fact", "story") else question.kind
            borrowed = frozenset(words.tokens(whole)).difference(words.tokens(question.text))
            asked = replace(again, text=whole, kind=kind, leans=True, borrowed=borrowed)
            part = replace(part, question=asked, near=tuple(near.citations if near else ()))
    return _taken(part, waiting)


def _points_out(question: str, pronouns: set[str]) -> bool:
    """Whether one of the pronouns comes before anybody whom it could mean."""
    before = " ".join(takewhile(lambda w: not pronouns & set(words.tokens(w)), question.split()))
    named = words.names(before) or kinship.roles(before)
    return len(before.split()) < len(question.split()) and not named


def _taken(part: Part, waiting: list[Part]) -> Update:
    fresh: Update = {"looks": 0, "calls": [], "hits": [], "drafts": 0}
    return fresh | {"part": part, "waiting": waiting, "finding": Finding(verdict="unknown")}


def _begun(run: Context, act: Act, parts: list[Part]) -> Update:
    run.trace.act = act
    return {"act": act, "waiting": parts}


def _implied(act: Act, message: str, run: Context) -> list[Part]:
    """The question behind a message that has none of its own."""
    talk = run.conversation
    last = talk.replies[-1] if talk.replies else None
    told = next((reply for reply in reversed(talk.answers) if reply.citations), None)
    if last and last.suggestions and not last.citations:
        nothing_to_add = last.verdict == "unknown" or not told
        if act == "yes" or (act == "more" and nothing_to_add):
            return [Part(question=_heard(last.suggestions[0], run))]
    if act in ("yes", "more") and told:
        run.trace.leaned_on(told)
        asked = replace(_heard(resolved(told), run), kind="story")
        return [Part(question=asked, near=tuple(told.citations), goes_on=True)]
    if act == "another" and told and (asked := _heard(resolved(told), run)).kind == "story":
        run.trace.leaned_on(told)
        return [Part(question=asked, goes_on=True)]
    if act in ("another", "more"):
        return [Part(question=_ANY_STORY, goes_on=True)]
    if act == "same":  # "What about you, Nora?", or "I love fishing. And you?"
        before = last.question if last and len(words.content(message)) < 2 else message
        return [Part(question=_heard(talk.overheard.question if talk.overheard else before, run))]
    return []


def _heard(text: str, run: Context) -> Question:
    found = next(iter(run.listen(text).questions), Question(text=text))
    return replace(found, text=text, leans=False)


def _before(state: State, question: str, run: Context) -> tuple[Exchange, Reply | None] | None:
    """The exchange that a question leans on, and the reply whose words lie near its answer."""
    if state.verdicts:  # the first half of the same message
        cited = list(state.finding.evidence)
        said = " ".join(words.spoken(citation.quote) for citation in cited)
        half = Reply(question="", text=said, verdict="stated", citations=cited)
        return Exchange(state.part.question.text, said), half
    if run.conversation.overheard:
        return run.conversation.overheard, None
    if followed := run.conversation.followed(question):
        run.trace.leaned_on(followed)
        heard = run.search.spelling.heard
        return Exchange(*map(heard, exchange(followed))), followed
    return None


def _to_you(question: str, narrator: str) -> str:
    """ "Where was Edna born?" is a question to Edna. "Edna Hart" and "aunt Edna" are others."""
    first, *rest = narrator.split() or [""]
    if len(first) < 3 or not first.istitle() or first.endswith("."):
        return question
    others = "".join(rf"(?: {re.escape(part)})?" for part in rest)
    name = rf"(?<!\w)(?<!named )(?<!called ){re.escape(first)}{others}\b(?! [A-Z])"
    if re.search(r"\byour?\b", question, re.IGNORECASE):
        return re.sub(rf"^{name}, *|, *{name}(?=\W*$)", "", question)
    return re.sub(name, "you", re.sub(rf"{name}['’]s\b", "your", question))
