"""The words of a sentence that stand for a person: a name, a tie, a pronoun, or "a man"."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Literal

from thinkpersona.english import kinship, names, titles, verbs, words
from thinkpersona.graph.schema import Span
from thinkpersona.graph_builder.life.notes import Note

IsName = Callable[[str], bool]

_MIN_VOTE = 0.25
_OWNER = r"(?P<owner>\b(?:[Mm]y|[Oo]ur|[Hh]is|[Hh]er)|['’]s)"
_ADJECTIVES = r"(?P<sort>(?:[a-z][\w-]* ){0,2}?)"
_PRONOUN = re.compile(r"\b(?:(?P<he>he|him|his)|(?P<she>she|her))\b", re.IGNORECASE)
_ANYBODY = (
    r"(?:\w*(?:man|woman)|girl|boy|lady|fellow|guy|chap|lad|kid|child|baby|person|stranger|doctor"
    r"|officer|nurse|captain|sergeant|lawyer|engineer|owner|customer|student|judge|preacher|priest"
    r"|clerk|minister|nun|driver|farmer|pilot|soldier|agent|official|director|principal|keeper)"
)
_DOER = r"(?:\w{3,}(?:er|or|ist|ian|ant|ent))"
_SOME = r"\b(?:[Aa]n?|[Tt]he|[Oo]ne|[Tt]his|[Tt]hat|[Ss]ome|[Aa]nother)"
_SORT = r"(?:(?!an? |the )[\w-]+ )"
_STRANGER = re.compile(
    rf"{_SOME} (?P<sort>{_SORT}{{0,3}}?)(?P<noun>{_ANYBODY}|{kinship.PATTERN})\b(?!-)"
    r"|\b[Ss]ome(?:body|one)\b"
)
_THE_SAME = re.compile(r"[Tt]h(?:is|at|e) (?:man|woman|gentleman|lady)")
_ACTING = re.compile(rf"{_SOME} (?P<sort>{_SORT}{{0,2}}?)(?P<noun>{_DOER}|\w+(?= who\b))\b")
_NEWCOMER = re.compile(rf"\b[Aa]n? {_SORT}??\w+(?= (?P<verb>\w+))")
_DESCRIBES = re.compile(r"(?:\b(?:is|was|as|became|be|been|being|like)|['’]s|,)(?: \w+ly| such)? $")
_HAD = re.compile(
    rf"(?:^|\b(?:I|[Ww]e)(?:['’]ve|(?:['’]ve)? (?:\w+ )?(?:ha(?:d|ve)|got)) |\band )"
    rf"(?i:an?|{'|'.join(words.NUMBER_WORDS)}) {_ADJECTIVES}"
    rf"(?P<role>{kinship.PATTERN}|child|children)s?(?:[,:—] ?| named | called )$"
)
_NAMED = re.compile(r",? (?:(?:who was )?(?:named|called)|by the name of|whose name (?:is|was)) ")
_ROLE_THEN_NAME = re.compile(
    rf"[,:—]? ?|(?: (?:at the time|then|there))? (?:is|was) |['’]s name (?:is|was) "
    rf"|{_NAMED.pattern}"
)
_NAME_THEN_ROLE = re.compile(
    r", |(?:, (?:the|an?) [^,]+)?,? (?:(?:who|that|s?he) )?(?:is|was|became)(?: then| also)? |—"
)
_LEADS = re.compile(
    r"(?:^|[,;:—\"“] ?|\b(?:and|but|so|then|when|because|that|after|before|until|while|if|as|well"
    r"|now|later|eventually|think|remember|know|day|time|course|\d{4}) )"
    r"(?:(?:old|poor|little|young|even|only|both) )?$",
    re.IGNORECASE,
)


@dataclass(frozen=True, kw_only=True)
class Mention:
    kind: Literal["person", "pronoun", "stranger"]
    span: Span
    name: str = ""
    role: str = ""  # such as "elder brother"
    owner: Literal["my", "he", "she", "last", ""] = ""  # `last` is the mention just before
    sex: str = ""
    new: bool = False  # brought in, as by "a girl named"


def roll(notes: Sequence[Note]) -> IsName:
    """Whether a name is a person's, by how the analyst took it wherever it stands."""
    votes: defaultdict[str, list[float]] = defaultdict(list)
    for note in notes:
        for span, chance in _candidates(note):
            votes[names.bare(span.of(note.told))].append(chance)
    sure = {
        name
        for name, chances in votes.items()
        if fmean(chances) >= _MIN_VOTE and not _is_ordinary(name)
    }
    ends = {part for name in sure for part in (name.split()[:1] + name.split()[-1:])}
    known = sure | {name for name in votes if name in ends and not verbs.is_common(name)}
    return lambda name: names.bare(name) in known


def marked(note: Note) -> list[Mention]:
    """By this sentence's marks alone, and with "his" and "the" ties, as a writer has them."""
    sure = {span.of(note.told) for span, chance in _candidates(note) if chance >= _MIN_VOTE}
    return [each for each in of(note.told, sure.__contains__) if each.kind != "pronoun"]


def ties(note: Note) -> list[str]:
    """The analyst's own words for a tie, such as "headmistress"."""
    said = (span.of(note.told).split() for phrase, span in note.found("tie") if phrase.chance > 0.5)
    found = (tie[-1] for tie in said if len(tie) > 1 and tie[0].lower() in ("my", "our"))
    return [noun for noun in found if re.fullmatch(f"{_DOER}|{_ANYBODY}|\\w+(?:ess|mate)", noun)]


def of(text: str, is_name: IsName, nouns: Sequence[str] = ()) -> list[Mention]:
    """In order. A tie and a name that stand together are one mention."""
    roles = list(_roles(text, nouns))
    found = _joined(text, sorted([*roles, *_names(text, is_name, roles)], key=lambda m: m.span))
    for match in (*_STRANGER.finditer(text), *_ACTING.finditer(text)):
        span, noun = Span(*match.span()), match["noun"] or ""
        plain = not words.FUNCTION_WORDS.intersection((match["sort"] or "").split())
        follows = text[span.end :].split()[:1] or [""]
        acts = match.re is _STRANGER or follows == ["who"] or _does(text, span, follows[0])
        describes = _DESCRIBES.search(text[: span.start]) and not is_subject(text, span)
        if plain and acts and not describes and not any(span.overlaps(m.span) for m in found):
            known = _THE_SAME.fullmatch(match[0]) and follows != ["who"]
            kind: Literal["pronoun", "stranger"] = "pronoun" if known else "stranger"
            found.append(Mention(kind=kind, span=span, sex=kinship.sex(noun)))
    for match in _PRONOUN.finditer(text):
        if not any(Span(*match.span()).overlaps(each.span) for each in found):
            found.append(
                Mention(kind="pronoun", span=Span(*match.span()), sex=str(match.lastgroup))
            )
    return _introduced(text, sorted(found, key=lambda each: each.span))


def is_subject(text: str, span: Span) -> bool:
    """Whether it opens a clause."""
    return _LEADS.search(text[max(span.start - 40, 0) : span.start]) is not None


def _is_ordinary(name: str) -> bool:
    """As "Junior Stenographer" is."""
    said = name.split()
    common = len(said) > 1 and not names.sex(name) and all(map(verbs.is_common, said))
    return common or name in titles.COURTESY


def has_a_newcomer(text: str) -> bool:
    """Whether something new to the listener acts, be it a person or not: "a tinker came"."""
    return any(_does(text, Span(*m.span()), m["verb"]) for m in _NEWCOMER.finditer(text))


def _does(text: str, span: Span, following: str) -> bool:
    return is_subject(text, span) and verbs.is_past(following) and following not in ("was", "had")


def _candidates(note: Note) -> Iterator[tuple[Span, float]]:
    marks = list(note.found("name"))
    for span in names.spans(note.told):
        if names.is_titled(span.of(note.told)) or names.is_full(span.of(note.told)):
            yield span, 1.0
            continue
        own = [
            Span(span.start + m.start(), span.start + m.end())
            for m in re.finditer(r"\S+", span.of(note.told))
        ]
        yield (
            span,
            fmean(max((p.chance for p, at in marks if at.overlaps(w)), default=0) for w in own),
        )


def _roles(text: str, nouns: Sequence[str]) -> Iterator[Mention]:
    known = "|".join([kinship.PATTERN, *map(re.escape, nouns)])
    for match in re.finditer(rf"{_OWNER} {_ADJECTIVES}(?P<role>(?i:{known}))\b(?!-)", text):
        sort, owner = match["sort"].split(), match["owner"].lower()
        following = "".join(re.findall(r"^ (\w+)", text[match.end() :]))
        contracted = (
            owner[0] in "'’"
            and words.fold(text[: match.start()].rpartition(" ")[2]) in words.FUNCTION_WORDS
        )
        if words.FUNCTION_WORDS.intersection(sort) - {"own", "only", "other", "then"} or contracted:
            continue
        compound = following.endswith("ing") and not kinship.is_kin(match["role"])
        if compound or (following.islower() and verbs.is_only_noun(following)):
            continue  # "my teacher training"
        yield Mention(
            kind="person",
            span=Span(*match.span()),
            role=kinship.described(sort, match["role"]),
            owner={"my": "my", "our": "my", "his": "he", "her": "she"}.get(owner, "last"),  # type: ignore[arg-type]
            sex=kinship.sex(match["role"]),
        )


def _names(text: str, is_name: IsName, roles: Sequence[Mention]) -> Iterator[Mention]:
    had, listed = "", 0
    for span in names.spans(text):
        if inside := next((role for role in roles if role.span.overlaps(span)), None):
            span = Span(inside.span.end + 1, span.end)  # "my Uncle Walt"
            if span.start >= span.end:
                continue
        name, before = span.of(text), text[: span.start]
        first = name.split()[0]
        role = kinship.address(name)
        match = _HAD.search(before, max(len(before) - 70, 0))
        if match and match[0].startswith("and") and not had:
            match = None  # They may be anybody's.
        had = kinship.described(match["sort"].split(), match["role"]) if match else had
        had = had if match or text[listed : span.start] in (", ", " and ", ", and ") else ""
        listed = span.end
        after_role = any(text[r.span.end : span.start] == " " for r in roles)
        if role or had or after_role or names.is_titled(name) or is_name(name):
            yield Mention(
                kind="person",
                span=span,
                name="" if role and name == first else name,
                role=role or had,
                owner="my" if role or had else "",
                sex=kinship.sex(role or had) or ("" if after_role else names.sex(name)),
            )


def _joined(text: str, found: Sequence[Mention]) -> list[Mention]:
    joined: list[Mention] = []
    for each in found:
        if joined and (both := _as_one(text, joined[-1], each)):
            joined[-1] = both
        elif each.owner == "last" and (not joined or joined[-1].span.end != each.span.start):
            joined.append(replace(each, kind="stranger", role="", owner=""))
        else:
            joined.append(each)
    return joined


def _as_one(text: str, first: Mention, second: Mention) -> Mention | None:
    gap, after = text[first.span.end : second.span.start], text[second.span.end :]
    # "My father, Tom and I" lists three people, and "Before my father, Tom ran it" two.
    listed = gap == ", " and not re.match(r"[,.;—]|$| (?:who|was|is|at|from|in)\b", after)
    owns = after.startswith(("'s", "’s")) and gap != " "
    if listed or owns or len({first.sex, second.sex} - {""}) > 1:
        return None
    span, sex = Span(first.span.start, second.span.end), first.sex or second.sex
    if not first.name and second.name and _ROLE_THEN_NAME.fullmatch(gap):
        same = not second.role or kinship.alike(first.role, second.role)
        return replace(first, span=span, name=second.name, sex=sex) if same else None
    tie = not second.name and second.owner != "last" and not second.span.of(text).istitle()
    if not first.role and tie and _NAME_THEN_ROLE.fullmatch(gap):
        return replace(second, span=span, name=first.name, sex=sex)
    return None


def _introduced(text: str, found: Sequence[Mention]) -> list[Mention]:
    """ "A girl named Rosa" is one person, and a new one."""
    joined: list[Mention] = []
    for each in found:
        last = joined[-1] if joined else None
        if last and last.kind == "stranger" and each.name:
            gap = text[last.span.end : each.span.start]
            if _NAMED.fullmatch(gap) or gap in (" ", ", "):
                span, sex = Span(last.span.start, each.span.end), each.sex or last.sex
                joined[-1] = replace(each, span=span, sex=sex, new=len(gap) > 2)
                continue
        if last and last.kind == "person" and each.kind == "stranger":
            apposed = re.match(r", an? ", text[last.span.end : each.span.start + 3])
            if apposed and len({last.sex, each.sex} - {""}) < 2:  # "Rosa, a kind woman"
                joined[-1] = replace(last, sex=last.sex or each.sex)
                continue
        joined.append(each)
    return joined
