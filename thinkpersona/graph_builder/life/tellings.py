"""The phrases of a sentence that tell of the narrator's own job, home, school or marriage.

The analyst knows what such a phrase looks like, and the plain wordings know whose it is and that it
happened. Each misses many, and where both agree they are seldom wrong.
"""

import re
from collections.abc import Iterator
from typing import get_args

from thinkpersona.english import clauses, living, verbs
from thinkpersona.english.living import Telling
from thinkpersona.graph.life import PeriodKind
from thinkpersona.graph.schema import Span
from thinkpersona.graph_builder.life.notes import Note

_MIN_CHANCE = 0.36
_AGREED = 0.15  # added where both find it
_UNBACKED = 0.85  # of its chance, where only the wording does
_LOOSE = 0.55  # of its chance, where only the analyst does and no verb leads to it
_PLAIN = 0.5  # So sure a wording overrules the analyst on the kind.
_ANSWER_WORDS = 8  # so short an answer needs no verb: "In Cork."
_JOINS = re.compile(r",? (?:(?:at|in|for|of|with|as|to|on|near|from|off)(?: the| an?)? )?|['’]s |-")
_SELF = re.compile(r"\b(?:I|[Ww]e|me|us)\b")
_MINE = re.compile(rf"{_SELF.pattern}|\b[Mm]y\b")
_QUOTED = re.compile(r"\"[^\"]*(?:\"|$)|“[^”]*(?:”|$)")
_UNREAL = re.compile(
    r"(?:\b(?:never|not|nearly|almost|going to|dream\w* of|interested in"
    r"|(?:want|hop|wish|plann|intend|refus|declin|resolv|tri|ask)\w* to"
    r"|(?:if|whether)(?: I| we)?|would|could|might|should|will"
    r"|appl\w+ (?:for|to)|you|told (?:me|us) to)|n['’]t)\b"
    r"(?:(?! I | we | but | so | and (?:was|got|then)\b)[^,;]){0,40}$",
    re.IGNORECASE,
)
_PLACE_OF_BIRTH = re.compile(r"\b(?:in|at|near) (?:the (?:\w+ ){1,2}of )?(?=[A-Z])")


def of(note: Note, *, birth: bool) -> list[Telling]:
    """By kind, and then in order. `birth` is whether it tells of the narrator's birth."""
    text = note.told
    if not note.is_own or text.endswith("?"):
        return []
    worded = list(living.tellings(text))
    if birth and not any(each.kind == "home" for each in worded):
        places = (living.phrase(text, m.end()) for m in _PLACE_OF_BIRTH.finditer(text))
        return [Telling("home", span, 0.7) for span in places if span.of(text)][:1]
    if note.about and not _SELF.search(text):
        return []
    quoted = [Span(*match.span()) for match in _QUOTED.finditer(text)] if note.frame else []
    found = [
        each
        for kind in get_args(PeriodKind)
        for each in _weighed(note, kind, worded)
        if each.chance >= _MIN_CHANCE and not _UNREAL.search(text[: each.span.start])
        if not any(span.start <= each.span.start < span.end for span in quoted)
    ]
    return [
        each
        for each in found
        if not any(each.span.overlaps(o.span) and o.chance > each.chance for o in found)
    ]


def _weighed(note: Note, kind: PeriodKind, worded: list[Telling]) -> list[Telling]:
    text, marked = note.told, list(_marked(note, kind))
    found = []
    for each in (each for each in worded if each.kind == kind):
        backing = [mark for mark in marked if mark.span.overlaps(each.span)]
        sure = max((mark.chance for mark in backing), default=0.0)
        both = 1 - (1 - each.chance) * (1 - sure) + _AGREED
        span = Span(each.span.start, max([each.span.end, *(mark.span.end for mark in backing)]))
        found.append(Telling(kind, span, min(both, 1.0) if sure else _UNBACKED * each.chance))
    for _, span, chance in marked:
        before = text[: span.start]
        answers = note.asked and len(text.split()) <= _ANSWER_WORDS and not note.about
        pointed = span.of(text).startswith(("this ", "that ", "his ", "her "))
        taken = (each for each in worded if each.kind == kind or each.chance >= _PLAIN)
        mine = answers or _MINE.search(text[: span.end]) or _is_clipped(text)
        if mine and not pointed and not any(span.overlaps(each.span) for each in taken):
            led = living.leads(kind, before, span.of(text))
            found.append(Telling(kind, span, chance if led or answers else _LOOSE * chance))
    return _joined(text, found)


def _is_clipped(text: str) -> bool:
    """As "Worked at the mill" is."""
    return verbs.is_past(text.partition(" ")[0])


def _marked(note: Note, kind: PeriodKind) -> Iterator[Telling]:
    found = [Telling(kind, span, phrase.chance) for phrase, span in note.found(kind)]
    for each in _joined(note.told, found):
        span = clauses.whole_phrase(note.told, each.span)
        if living.names_something(span.of(note.told)):
            yield each._replace(span=span)


def _joined(text: str, found: list[Telling]) -> list[Telling]:
    """ "A clerk" and "the bank" are one job in "a clerk at the bank"."""
    joined: list[Telling] = []
    for each in sorted(found, key=lambda each: each.span):
        last = joined[-1] if joined else None
        gap = text[last.span.end : each.span.start] if last else ""
        acts = verbs.is_past(each.span.of(text).partition(" ")[0]) and "," in gap
        if last and (not gap or _JOINS.fullmatch(gap)) and not acts:
            span = Span(last.span.start, max(last.span.end, each.span.end))
            joined[-1] = Telling(each.kind, span, max(last.chance, each.chance))
        else:
            joined.append(each)
    return joined
