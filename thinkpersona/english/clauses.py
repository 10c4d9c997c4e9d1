"""The least of a sentence that still says what one phrase of it says."""

import re

from thinkpersona.english import verbs, words
from thinkpersona.english.sentences import Span

_SHORT = 10  # words; such a sentence is left whole
_TAIL = 8  # words after the phrase
_SELF = re.compile(r"\b(?:I|[Ww]e)\b(?!,? (?:think|guess|mean|believe|suppose),)")
_MINE = re.compile(r"\b(?:me|us|[Mm]y|[Oo]ur)\b")
_PAUSE = re.compile(r"[,;:] |—| (?:and|but|so) (?=(?:[Tt]hey|[Ss]?he|my|our|the|that)\b)")
_TIME = re.compile(
    r"\b(?:[Ii]n|[Ff]rom|[Bb]y|[Aa]round|[Aa]t) (?:(?! I | we | and )[^,;]){0,40}?\d\d,? $"
)
_SUBORDINATE = re.compile(r"\b(?:when|after|before|while|since|until|as|because) $", re.I)
_WAITS = re.compile(r"(?:\w+,? )?(?:when(?:ever)?|after|before|while|since|as|because|if)\b", re.I)
_NOUN = re.compile(r"(?i:the|an?|my) |(?!And )[A-Z]\w+ and $")
_GOVERNED = re.compile(
    r"\b(?:if|unless|whether|said|says|told \w+|thought|asked|wish\w*)\b[^,;]*$", re.I
)
_CONJUNCT = re.compile(r",? and (?:then |later |also |so )?(?=(?P<verb>[a-z]+) )")
_AUXILIARY = re.compile(r"\b(?:was|were|had|have|been|got|would|could|did)\b|['’](?:d|ve)\b")
_STOPS = re.compile(
    r"[;—(]| - |,(?! (?!I\b)[A-Z]| \d)|, (?=[A-Z][a-z]+ (?:is|was|had)\b)"
    r"| (?:but|because|which|who|whom|that|so|where|although|though|(?<!a )while|when|except|if)\b"
    r"| (?:and|until|till|after|before|since|as) (?:I|we|my|it|he|she|they|that|there|then|also)\b"
    r"| at (?:that|the) time\b| (?:from|in|with|of|to|for|at|by|on) (?:which|whom)\b"
)
_GUESS = re.compile(r"\bI (?:think|guess|believe|suppose)\b")
_ASIDE = re.compile(rf",? {_GUESS.pattern},")
_RESTS = re.compile(r" (?:in|at|for|from|with|on|near|off|during|to|and|as|by)\b(?! [A-Z]\w+\.?$)")
_FILLER = re.compile(
    r"^(?:(?:(?:and|but|so(?! (?:many|much|few|far|long|that)\b)|anyway|anyhow),?"
    r"|(?:well|i mean|you know|oh|okay|now|hey|of course|as i sa(?:y|id)),) )+",
    re.IGNORECASE,
)
_ASSENT = re.compile(r"^(?:(?:yes|yeah|sure|well|now|oh|okay)[,.]? )+", re.IGNORECASE)
_DANGLING = re.compile(r"(?:,? (?:and|or))+$")
_BREAKS = re.compile(
    r"[,;:—()\"“”]|[.?!] | - | (?:and|but|so|or|because|when|which|who|that|where)\b"
)
_THING = re.compile(r"(?i:the|an?|my|our|his|her|their) ")
_EMPTY = re.compile(r"know|mean|guess|think|kind|sort|well|like|pretty|much")  # as "you know" is
_MORE_OF_A_NAME = re.compile(r"(?:(?:,| of(?: the)?| and| &)? (?!I\b)[A-Z][\w.-]*\w)+")
_NAME_SO_FAR = re.compile(r"(?:(?<= )(?!I )[A-Z][\w.-]* )+$")


def around(text: str, phrase: Span) -> str:
    """The sentence's own words, as a whole sentence: a subject, its verb, and the phrase."""
    clause = text
    if len(text.split()) > _SHORT:
        subject, start = _start(text, phrase)
        clause = subject + text[start : _end(text, start, phrase)]
    clause = afresh(_ASSENT.sub("", afresh(_DANGLING.sub("", clause.strip(" ,"))))) or text
    if sum(map(clause.count, '"“”')) % 2:
        clause = re.sub('["“”]', "", clause)
    clause += "" if clause.rstrip('"”').endswith((".", "!", "?")) else "."
    return clause[:1].upper() + clause[1:]


def afresh(sentence: str) -> str:
    """Without the "And so" that tied it to a sentence which the listener hasn't heard."""
    rest = _FILLER.sub("", sentence)
    return rest[:1].upper() + rest[1:] if len(rest.split()) > 2 else sentence


def is_guess(text: str) -> bool:
    return _GUESS.search(text) is not None


def is_torn(text: str, retold: str) -> bool:
    """Whether a retelling keeps one of the clauses without its subject or its middle."""
    kept, parts = words.content(retold), _BREAKS.split(text)
    for at, clause in enumerate(parts):
        elsewhere = words.content(" ".join([*parts[:at], *parts[at + 1 :]]))
        said = [w for w in words.tokens(clause) if not w.endswith("ly") and not _EMPTY.fullmatch(w)]
        stems = [stem for word in said for stem in words.content(word) - elsewhere]
        held = "".join("+" if stem in kept else "-" for stem in stems)
        if re.search(r"\+-+\+", held) or (re.match(r"-+\+", held) and _THING.match(clause.strip())):
            return True
    return False


def drops_a_denial(text: str, retold: str) -> bool:
    """Whether a retelling that denies nothing has words which the text has only in a denial."""
    parts = _BREAKS.split(text)
    denied = " ".join(part for part in parts if words.negated(part))
    granted = " ".join(words.before_negation(part) for part in parts)
    taken = words.content(retold) & words.content(denied) - words.content(granted)
    return bool(taken) and not words.negated(retold)


def dating(text: str, phrase: Span) -> str:
    """All the words whose years are those of the phrase."""
    subject, start = _start(text, phrase)
    opening = selves[-1].start() if (selves := list(_SELF.finditer(text, 0, start + 2))) else start
    lead = text[:opening]
    if _has_verb(lead):
        lead = match[0] if (match := _TIME.search(lead)) else ""
    rest = re.sub(r" and \w+ there\b", "", _ASIDE.sub("", text[phrase.end :]))
    rest = re.sub(r" (until|till) (?:I|we) \w+", r" \1", rest)
    return f"{lead}{subject}{text[start : phrase.end]}{rest[: _stop(rest, 0)]}"


def whole_phrase(text: str, phrase: Span) -> Span:
    """With the rest of a name that it cuts through, and without small words at its edges."""
    start, end = phrase
    said = list(re.finditer(r"\S+", phrase.of(text)))
    kept = [
        w
        for w in said
        if w[0].lower() not in words.FUNCTION_WORDS or (w[0].isupper() and w[0] != "I")
    ]
    if not kept:
        return phrase
    start, end = phrase.start + kept[0].start(), phrase.start + kept[-1].end()
    if text[start].isupper() and (before := _NAME_SO_FAR.search(text[:start])):
        start = before.start()
    if kept[-1][0][0].isupper() and (more := _MORE_OF_A_NAME.match(text, end)):
        end = more.end()
    article = re.search(r"\b(?:an?|the|my|our|his|her|this|that) $", text[:start])
    return Span(article.start() if article else start, end)


def _start(text: str, phrase: Span) -> tuple[str, int]:
    """Where its clause begins, with the subject if that stands further back."""
    selves = list(_SELF.finditer(text, 0, phrase.start + 2))
    mine = list(_MINE.finditer(text, selves[-1].end() if selves else 0, phrase.start))
    pauses = [0, *(m.end() for m in _PAUSE.finditer(text, 0, phrase.start))]
    if mine:  # "When I came, they put me to cooking."
        start = max(at for at in pauses if at <= mine[-1].start())
        opens = re.match(r"(?i:they|s?he|my|our|the|some|an?)\b|[A-Z]", text[start:])
        if opens and (not selves or start > selves[-1].start()):
            return "", start
    if not selves or _GOVERNED.search(text[: selves[-1].start()]):
        return "", 0
    subject, start = selves[-1][0], selves[-1].start()
    pause = max(at for at in pauses if at <= start)
    lead = text[pause:start]
    if _NOUN.match(lead) and not _has_verb(lead):
        return "", pause  # "My brother and I", "The only job I had"
    if _SELF.search(phrase.of(text)[2:]) or re.search(r", (?:my|they) ", phrase.of(text)):
        return "", match.start() if (match := _SUBORDINATE.search(text[:start])) else start
    for match in reversed(list(_CONJUNCT.finditer(text, start, phrase.end + 1))):
        first, verb = text[start : match.start()], match["verb"]
        finite = verb in ("was", "were") or (verbs.is_past(verb) and not _AUXILIARY.search(first))
        plain = not re.search(r"\b(?:s?he|they|who|that|which|it)\b \w+(?:ed|as|ad)\b", first)
        if match.end() <= phrase.start and finite and plain and len(first.split()) > 3:
            return f"{subject} ", match.end()
    return "", match.start() if (match := _TIME.search(text[:start])) else start


def _end(text: str, start: int, phrase: Span) -> int:
    said = text[start : phrase.end]
    if not _has_verb(said) or (_WAITS.match(said) and ", " not in said):
        return len(text)
    stop = _stop(text, phrase.end)
    if len(text[phrase.end : stop].split()) <= _TAIL:
        return stop
    rests = [m.start() for m in _RESTS.finditer(text, phrase.end, stop)]
    near = [at for at in rests if len(text[phrase.end : at].split()) <= _TAIL]
    whole = (at for at in reversed(near) if not verbs.is_verb_form(text[:at].rpartition(" ")[2]))
    return next(whole, phrase.end if near else stop)


def _stop(text: str, start: int) -> int:
    """Where the next clause begins."""
    stops = [match.start() for match in [_STOPS.search(text, start)] if match]
    stops += [m.start() for m in _CONJUNCT.finditer(text, start) if verbs.is_verb_form(m["verb"])]
    return min(stops, default=len(text))


def _has_verb(text: str) -> bool:
    said = words.tokens(text)
    return any(verbs.is_past(w) or w in ("am", "m", "is", "are", "have", "ve") for w in said) or (
        said[:1] in (["i"], ["we"], ["they"]) and any(map(verbs.is_verb, said[1:3]))
    )
