"""What stands around a talk and was said by nobody: cover sheets, back matter, system lines."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from thinkpersona.english import words
from thinkpersona.graph.schema import Span
from thinkpersona.graph_builder.formats import places, stamps
from thinkpersona.graph_builder.formats.labels import Label
from thinkpersona.graph_builder.speakers import ANSWERERS, ASKERS
from thinkpersona.graph_builder.transcript import Turn

# The fields of an archive's cover sheet look like speakers' labels.
_FIELD = re.compile(
    r"\b(?:date|title|place|location|address|occupation|writer|revisers?|written|edited|words|names?"
    r"|interviewed|transcrib\w+|transcript|duration|length|project|collection|notes?|source"
    r"|keywords|summary|abstract|topic|age|birth|born|copyright|chapter|part|tape|speakers"
    r"|participants|attendees|present|recorded|author|language|time|session|file)\b",
    re.IGNORECASE,
)
_NAMED = re.compile(
    r"^[^\n:]{0,12}\b(?:person interviewed|name of person|interviewee|narrator|respondent)"
    r"[ \t*]*[:\t][ \t*]*(?P<name>(?-i:[^\W\d_a-z])[\w.'’ -]{1,48}?)[ \t]*(?:[(,].*)?$",
    re.IGNORECASE | re.MULTILINE,
)
_COVER_SHEET_CHARACTERS = 3000
_SENTENCE_END = re.compile(r"[.?!…。？！—-][\"”’)\]*]*$")
_WRAPPED = re.compile(r"[^\n]* [\w'’-]+[,;:]? *\n[^\n]")  # a line that breaks between two words
_EDGE = r"[ \t\f#*_=\[(<-]*"
_BACK = re.compile(
    rf"^{_EDGE}(?:(?:end|conclusion) of (?:the )?(?:\w+ )?(?:interview|transcript\w*|session)"
    r"[^\n.]{0,30}|(?:interview|transcript) (?:ends|concluded)"
    r"|(?:meeting|transcription) ended after .*"
    r"|(?:end|foot|editor.?s |interviewer.?s |transcriber.?s )?notes|index|bibliography|glossary"
    r"|references|appendix[^\n.]{0,40})[ \t.:*_=\])>-]*$",
    re.IGNORECASE | re.MULTILINE,
)
_TITLE = re.compile(r"(?<=\n\n)[ \t\f]*(\S[^\n]{0,60})(?=\n\s*\S)")
# A rule, a mark of the end, a copyright, a first numbered note, or two entries of an index.
_UNTITLED = re.compile(
    r"(?<=\n)[ \t\f]*(?:[-=*_]{3,}[ \t]*$|[\[(](?i:end)\b[^\n\])]{0,40}[\])]|©|Copyright [©(\d]"
    r"|(?<=\n\n)1\.[ \t]|(?=(?:[A-Z][^\n.?!]{1,60}, \d{1,3}[-–,\d ]*\n+){2}))"
    r"(?=[\W\d]*[^\W\d])",
    re.MULTILINE,
)
# Whisper learnt these from videos' credits, and writes them over silence.
CREDIT = re.compile(
    r"^[^\w\n]*(?:Thank(?:s| you)(?: so much)? for watching|(?:Please|Like and) subscribe\b.{0,30}"
    r"|(?:Subtitles|Captions|Transcription|Transcribed) by\b.{0,50}|.{0,50}[Aa]mara\.org.{0,20})"
    r"[^\w\n]*$",
    re.MULTILINE,
)
_REMARK = re.compile(
    r"[\[(](?:editor|ed\.|transcriber|interviewer|archivist)\S{0,2} note\b[^\[\]]{0,2000}?[\])]"
    r"|^[ \t]*[\[(]?(?:end|start|begin|beginning)(?: of)? "
    r"(?:tape|side|reel|audio|recording|dis[ck])\b[\w ,.#]{0,24}(?<!\.)[\])]?[ \t]*$",
    re.IGNORECASE | re.MULTILINE,
)
_FOOTNOTE = re.compile(r"(?<=\n\n)\[\^?\d{1,3}\]:? (?:.+\n?)+")
# A meeting's notice is a name and a few words, with no full stop: "Ann Reed left the meeting".
_NOTICE = re.compile(r"(?:[^\W\d_a-z]\S+ ){2,4}[a-z]+(?: [a-z]+){1,3}")
_OVERLAP = re.compile(r"(?<![:/\w])//[^/:\n]{1,500}//")
# An iPhone's WhatsApp puts U+200E before its own words, in any language. Android's doesn't.
_PLACEHOLDER = re.compile(
    r"\u200e[^\n]*|<[^<>\n]{1,80}>[ \t]*$|\S+\.\w{3,4} \([^()\n]{1,30}\)$"
    r"|(?<=: )(?:null|This message was deleted|You deleted this message|Missed \w+ call)\.?$"
    r"|(?<=: )\w+: https://maps\.\S+$"
    r"|\[\d[^\]\n]{2,12}\d:\d\d[^\]\n]{0,9}\] [^:\n]{1,60}: .*",  # pasted from another chat
    re.MULTILINE,
)


def named(cover: str) -> str | None:
    """The narrator, as a cover sheet names them."""
    return match["name"] if (match := _NAMED.search(cover)) else None


def cover_sheets(text: str, found: list[Label]) -> tuple[list[Label], list[int]]:
    """The labels that are speakers', and where each cover sheet after the first turn starts."""
    counts = Counter(label.name for label in found)
    ends = [label.start for label in found[1:]] + [len(text)]
    said = [text[label.end : end].strip() for label, end in zip(found, ends, strict=False)]
    kinds = [
        "turn"
        if before.endswith(("?", "？")) or counts[label.name] > max(2, len(found) / 5)
        else _kind(label, value, counts[label.name])
        for label, value, before in zip(found, said, ["", *said], strict=False)
    ]
    # The talk starts after the last field that comes before anyone who speaks twice, or asks.
    talk = (
        n
        for n, label in enumerate(found)
        if kinds[n] == "turn" and (counts[label.name] > 1 or said[n].endswith(("?", "？")))
    )
    first = max((n + 1 for n in range(next(talk, len(found))) if kinds[n] != "turn"), default=0)
    kept, starts = [], []
    for is_turn, group in groupby(range(first, len(found)), key=lambda n: kinds[n] == "turn"):
        run = list(group)
        seen = [kinds[n] for n in run]
        if not is_turn and ("field" in seen or (len(run) > 1 and "value" in seen)):
            starts.append(_with_its_titles(text, found[run[0] - 1].end, found[run[0]].start))
        else:
            kept += [found[n] for n in run]
    return kept, starts


def prose_start(text: str) -> int:
    """Where prose starts, after a cover sheet of short lines that are no sentences."""
    lines = text[:_COVER_SHEET_CHARACTERS].split("\n")
    for index, line in enumerate(lines):
        lower = sum(part.islower() for part in line.split())
        is_field = _FIELD.search(re.split("[:\t]", line)[0]) and re.search("[:\t]", line[:40])
        if lower >= 4 and not is_field:
            cover = lines[:index]
            fields = sum(1 for seen in cover if _FIELD.search(seen))
            is_cover = fields >= 2 or named("\n".join(cover))
            return sum(len(seen) + 1 for seen in cover) if is_cover else 0
    return 0


def back_matter(text: str, start: int) -> list[int]:
    """Where a line says that the talk is over, or that notes or an index follow."""
    return [
        match.start()
        for match in _BACK.finditer(text, start)
        if not match.group().strip()[0].islower() and match.start() > start
    ]


def last_title(text: str, turn: Span) -> int | None:
    """A heading in the last turn: in any language, that is how back matter starts."""
    marks = (
        match.start()
        for match in _UNTITLED.finditer(text, turn.start + 1, turn.end)
        if _SENTENCE_END.search(text[turn.start : match.start()].rstrip()[-5:])
    )
    return min(filter(None, (next(marks, None), _title(text, turn))), default=None)


def closing_title(text: str, turn: Span) -> Span | None:
    """An editor's heading for the next section, after a turn's last sentence."""
    above, _, last = turn.of(text).rpartition("\n\n")
    title = last.strip(" \n\f*_")
    long = [part for part in title.split() if len(part) > 4 and part[0].isalpha()]
    capitals = long and " " in title and not any(part[0].islower() for part in long)
    worded = title[:1].isupper() and not re.search(r"[\n.?!…]|[—-]$", title)
    closed = _SENTENCE_END.search(above.rstrip()[-5:]) or above.rstrip().endswith("]")
    if capitals and worded and closed and places.could_name(title):
        return Span(turn.end - len(last), turn.end)
    return None


def remarks(text: str, turn: Turn) -> Iterator[tuple[str, Span]]:
    kinds = {"transcriber's note": _REMARK, "overlapping speech": _OVERLAP}
    kinds |= {"footnote": _FOOTNOTE} if turn.speaker else {"not speech": CREDIT}
    for why, pattern in kinds.items():
        yield from ((why, Span(*match.span())) for match in pattern.finditer(text, *turn.span))


def system_lines(text: str, label: Label, turn: Span, names: list[str]) -> Iterator[Span]:
    """What a chat or meeting program wrote into a turn."""
    if label.place.dated:
        start = turn.start - (text[turn.start - 1] == "\u200e")
        notice = next((s for s in stamps.leading(turn.of(text)) if s["dated"] and s.start()), None)
        end = turn.start + notice.start() if notice else turn.end
        yield from (Span(*match.span()) for match in _PLACEHOLDER.finditer(text, start, end))
        if notice:
            yield Span(end, turn.end)
    elif label.place.timed or label.time:
        for line in re.finditer(r"(?<=\n)[^\n]{1,160}$", turn.of(text), re.MULTILINE):
            said, start = line.group().strip(), turn.start + line.start()
            apart = text[start - 3 : start].replace(" ", "").endswith("\n\n")
            last = start + len(line.group()) == turn.end
            who = next((name for name in names if said.startswith(f"{name} ")), "")
            known = len(who) > 1 and places.could_name(said[len(who) :])
            if (known and (apart or last)) or (apart and _NOTICE.fullmatch(said)):
                yield Span(start, start + len(line.group()))


def _title(text: str, turn: Span) -> int | None:
    for match in _TITLE.finditer(text, *turn):
        title, before = match[1].strip(), text[turn.start : match.start()].rstrip()[-5:]
        alone = title.isupper() or title[0] in "#[" or text.startswith("\n\n", match.end())
        alone = alone or (" " not in title and text[match.end() + 1].isupper())
        worded = words.spoken(title) and not stamps.fills(title) and len(title.split()) <= 6
        aside = title[0] in "[(" and not title.isupper()
        closed = not before or _SENTENCE_END.search(before)
        if alone and worded and before and closed and not aside and places.could_name(title):
            return match.start()
    return None


def _kind(label: Label, said: str, count: int) -> str:
    """ "turn", or a sheet's "field"; or a "value" or "name", which is a field in their company."""
    if label.place.timed or len(label.name) == 1:
        return "turn"
    line = said.partition("\n")[0].strip()
    unfinished = not _SENTENCE_END.search(line) and len(line) < 80
    valued = count == 1 or (unfinished and not line[:1].islower())
    if _FIELD.search(label.name) and not said.endswith("?") and valued:
        return "field"
    if not unfinished:
        return "turn"
    is_name = all(part[0].isupper() for part in re.split("[(,]", line)[0].split())
    if is_name and (count == 1 or words.fold(label.name) in ASKERS | ANSWERERS):
        return "value" if count == 1 else "name"
    wrapped = _WRAPPED.match(said)
    return "value" if count == 1 and not wrapped and said[:1] else "turn"


def _with_its_titles(text: str, floor: int, start: int) -> int:
    """A sheet starts with the lines above its first field that are no sentences."""
    lines = text[floor:start].split("\n")[1:]
    for line in reversed(lines[:-1]):
        if _SENTENCE_END.search(line.strip()) or len(line) > 80 or line[:1].islower():
            break
        start -= len(line) + 1
    return start
