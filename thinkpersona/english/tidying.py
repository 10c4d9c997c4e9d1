"""A sentence without what its speaker took back, and without what an editor put in."""

import re

from thinkpersona.english import words

_NOTE = re.compile(r"\[([^\[\]]*)(?:\]|$)|^[^\[\]]*\]")
_WAITS = re.compile(r"\b(?:the|an?|my|of|for|to|in|at|with|from) $")
_GOES_ON = re.compile(r"[,.;?!]|$| (?:and|but|was|were|in|at|to|for|of)\b")
_RETRACTION = (
    r"(?:no|nope|sorry|I['’]m sorry|I mean|I meant|(?:or )?rather|excuse me|pardon(?: me)?|wait"
    r"|correction|I beg your pardon|I tell a lie|actually|make that)"
)
_PAUSE = r"\s*(?:[,;:—–…]|--|\.\.\.| - )\s*"
_TAKEN_BACK = (
    rf"(?i:{_RETRACTION})\b(?:(?:{_PAUSE}| )(?:[a-z'’]+|I(?:['’]m)?)\b){{0,7}}?(?:{_PAUSE}| )"
)
_NUMBER = rf"(?:['’]?\d+(?:,\d{{3}})*|(?:{'|'.join(words.NUMBER_WORDS)})(?:-[a-z]+)?)\b"
_NAME = r"[A-Z][a-z]+(?: [A-Z][a-z]+)?\b"
_ONLY_EXCUSES = re.compile(
    rf"(?:{_RETRACTION}|I(?:['’]m| am)? (?:tell(?:ing)? a \w+|wrong|lie|lying)"
    r"|that['’]s \w+(?: right)?"
    r"|it was|that was|it would (?:be|have been)|it must have been|hang on|well|oh|in|\W)+",
    re.IGNORECASE,
)
_SLIPS = [
    re.compile(
        rf"(?<![\w'’])(?P<slip>{kind}){_PAUSE}(?P<excuse>{_TAKEN_BACK})(?P<meant>{kind}){end}"
    )
    for kind, end in ((_NUMBER, ""), (_NAME, r"(?=[,.;]|$| (?:of|in|and|when|\d))"))
]
_AFTERTHOUGHT = re.compile(rf"(?P<excuse>{_TAKEN_BACK})(?P<meant>['’]\d\d|\d{{4}})\b")
_YEAR = re.compile(r"['’]\d\d\b|\b\d{4}\b")


def without_notes(text: str) -> str:
    """An editor's "work[ed]" or "for the [Times]" mends the grammar, and stays. Others go."""
    if "[" not in text and "]" not in text:
        return text

    def kept(match: re.Match[str]) -> str:
        note = match[1] or ""
        edges = (
            text[max(match.start() - 1, 0) : match.start()] + text[match.end() : match.end() + 1]
        )
        if note.isalnum() and len(note) <= 4 and any(map(str.isalnum, edges)):
            return note
        small = all(word.lower() in words.FUNCTION_WORDS for word in note.split())
        needed = _WAITS.search(text[: match.start()][-8:]) and _GOES_ON.match(text, match.end())
        return note if (small or needed) and len(note.split()) <= 4 else ""

    bare = words.one_line(_NOTE.sub(kept, text))
    return re.sub(r" (?=[,.;:!?](?:\s|$|[\"”])|['’]s\b)|^[,;: ]+|,(?= ?[,.])", "", bare)


def without_slips(text: str) -> str:
    """ "In 1955, no, sorry, 1956" gives "In 1956"."""

    def meant(match: re.Match[str]) -> str:
        taken_back = match["slip"] != match["meant"] and _ONLY_EXCUSES.fullmatch(match["excuse"])
        common = match["slip"].lower() in words.FUNCTION_WORDS or not match.start()
        named = match["slip"][0].isupper()
        return (
            _whole(match["meant"], match["slip"])
            if taken_back and not (named and common)
            else match.group()
        )

    for pattern in _SLIPS:
        text = pattern.sub(meant, text)
    return text


def put_right(earlier: str, text: str) -> tuple[str, str] | None:
    """Both sentences anew, if `text` is "No, sorry, 1947" and `earlier` has one year."""
    match = _AFTERTHOUGHT.match(text)
    slips = _YEAR.findall(earlier) if match else []
    if not match or len(slips) != 1 or not _ONLY_EXCUSES.fullmatch(match["excuse"]):
        return None
    meant = _whole(match["meant"], slips[0])
    return earlier.replace(slips[0], meant), f"That was in {meant}{text[match.end() :]}"


def _whole(meant: str, slip: str) -> str:
    """ "'56" in place of "1955" is 1956."""
    return slip[:2] + meant[1:] if meant[0] in "'’" and re.fullmatch(r"\d{4}", slip) else meant
