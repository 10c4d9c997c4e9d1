"""Words as search and the grounding checks compare them: folded, stemmed, names and numbers."""

import html
import re
import unicodedata
from functools import lru_cache

import snowballstemmer
from text_to_num import alpha2digit

from thinkpersona.english import sentences

_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_TOKEN = re.compile(rf"[{_CJK}]+|[^\W_{_CJK}]+")
_CJK_RUN = re.compile(rf"[{_CJK}]")
_CAPITALISED = re.compile(r"[^\W\d_]+")
_NEGATION = re.compile(
    r"\b(?:no|not|never|none|nothing|nobody|neither|nor|nope|cannot|without)\b|n['’]t\b", re.I
)
_ENTITY = re.compile(r"&#?\w+;")
# How transcribers mark words that they could not make out.
_LOST = (
    r"[\[(<{](?:\w+ ){0,2}(?:inaudible|unintelligible|illegible|indistinct|indecipherable|unclear"
    r"|not (?:clear|audible|legible))[^\[\]()<>{}]{0,30}[\])>}]"
)
_GAP = re.compile(rf"(?<=\w)\s{{0,3}}{_LOST}\.?", re.IGNORECASE)
_UNSPOKEN = re.compile(
    r"[\[(](?:\d+(?::\d\d){1,2}|(?:both |all )?(?:laugh|chuckl|cough|sigh|paus|crosstalk"
    r"|music|applause|silence|clears throat|end of |tape )[^\[\]()]{0,30})[\])]"
    rf"|{_LOST}|^\d+(?::\d\d){{1,2}}$|\ufeff",
    re.IGNORECASE | re.MULTILINE,
)

FUNCTION_WORDS = frozenset(
    """a about actually after again ain all also am an and any are aren around as at back be
    because been before being both but by came can come could couldn d did didn do does doesn
    doing don done down during each either even ever for from get getting go goes going gone got
    had hadn has hasn have haven having he her here hers herself him himself his how i if in into
    is isn it its itself just ll m me might mine more most much must my myself neither never no
    none nor not now of off oh on once one only onto or other our ours ourselves out over own quite
    rather re really s shall she should shouldn so some such t than that the their theirs them
    themselves then there these they this those though through to too until up upon us ve very was
    wasn we well went were weren what when where whether which while who whom whose why will with
    won would wouldn yeah yes yet you your yours yourself""".split()
)
_UNITS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
NUMBER_WORDS = {word: n for n, word in enumerate(_UNITS)} | {
    word: 10 * n for n, word in enumerate(_TENS, 2)
}
_SPELLED = re.compile(rf"\b(?:{'|'.join(NUMBER_WORDS)}|hundred|thousand|[mb]illion)\b", re.I)
_SCALED = re.compile(r"\b(?:a |(\d{1,3}) )(10{2,9})\b")
_NUMBER = re.compile(r"\d+(?:,\d{3})*|\bdozen\b")
# Function words that are names where they have a capital, and open no question.
_ALSO_NAMES = re.compile(r"\b(?:Don(?!['’]t)|(?<=[\w,] )Will|^Will(?= [a-z]+ed\b| was|['’]s))\b")
_PAST = """became become,began begin,begun begin,bought buy,brought bring,built build,caught catch,
    children child,chose choose,chosen choose,drove drive,died die,fell fall,felt feel,fought fight,
    found find,flew fly,gave give,given give,grew grow,grown grow,heard hear,held hold,kept keep,
    knew know,known know,led lead,left leave,lost lose,made make,men man,met meet,paid pay,ran run,
    rode ride,said say,sang sing,sat sit,saw see,seen see,sent send,sold sell,spent spend,
    spoke speak,stood stand,taught teach,told tell,thought think,took take,taken take,wore wear,
    women woman,wrote write,written write,ate eat,broke break,broken break"""
_IRREGULAR = dict(pair.split() for pair in _PAST.split(","))


def fold(text: str) -> str:
    """Without case or accents, so that "cafe" finds "Café"."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", text.casefold())
    bare = "".join(c for c in decomposed if not "\u0300" <= c <= "\u036f")
    return unicodedata.normalize("NFKC", bare)


def tokens(text: str) -> list[str]:
    """Folded words. Chinese, Japanese and Korean have no spaces to go by, so they give bigrams."""
    found = []
    for token in _TOKEN.findall(fold(text)):
        if _CJK_RUN.match(token):
            found += [token[i : i + 2] for i in range(max(1, len(token) - 1))]
        else:
            found.append(token)
    return found


@lru_cache(maxsize=50_000)
def stem(token: str) -> str:
    # A stemmer keeps state, so threads can't share one.
    return str(snowballstemmer.stemmer("english").stemWord(_IRREGULAR.get(token, token)))


def content(text: str) -> set[str]:
    """The stems of the words that carry meaning."""
    named = {name.lower() for name in _ALSO_NAMES.findall(text)}
    return {stem(token) for token in tokens(text) if token not in FUNCTION_WORDS} | named


def coverage(claim: str, evidence: str) -> float:
    """The share of the claim's content words that the evidence holds."""
    claimed = content(claim)
    return len(claimed & content(evidence)) / len(claimed) if claimed else 1.0


@lru_cache(maxsize=1024)
def in_digits(text: str) -> str:
    """ "Two hundred" becomes "200". A lone "one" stays: it is mostly a pronoun."""
    if not _SPELLED.search(text):
        return text
    said = alpha2digit(text.encode(errors="replace").decode(), "en", 2)
    return _SCALED.sub(lambda m: str(int(m[1] or 1) * int(m[2])), said)


def numbers(text: str) -> set[str]:
    """Numbers as digits, however they were written."""
    return {number.replace(",", "") for number in _NUMBER.findall(in_digits(fold(text)))}


def names(text: str) -> set[str]:
    """Folded capitalised words, apart from those that merely open a sentence."""
    found = set()
    for sentence in sentences.texts(text):
        for word in _CAPITALISED.findall(sentence)[1:]:
            if word[0].isupper() and fold(word) not in FUNCTION_WORDS:
                found.add(fold(word))
        found.update(name.lower() for name in _ALSO_NAMES.findall(sentence))
    return found


def unsupported(claim: str, evidence: str) -> set[str]:
    """The names and numbers of a claim that its evidence lacks."""
    known = {stem(token) for token in tokens(evidence)}
    figures = numbers(evidence)
    # People say "in '42" for 1942, and the other way round.
    short = {n[2:] for n in figures if len(n) == 4}
    return {name for name in names(claim) if stem(name) not in known} | {
        n
        for n in numbers(claim) - figures - short
        if not (len(n) == 4 and n[:2] in ("18", "19", "20") and _is_year(n[2:], evidence))
    }


def _is_year(digits: str, text: str) -> bool:
    return re.search(rf"(?:['’‘]|\b(?:in|of|since|until) ){digits}\b", text) is not None


def negated(text: str) -> bool:
    return _NEGATION.search(text) is not None


def before_negation(text: str) -> str:
    return _NEGATION.split(text, maxsplit=1)[0]


def has_gap(text: str) -> bool:
    """Whether a clause breaks off at words that the transcriber lost."""
    return _GAP.search(text) is not None


def one_line(text: str) -> str:
    return " ".join(text.split())


def spoken(text: str) -> str:
    """As the models read it: one line, without timestamps, sounds or markup. A gap is "…"."""
    plain = _ENTITY.sub(lambda m: html.unescape(m.group()), text)
    return one_line(_UNSPOKEN.sub(" ", _GAP.sub("…", plain)))
