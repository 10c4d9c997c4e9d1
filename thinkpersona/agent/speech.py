"""Reason and speak, then check: a finding becomes released text, a sentence at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from thinkpersona.agent import stock
from thinkpersona.agent.check import Check, is_hedged
from thinkpersona.agent.trace import Trace
from thinkpersona.agent.utterance import Utterance
from thinkpersona.graph import person, words
from thinkpersona.graph.schema import Citation, Span

_MAX_WORDS = 70
_KEY_COVERAGE = 0.6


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

    for sentence in map(words.one_line, utterance):
        if released and len(" ".join([*released, sentence]).split()) > _MAX_WORDS:
            break
        if sentence not in released:
            ruling = check.rule(sentence)
            trace.checks.append({"sentence": sentence, "fault": ruling.fault or None})
            if ruling.text:
                release(ruling.text, ruling.evidence)
    trace.reasoning.append(utterance.reasoning)

    spoken, own = " ".join(released), own_words(check.narrator, finding.core)
    answered = spoken and words.coverage(finding.key, spoken) >= _KEY_COVERAGE
    answered = answered and (words.content(spoken) or not words.content(finding.key))
    room = not released or len(f"{spoken} {own}".split()) <= _MAX_WORDS + 10
    if edit := check.overruled(finding.key if answered else f"{finding.key} {own}"):
        release(stock.amended(edit.new), finding.core)
    elif finding.core and not answered and room:
        trace.quoted = "in part" if released else "wholly"
        release(own, finding.core)
    return cited if released else None


def own_words(narrator: str, core: Sequence[Citation]) -> str:
    """The evidence itself as the reply, framed where it wouldn't stand as the narrator's speech."""
    asked = [c.quote for c in core if c.speaker != narrator]
    said = words.spoken(" ".join(c.quote for c in core if c.speaker == narrator))
    if said.count('"') % 2 or said.count("“") != said.count("”"):
        said = said.strip('"“”')
    if asked and len(said.split()) < 8 and len(words.content(said)) < 2:
        return f"I was asked, “{words.one_line(asked[0])}” and I said, “{said}”"
    if person.as_self(said, narrator) != said:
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
