"""Times and dates, as recorders, transcription tools and chat programs write them."""

import re

from thinkpersona.graph_builder.transcript import clock

GAP = r"[^\S\n]"
_HALF = rf"(?:{GAP}?[AaPp]\.?{GAP}?[Mm]\b\.?)?"
_TIME = rf"\d{{1,3}}:\d\d(?::\d\d)?(?:[.,:;]\d{{1,3}}|-\d(?=#))?{_HALF}"
_RANGE = rf"{_TIME} ?(?:--?>|[-–,]) ?{_TIME}|\d+\.\d+s? ?--?> ?\d+\.\d+s?"
_DAY = (
    r"(?:\d{1,4}[./-] ?\d{1,2}[./-] ?\d{1,4}\.?|\d{1,2}\.? [^\W\d]{3,9}\.? \d{4}"
    r"|\b[A-Z][a-z]{2,8}\.? \d{1,2},? \d{4}|Today|Yesterday)"
)
# Words stand before or after the hour in many locales: "klo 14.08", "6:02 da tarde".
_DATED = (
    rf"{_DAY}[,،T]?{GAP}{{0,2}}(?:[^\W\d]{{1,5}}\.? ?)?\d{{1,2}}[:.h]\d\d(?:[:.]\d\d)?{_HALF}"
    rf"(?:(?:{GAP}[^\W\d]+\.?){{1,3}}(?=\]| [-–] [^:\n]+: ))?|{_TIME}, {_DAY}"
)
# For screen readers, Teams spells each time out.
_SPELLED = r"(?:\d{1,2} (?:h[oe][ur]|min|se[ckg]|stund|or[ae]|uur)[^\W\d]*,? ?){1,3}"
# YouTube's transcript panel does too, and copies out as "1:081 minute, 8 secondsSo we left".
_UNIT = "(?:hour|minute|second)"
_GLUED = rf"\d{{1,2}}(?::\d\d){{1,2}}(?:(?:1 {_UNIT}|\d{{1,2}} {_UNIT}s)(?:, )?){{1,3}}"
STAMP = re.compile(
    rf"[\[(<#{{]?(?<![\d:])(?:(?P<dated>{_DATED})|(?P<range>{_RANGE})|{_GLUED}|{_TIME}(?!\d)"
    rf"|(?P<spelled>{_SPELLED})(?:{_TIME}|$))[\])>#}}]?",
    re.IGNORECASE | re.MULTILINE,
)
# A time that can't be part of a sentence.
ENCLOSED = re.compile(rf"[\[(<#{{](?:{_RANGE}|{_TIME})[\])>#}}]|^{_TIME}$", re.MULTILINE)
_LEADING = re.compile(
    rf"^[ \t\f\ufeff\u200e\u200f]*[*_]*(?:{STAMP.pattern})[*_]*(?:{GAP}*[-–|:](?=\s|$))?{GAP}*",
    re.IGNORECASE | re.MULTILINE,
)


def leading(text: str) -> list[re.Match[str]]:
    """The stamps that open lines."""
    return [match for match in _LEADING.finditer(text) if not _is_duration(match)]


def fills(line: str) -> bool:
    match = _LEADING.fullmatch(line)
    return match is not None and not _is_duration(match)


def time(stamp: str) -> str | None:
    """How far into the recording. A chat's hour of the day is no such thing."""
    if not (match := STAMP.search(stamp)) or match["dated"]:
        return None
    if match["spelled"] and ":" not in stamp:
        parts = re.findall(r"(\d+) (\w)", match["spelled"].lower().replace("stund", "h"))
        return clock(sum(int(n) * {"m": 60, "s": 1}.get(unit, 3600) for n, unit in parts))
    seconds = re.match(r"\d+\.\d+", match["range"] or "")
    return clock(float(seconds.group()) if seconds else stamp)


def _is_duration(match: re.Match[str]) -> bool:
    """ "20 minutes" may be an answer."""
    return bool(match["spelled"]) and ":" not in match.group()
