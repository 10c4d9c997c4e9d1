"""People's names: where one may stand, its titles, and whether two are one person's."""

import re
from collections.abc import Iterator
from functools import lru_cache

from thinkpersona.english import given_names, kinship, titles, verbs, words
from thinkpersona.english.sentences import Span

_BEFORE = titles.COURTESY | titles.RANKS
CALENDAR = frozenset(
    """january february march april may june july august september october november december
    monday tuesday wednesday thursday friday saturday sunday christmas easter""".split()
)
_WORD = (
    rf"(?:(?:{titles.either(titles.SHORT & _BEFORE)}|St|Mt|[A-Z])\.(?= ?[A-Z])"
    r"|[A-ZÀ-Þ](?:['’](?=[A-Z]))?[^\W\d_]+(?:-[A-Z]\w+)?)"
)
_RUN = re.compile(
    rf"(?<![\w'’-]){_WORD}(?: ?(?<=[ .])(?:(?:de|van|von|del|la) )?{_WORD})*(?![\w-])"
)
_ALSO_GIVEN = ("don", "will", "may")


def spans(text: str) -> Iterator[Span]:
    """Runs of capitalised words, without one that has its capital for opening a sentence."""
    for match in _RUN.finditer(text):
        start, (first, _, rest) = match.start(), match[0].partition(" ")
        plain = first.lower()
        opens = not text[:start].rstrip(' "“').rpartition(". ")[2] or text[start - 1] in '"“'
        small = plain in words.FUNCTION_WORDS and plain not in _ALSO_GIVEN
        adverb = opens and rest and verbs.is_adverb(plain)
        if small or adverb:
            start += len(first) + 1
        name = text[start : match.end()]
        if name and not name.isupper() and not text.startswith(("'t", "’t"), match.end()):
            yield Span(start, match.end())


def sex(name: str) -> str:
    """ "he", "she" or "", by its title, or else by a given name that only one sex has."""
    given = parts(name)[:1] if len(parts(name)) > 1 or not is_titled(name) else ()
    return kinship.sex(name.partition(" ")[0]) or given_names.sex("".join(given))


def is_full(name: str) -> bool:
    """Whether it is a given name and a surname, unlike "Albert Street"."""
    said = parts(name)
    return len(said) in (2, 3) and bool(given_names.sex(said[0])) and not verbs.is_common(said[-1])


def is_titled(name: str) -> bool:
    first, *rest = words.tokens(name) or [""]
    return first in titles.COURTESY and bool(rest)


@lru_cache(maxsize=4096)
def parts(name: str) -> tuple[str, ...]:
    """A name's own words, folded, without titles or "Aunt"."""
    found = words.tokens(name.replace("'", "").replace("’", ""))
    while len(found) > 1 and (found[0] in _BEFORE or kinship.role(found[0])):
        found.pop(0)
    return tuple(found)


def bare(name: str) -> str:
    return " ".join(parts(name))


def agree(one: str, other: str) -> bool:
    """ "Rosa" and "Mrs. Vale" both agree with "Rosa M. Vale", and so with each other."""
    short, full = sorted((parts(one), parts(other)), key=len)
    if len(short) < 2:
        return len(full) == 1 or (bool(short) and short[0] in (full[0], full[-1]))
    given = short[0] in full or full[0].startswith(short[0]) or short[0].startswith(full[0])
    return short[-1] == full[-1] and given


def is_of(name: str, narrator: str) -> bool:
    """Whether it is what people would call the narrator."""
    own, said = parts(narrator), parts(name)
    return bool(own and said) and (said == own[:1] or (len(said) > 1 and agree(name, narrator)))
