"""Reason and speak, then check: a finding becomes released text, a sentence at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from thinkpersona.agent import stock
from thinkpersona.agent.check import Check, is_hedged
from thinkpersona.agent.trace import Trace
from thinkpersona.agent.utterance import Utterance
from thinkpersona.english import narration, words
from thinkpersona.graph.schema import Citation, Span

_MAX_WORDS = 75
_TOLD = 0.4  # of a sentence's words, which make it told
_KEY_COVERAGE = 0.6
_REPEATS = 0.75


def deliver(
    pieces: Iterator[str], check: Check, say: Callable[[str], None], trace: Trace
) -> list[Citation] | None:
    """Say what passes the check, and return what it rests on; None if nothing could be said."""
    finding = check.finding
    utterance = Utterance(pieces, check.narrator)
    released: list[str] = []
    cited: list[Citation] = []

    def release(text: str, evidence: Iterable[Citation]) -> None:
        if finding.verdict == "inferred" and not released and not is_hedged(text):
            say(stock.HEDGE)
        say(text)
        released.append(text)
        cited.extend(evidence)

    def untold(spoken: str) -> list[Citation]:
        """What of the core must still be said, if the reply were to end here."""
        if not finding.whole and _holds(spoken, finding.key):
            return []
        own = (c for c in finding.core if c.speaker == check.narrator)
        told = [c for c in own if finding.whole and words.coverage(c.quote, spoken) >= _TOLD]
        rest = [citation for citation in finding.core if citation not in told]
        return rest if not told else [c for c in rest if c.speaker == check.narrator]

    for sentence in map(words.one_line, utterance):
        spoken = " ".join([*released, sentence])
        # There must stay room for the answer itself, should the model never get to it.
        size = len(f"{spoken} {own_words(check.narrator, untold(spoken))}".split())
        if size > _MAX_WORDS and (released or untold(spoken)):
            break
        repeats = released and words.coverage(sentence, " ".join(released)) > _REPEATS
        if not repeats or len(untold(spoken)) < len(untold(" ".join(released))):
            ruling = check.rule(sentence)
            trace.checks.append({"sentence": sentence, "fault": ruling.fault or None})
            if ruling.text:
                release(ruling.text, ruling.evidence)
    trace.reasoning.append(utterance.reasoning)

    rest = untold(" ".join(released))
    own = own_words(check.narrator, rest)
    if edit := check.overruled(f"{finding.key} {own}"):
        release(stock.amended(edit.new), finding.core)
    elif own:
        trace.quoted = "in part" if released else "wholly"
        release(own, rest)
    return cited if released else None


def _holds(spoken: str, key: str) -> bool:
    enough = words.content(spoken) or not words.content(key)
    return bool(spoken and enough) and words.coverage(key, spoken) >= _KEY_COVERAGE


def own_words(narrator: str, core: Sequence[Citation]) -> str:
    """The evidence itself as the reply, framed where it wouldn't stand as the narrator's speech."""
    asked = [c.quote for c in core if c.speaker != narrator]
    told = [words.spoken(c.quote) for c in core if c.speaker == narrator]
    said = " ".join(told)
    if said.count('"') % 2 or said.count("“") != said.count("”"):
        said = said.strip('"“”')
    if said and asked and len(said.split()) < 8 and len(words.content(said)) < 2:
        return f"I was asked, “{words.one_line(asked[0])}” and I said, “{said}”"
    if any(a != b for a, b in zip(told, narration.as_self(told, narrator), strict=True)):
        return f"As it was written down: “{said}”"
    return said


def merged(citations: Iterable[Citation], quote: Callable[[str, Span], str]) -> list[Citation]:
    """Each once, in the source's order, with neighbouring sentences as one quote."""
    joined: list[Citation] = []
    for citation in sorted(set(citations), key=lambda c: (c.source, c.start)):
        last = joined[-1] if joined else None
        same = last and (last.source, last.speaker) == (citation.source, citation.speaker)
        if last and same and citation.start - last.end <= 2:
            end = max(last.end, citation.end)
            joined[-1] = replace(last, end=end, quote=quote(last.source, Span(last.start, end)))
        else:
            joined.append(citation)
    return joined
