"""Years, ages and spans of years, as people say them.

Date libraries read "two years later" from today, and find a date in "May" or "second". So these
are patterns, over text whose numbers `words.in_digits` has put in digits.
"""

import re
from typing import Literal, NamedTuple

from thinkpersona.english import words

_UNIT = (
    r"(?:hours?|minutes?|seconds?|days?|weeks?|months?|years?|feet|foot|inches|miles?|yards?|acres?"
    r"|met(?:er|re)s?|kilo\w+|knots|degrees|pounds?|tons?|dollars?|cents?|percent|people|men|times)"
)
_YEAR = re.compile(
    rf"(?<![\w$£€#])(?<!\d[,.])(?<![A-Z]-)(?:(?P<whole>1[5-9]\d\d|20\d\d)|['’‘](?P<short>\d\d))"
    rf"(?!\w|['’]s\b|[,.]\d|[ -]{_UNIT}\b| (?:[A-Z][a-z]+ ){{1,2}}(?:Street|Avenue|Road)\b)"
)
_SPELLED_YEAR = re.compile(r"\b(1[89]) (?:oh? )?(\d\d|(?<=[oh] )\d)\b|\b(20) ([12]\d)\b")
_NUMBERED = re.compile(r"\b(?:[Rr]oom|[Bb]uilding|[Nn]umber|No\.|[Mm]odel|[Ff]light|[A-Z]{2,}) $")
_ARTICLE = re.compile(r"\b(?:[Tt]he|[Aa]) $")
_ABOUT = r"(?:(?:only|but|just|about|around|nearly|almost|barely|maybe|not quite|still|then) )*"
_OLD = r"(?: years?(?: old| of age)?)"
_ENDS = r"(?=\s*(?:[,.;!?—]|$)| (?:I|we|when|and|then|at|in|my|that|or|but|so|before|now)\b)"
_AGES = [
    re.compile(rf"\bI (?:was|turned|got to be|had turned) {_ABOUT}(\d\d?){_OLD}?{_ENDS}"),
    re.compile(rf"\bI (?:was|turned) {_ABOUT}(\d\d?) years (?:old|of age)"),
    re.compile(rf"\b[Ii] was an? {_ABOUT}(?:boy|girl|kid|child|lad) of (\d\d?)\b"),
]
_BARE_AGE = re.compile(rf"\b[Aa]t (?:the )?(?:\w+ )?age (?:of )?{_ABOUT}(\d\d?)\b")
# Below 13, it may be the time of day.
_AT_AGE = re.compile(rf"\b[Aa]t (1[3-9]|[2-7]\d){_OLD}?(?=\s*(?:[,.;]|$)| (?:I|and|to|with)\b)")
_AGE_NOW = re.compile(rf"\bI(?: am|['’]m) (?:now )?{_ABOUT}(\d\d\d?){_OLD}?{_ENDS}")
_COUNT = r"(?P<count>\d{1,3}|[Aa]|[Oo]ne) years?"
_EVENT = r"(?P<event>(?:I|we|my|our|he|she) [^,.;]{2,40}?)(?=[,.;]| (?:I|we)\b|$)"
_OF_NOTHING = r"(?<![Tt]he )(?<![Mm]y )(?<![Oo]ur )(?<!his )(?<!her )(?<!hat )"
_LATER = r"(?:later|afterwards?|on(?=,)|after (?:that|this)\b(?! \w+ed))"
_SHIFTS = [
    (re.compile(rf"\b{_COUNT} ago\b"), "now", -1),
    (re.compile(r"\b[Yy]ear before last\b"), "now", -2),
    (re.compile(rf"{_OF_NOTHING}\b[Ll]ast year\b"), "now", -1),
    (re.compile(r"\b[Tt]his year\b"), "now", 0),
    (re.compile(rf"\b{_COUNT} {_LATER}"), "then", 1),
    (re.compile(rf"\b{_COUNT} (?:earlier|before (?:that|this|then)\b|before(?=[,.]))"), "then", -1),
    (re.compile(rf"\b{_COUNT} after {_EVENT}"), "then", 1),
    (re.compile(rf"\b{_COUNT} before {_EVENT}"), "then", -1),
    (re.compile(r"\b[Tt]he (?:(?:next|following) year|year after(?: that\b|(?=[,.])))"), "then", 1),
    (re.compile(r"\b[Tt]he (?:previous year|year before(?: that\b|(?=[,.])))"), "then", -1),
    (re.compile(r"\b(?:[Tt]hat|[Tt]he same|[Tt]hat same) year\b"), "then", 0),
]  # fmt: skip
_MONTH = re.compile(
    r"(?<=\w )(?:January|February|March|April|May|June|July|August|(?:Sept|Nov|Dec)ember|October)\b"
)
_VAGUE = re.compile(r"(?:\d,? (?:or|to) |\d, |\d-|half |couple of )$")
_LASTED = re.compile(r"\b(?:for )?(\d\d?) years\b(?! (?:ago|old|of age|later|after|before|earl))")
_RANGE = re.compile(r"(?:\bto|until|till|through|\band|[-–]) ?(?:[A-Za-z]+ (?:of )?)?$")
_ENDING = re.compile(r"\b(?:until|till|up to|left|quit|retired|finished|graduat(?:ed|ing))\b")
_UNTIL = re.compile(rf"{_ENDING.pattern}(?:(?! and | to )[^,;]){{0,30}}$")


class Year(NamedTuple):
    year: int
    at: int
    describes: bool = False  # a thing, as in "the 1973 fire"


class Shift(NamedTuple):
    """So many years from the recording, or from the time last told of, or from `event`."""

    origin: Literal["now", "then"]
    years: int
    event: str = ""


def years(text: str, latest: int | None) -> list[Year]:
    """Those that are said. "'42" needs `latest`, a year that it can't be after."""
    said = _SPELLED_YEAR.sub(_joined, words.in_digits(text))
    found: list[Year] = []
    for match in _YEAR.finditer(said):
        if _NUMBERED.search(said[max(0, match.start() - 12) : match.start()]):
            continue
        at = max(text.find(match.group()), 0)
        describes = bool(
            _ARTICLE.search(said[: match.start()][-6:]) and said[match.end() :][:1] == " "
        )
        if match["whole"]:
            found.append(Year(int(match["whole"]), at, describes))
        elif limit := latest or (found and found[-1].year + 50):
            found.append(Year(limit - (limit - int(match["short"])) % 100, at, describes))
    return found


def age(text: str, *, own: bool) -> int | None:
    """The speaker's at the time told of. "At fifteen" counts only if the deed is their `own`."""
    said = words.in_digits(text)
    patterns = [*_AGES, _BARE_AGE, _AT_AGE] if own else _AGES
    return next((int(m[1]) for pattern in patterns if (m := pattern.search(said))), None)


def age_now(text: str) -> int | None:
    match = _AGE_NOW.search(words.in_digits(text))
    return int(match[1]) if match else None


def shift(text: str) -> Shift | None:
    if "year" not in text.lower():
        return None
    said = words.in_digits(text)
    for pattern, origin, step in _SHIFTS:
        if (match := pattern.search(said)) and not _VAGUE.search(said[: match.start()]):
            parts = match.groupdict()
            count = int(parts["count"]) if parts.get("count", "").isdecimal() else 1
            return Shift("now" if origin == "now" else "then", step * count, parts.get("event", ""))
    return None


def lasted(text: str) -> int | None:
    """In years."""
    said = words.in_digits(text)
    match = _LASTED.search(said)
    return int(match[1]) if match and not _VAGUE.search(said[: match.start(1)]) else None


def bounds(text: str, latest: int | None) -> tuple[int | None, int | None]:
    """The first and last year of "from 1950 to 1958", "in 1950" or "until 1958"."""
    found = [year for year in years(text, latest) if not year.describes]
    if not found:
        return None, None
    first, *rest = found
    if _UNTIL.search(text[: first.at]):
        return None, first.year
    ends = (y for y in rest if _RANGE.search(text[: y.at]) or _UNTIL.search(text[first.at : y.at]))
    return first.year, next((end.year for end in ends if end.year >= first.year), None)


def only_ends(text: str, year: Year) -> bool:
    """Whether it is the far end of a time that is being told of, as in "until 1972"."""
    return re.search(r"\b(?:until|till)\b[^,;]{0,30}$", text[: year.at]) is not None


def months(text: str) -> set[str]:
    return set(_MONTH.findall(text))


def tells_an_end(text: str) -> bool:
    return _ENDING.search(text) is not None


def _joined(match: re.Match[str]) -> str:
    return f"{match[1] or match[3]}{int(match[2] or match[4]):02}"
