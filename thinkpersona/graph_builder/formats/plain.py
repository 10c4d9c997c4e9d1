"""Text and Markdown: a dialogue, a profile, or prose. The offsets are the file's own."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

from thinkpersona.english import words
from thinkpersona.graph.schema import Span
from thinkpersona.graph_builder import dialogue
from thinkpersona.graph_builder.formats import asides, books, labels, matter, pages, stamps
from thinkpersona.graph_builder.formats.labels import Label
from thinkpersona.graph_builder.speakers import ANSWERERS, ASKERS
from thinkpersona.graph_builder.transcript import Omission, Transcript, Turn

_PROFILE = re.compile(r"^\W*(?:full |character )?name\W*:[ \t*]*(\S.{0,48}?)\s*$", re.I | re.M)
_HEADING = re.compile(r"^#{1,6} .*$|^[-=*_]{3,}[ \t]*$", re.MULTILINE)
_NOTICEABLE = 60  # words left out in one piece, from which it is worth a warning


def read(text: str) -> Transcript:
    if books.is_gutenberg(text):
        return books.read(text)
    furniture, numbers = pages.furniture(text), pages.line_numbers(text)
    bare = pages.blanked(text, sorted(furniture + numbers))
    seen = labels.find(bare)
    if profile := _profile(text, seen.found):
        return profile
    found, sheets = matter.cover_sheets(bare, asides.within_lines(bare, seen.found))
    if _is_dialogue(bare, found):
        transcript, unsaid = _dialogue(bare, found, sheets, seen.passed_over)
    else:
        start = matter.prose_start(bare)
        doubt = _doubt(bare[start:])
        if books.chapters(text, Span(start, len(text))):
            return replace(books.read(text, tuple(furniture)), doubt=doubt)
        transcript, unsaid = _prose(bare, start)
        transcript = replace(transcript, doubt=doubt)

    unsaid += [("page header or footer", span) for span in furniture]
    unsaid += [
        ("heading", Span(*match.span()))
        for turn in transcript.turns
        for match in _HEADING.finditer(bare, *turn.span)
    ]
    unsaid += [note for turn in transcript.turns for note in matter.remarks(bare, turn)]
    times = _times(bare, transcript.turns)
    # A plain time in brackets stays in its sentence, and `words.spoken` hides it.
    hidden = [span for span, _ in times if words.spoken(span.of(bare))] + numbers
    left_out = [
        Omission(why, said, span)
        for why, span in _disjoint(unsaid)
        if re.search(r"\w", said := span.of(text).strip())
    ]
    if numbers:
        left_out.append(Omission("line numbers", " ".join(n.of(text) for n in numbers[:30])))
    return replace(
        transcript,
        text=text,
        named=matter.named(text[: transcript.turns[0].span.start].rpartition("\n")[0]),
        notes=tuple(span for _, span in _disjoint(unsaid + [("", span) for span in hidden])),
        cues=tuple((span.start, time) for span, time in times if time),
        left_out=tuple(left_out),
        warnings=(*transcript.warnings, *_losses(left_out, transcript)),
    )


def _dialogue(
    text: str, found: list[Label], sheets: list[int], passed_over: list[Label]
) -> tuple[Transcript, list[tuple[str, Span]]]:
    stops = dict.fromkeys(sheets, "cover sheet")
    is_chat = found[0].place.dated
    if not is_chat:
        stops |= dict.fromkeys(matter.back_matter(text, found[0].end), "back matter")
        found = _outside(found, sorted(stops))
        ends = _ends(text, found, stops)
        added = asides.answers(text, found, ends) or [
            *asides.questions(text, found, ends),
            *asides.unnamed(text, found, ends),
        ]
        found = sorted({x.start: x for x in (*added, *found)}.values(), key=lambda x: x.start)
    warnings = []
    last = Span(found[-1].end, _ends(text, found, stops)[-1])
    if not is_chat and (title := matter.last_title(text, last)):
        stops[title] = "back matter"
        heading = text[title : last.end].strip("-=*_ \t\f\n").partition("\n")[0][:60]
        warnings.append(f"All from '{heading}' on is left out, as notes that follow the talk.")

    turns, unsaid = [], [("front matter", Span(0, found[0].start))]
    names = [name for name, _ in Counter(label.name for label in found).most_common(50)]
    nexts = [label.start for label in found[1:]] + [len(text)]
    for label, end, following in zip(found, _ends(text, found, stops), nexts, strict=True):
        span = Span(label.end, label.end + len(text[label.end : end].rstrip()))
        turns.append(Turn(speaker=label.name, span=span, time=label.time))
        unsaid += [("system line", line) for line in matter.system_lines(text, label, span, names)]
        if not is_chat and (section := matter.closing_title(text, span)):
            unsaid.append(("heading", section))
        if end < following:
            unsaid.append((stops[end], Span(end, following)))
    warnings += labels.warnings(
        found, [x for x in passed_over if found[0].end < x.start < last.end]
    )
    format = "chat" if is_chat else "text"
    return Transcript(
        text=text, turns=tuple(turns), format=format, warnings=tuple(warnings)
    ), unsaid


def _prose(text: str, start: int) -> tuple[Transcript, list[tuple[str, Span]]]:
    end = next((at for at in matter.back_matter(text, start) if at > len(text) / 3), len(text))
    unsaid = [("cover sheet", Span(0, start)), ("back matter", Span(end, len(text)))]
    return Transcript(text=text, turns=(Turn(speaker=None, span=Span(start, end)),)), unsaid


def _doubt(text: str) -> str | None:
    times = stamps.leading(text)
    said = pages.blanked(
        _HEADING.sub(lambda m: " " * len(m[0]), text), [Span(*m.span()) for m in times]
    )
    return dialogue.doubt(said, timed=len(times) > 2)


def _outside(found: list[Label], stops: list[int]) -> list[Label]:
    """After a stop, the talk goes on only with a speaker who is heard more than once."""
    counts = Counter(label.name for label in found)
    kept = found[:1]
    for label in found[1:]:
        stopped = bisect_left(stops, kept[-1].end) < bisect_left(stops, label.start + 1)
        if not stopped or counts[label.name] > 1:
            kept.append(label)
    return kept


def _ends(text: str, found: list[Label], stops: Iterable[int]) -> list[int]:
    edges = sorted({*stops, *(label.start for label in found), len(text)})
    return [edges[bisect_left(edges, max(label.end, label.start + 1))] for label in found]


def _times(text: str, turns: tuple[Turn, ...]) -> list[tuple[Span, str | None]]:
    opening = [
        match
        for match in stamps.leading(text)
        if not match["dated"] and not text[match.end() : match.end() + 1].islower()
    ]
    usual = len(opening) > 1 or turns[0].time
    found = {match.start(): match for match in opening if usual}
    marks = [
        *found.values(),
        *(m for m in stamps.ENCLOSED.finditer(text) if m.start() not in found),
    ]
    spans = _disjoint([("", Span(*match.span())) for match in marks])
    return [(span, stamps.time(span.of(text))) for _, span in spans]


def _disjoint(parts: list[tuple[str, Span]]) -> list[tuple[str, Span]]:
    kept: list[tuple[str, Span]] = []
    for why, (start, end) in sorted(parts, key=lambda part: (part[1].start, -part[1].end)):
        start = max(start, kept[-1][1].end) if kept else start
        if start < end:
            kept.append((why, Span(start, end)))
    return kept


def _losses(left_out: list[Omission], transcript: Transcript) -> Iterator[str]:
    for part in left_out:
        is_prose = sum(word.islower() for word in part.text.split()) > _NOTICEABLE
        if is_prose and (transcript.speakers or part.why != "cover sheet"):
            opening = " ".join(part.text.split()[:6])
            yield f"{len(part.text.split())} words are left out as {part.why}, from '{opening}'."


def _profile(text: str, found: list[Label]) -> Transcript | None:
    """A few lines such as "Name: Rosa" and "Likes: rowing", in which nobody asks anything."""
    names = [words.fold(label.name) for label in found]
    once = len(set(names)) == len(names) and not set(names) & (ASKERS | ANSWERERS)
    named = _PROFILE.search(text[:300])
    if not named or not once or len(text) > 4000 or re.search(r"\?\s*$", text, re.MULTILINE):
        return None
    turn = Turn(speaker=None, span=Span(0, len(text)))
    return Transcript(text=text, turns=(turn,), format="profile", named=named[1])


def _is_dialogue(text: str, found: list[Label]) -> bool:
    """A stray "Dear Sir:" must not turn a memoir into that speaker's turn."""
    if not found:
        return False
    names = {words.fold(label.name) for label in found}
    repeats = len(found) - len(names)
    before = text[: found[0].end]
    opens_the_file = len(before.split()) <= 8 + len(text.split()) // 10
    roles = bool(names & ASKERS) and (opens_the_file or len(names) == 2)
    asking = sum("?" in text[a.end : b.start][-200:] for a, b in pairwise(found))
    starts_labelled = not text[: found[0].start].strip("\ufeff \t\n")
    timed = all(label.time or label.place.dated for label in found) and len(found) > 1
    takes_turns = len(names) > 1 and (repeats >= 2 or (asking > 0 and repeats > 0))
    answers = repeats > 0 and all(text[: x.start].rstrip().endswith("?") for x in found[:2])
    opens = answers or (opens_the_file and (repeats > 0 or asking > 0))
    return starts_labelled or roles or timed or repeats >= 10 or takes_turns or opens
