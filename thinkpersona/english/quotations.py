"""Which words of a sentence stand inside quotation marks, and who is said to speak them."""

import re
from typing import NamedTuple

SAYING = (
    r"(?:sa(?:id|ys?|ying)|ask(?:ed|s)?|t(?:old|ells?)|answer(?:ed|s)|repl(?:ied|ies)|wrote|writes"
    r"|(?:explain|add|remark|recall|exclaim|claim|shout|yell|holler|whisper|laugh|insist|admit"
    r"|assert|comment|boast|sigh|grin|mutter|call|suggest|respond|retort|bawl|scream|roar|protest)(?:ed|s)?|admitted|grinned|cried"
    r"|(?:continu|declar|stat|observ|conclud|chuckl|smil|inquir|resum|relat|announc)e[ds]"
    r"|began|went on|goes on|goes|thought)"
)
_SAYING = re.compile(rf"\b{SAYING}\b")
_MARK = re.compile(r"[\"“”]")
_SINGLE_OPENING = re.compile(
    r"(?:^|(?<=[,:] )|(?<=said )|(?<=says ))['‘](?=[A-Z](?!is\b|was\b|ause\b))", re.M
)
_SINGLE_CLOSING = re.compile(r"(?<=[.,!?])['’](?!\w)")
_SINGLE_PHRASE = re.compile(r"(?<=[a-z] )['‘]\w[^'‘’“]*[.,!?]['’](?!\w)")
_BRINGS_IN = re.compile(rf"\b{SAYING}, ?$")
_WAITS = re.compile(r"(?:When|After|Before|While|If|Since|As|In|On|At|For|By|One)\b[^,]*,$")
_NAMING = re.compile(r"\bcall(?:ed|s)? (?:him|her|it|me|them|us|the|an?)$")


class Part(NamedTuple):
    text: str
    quoted: bool


def prefers_single(text: str) -> bool:
    """Whether its quotations stand between single marks, as in British print."""
    return len(_SINGLE_OPENING.findall(text)) > len(_MARK.findall(text))


def doubled(text: str) -> str:
    """With double marks in place of the single ones that stand around speech."""
    text = _SINGLE_OPENING.sub("“", text)
    phrases = {match.end() for match in _SINGLE_PHRASE.finditer(text)}
    return _SINGLE_CLOSING.sub(lambda m: m[0] if m.end() in phrases else "”", text)


def parts(text: str, *, inside: bool) -> tuple[list[Part], bool]:
    """Without the marks, and whether one is still open. A straight mark is told by its place."""
    found: list[Part] = []
    at = 0
    for match in _MARK.finditer(text):
        before, after = text[max(match.start() - 1, 0) : match.start()], text[match.end() :][:1]
        if match.group() != '"':
            opens = match.group() == "“"
        elif before in ("", " ", "(") and after.strip():
            opens = True
        else:
            astray = before == " " or _BRINGS_IN.search(text[: match.start()][-20:])
            opens = not inside and (after.isalnum() or bool(astray and after))
        found.append(Part(text[at : match.start()], inside or (not opens and not found)))
        inside, at = opens, match.end()
    found.append(Part(text[at:], inside))
    return [part for part in found if part.text.strip()], inside


def is_speech(found: list[Part]) -> bool:
    """Whether the quoted words are an utterance, and not a phrase in the sentence's own grammar."""
    for n, part in enumerate(found):
        before = found[n - 1].text.rstrip() if n else ""
        brought_in = before.endswith((",", ":")) or _SAYING.search(before[-12:])
        whole = part.text.rstrip().endswith((",", ".", "?", "!")) or len(found) == 1
        if part.quoted and (brought_in or (not n and whole)) and not _NAMING.search(before):
            return True
    return False


def frame(found: list[Part]) -> str:
    """The words outside the quotation, if they tell of somebody's speaking."""
    outside = " ".join(part.text.strip() for part in found if not part.quoted)
    return outside if _SAYING.search(outside) else ""


def marked(found: list[Part]) -> str:
    """With both marks of each quotation, even one that runs over several sentences."""
    text = " ".join(f'"{p.text.strip()}"' if p.quoted else p.text.strip() for p in found)
    return re.sub(r'" (?=[,.;:!?])', '"', text)


def unframed(found: list[Part]) -> str:
    """The quoted words alone: `"I left," he said, "at once."` gives `I left at once.`"""
    said = ""
    for text in (part.text.strip() for part in found if part.quoted):
        if said.endswith(","):
            first = text.split()[0]
            waits = _WAITS.match(said)
            if first[0].isupper() and len(said.split()) > 2 and not waits:
                said = f"{said[:-1]}."
            elif first not in ("and", "but", "so") and len(said.split()) > 1 and not waits:
                said = said[:-1]
        said = f"{said} {text}".strip()
    return f"{said[:-1]}." if said.endswith(",") else said
