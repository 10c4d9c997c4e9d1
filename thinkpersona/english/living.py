"""The plain ways in which people say where they worked, lived and studied, or that they wed."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from thinkpersona.english import kinship, names, titles, verbs, words
from thinkpersona.english.sentences import Span

Kind = Literal["job", "home", "school", "marriage"]

_SOME = r"(?:(?:an?|the|my|our|his|her|their|this|that|another) )"
_SORT = r"(?:(?!(?:an?|the|to|in|at|of|for|with|and|that|as|not)\b)[\w'’.-]+ )"
_TRADE = (
    r"(?:[\w-]{2,}(?:er|or|ist|ian|man|woman|ess|ant|ent|smith|wright|maid)|nurse|clerk|cook|chef"
    r"|maid|chief|head|secretary|pilot|judge|captain|apprentice|trainee|intern|aide|midwife|priest"
    r"|mechanic|architect|analyst|attorney|guard|hand|sergeant|deputy|coach|nanny|mason"
    r"|vet|mate|\w+hand)\b"
)
_NO_TRADE = re.compile(
    r"(?:other|er|(?:memb|believ|strang|teenag|youngst|winn|los|lov|read|drink|smok|talk|listen"
    r"|quak|foreign|newcom|widow|lon|dream|fight|surviv|visit|juni|seni|bachel|min|do|beginn|own"
    r"|us|follow|passeng|prison|custom|neighbou?|terr|bett|old|young|matt|numb|wond|disast)"
    r"(?:er|or)|(?:wo|fresh|gentle|hu)?man|student|parent|patient|infant|immigrant|mess|success|\S*witness"
    r"|(?:optim|pessim|bapt|method|commun|social|tour|perfection|athe)ist|christian|resident)"
)
_JOB = rf"{_SOME}?{_SORT}{{0,3}}?(?:job|position|post|appointment|assignment|employment|work)"
_FORCES = (
    rf"(?={_SOME}?(?:[A-Z][\w.]* ){{0,3}}"
    r"(?i:army|navy|marines?|air force|coast guard|militia|merchant marine|police)\b)"
)
_FIRM = (
    rf"(?={_SOME}{_SORT}{{0,3}}?(?:\w*shop|store|business|company|firm|practice|farm|restaurant"
    r"|caf[eé]|bakery|garage|hotel|inn|pub|bar|mill|factory|studio|agency|\w*paper|salon)\b"
    r"(?! (?:course|of [a-z]|at \d|next|every)))"
)
_SCHOOL = (
    rf"(?={_SOME}?{_SORT}{{0,5}}?"
    r"(?i:school|college|university|academy|seminary|institute|polytechnic|conservatory)\b)"
)
_DWELLING = (
    rf"(?={_SOME}{_SORT}{{0,3}}?(?:house|home|cottage|flat|apartment|bungalow|room|cabin)\b)"
)
_PLACE = r"(?=(?:the )?[A-Z])"
_THERE = r"(?:(?:back|up|down|out|over|here|there|away|on|off|then|first|mostly) )*"
_SPELL = r"(?:(?:for )?(?:\w+ ){1,3}?(?:years?|months?|time|while|life) )?"
_WORK = r"(?:work(?:ed|ing)|(?:went|came|go|come|started|began) (?:back )?(?:to )?work|work)"
_TAKEN_ON = (
    r"(?:hired(?: on)?|employed|selected|appointed|promoted|elected|assigned|transferred"
    r"|apprenticed|taken on)"
)

# Each ends where the phrase that names the period begins. The number is how far to trust it.
_WAYS: list[tuple[Kind, float, str]] = [
    ("job", 0.6, rf"{_WORK} {_THERE}{_SPELL}as "),
    ("job", 0.55, rf"{_WORK} {_THERE}{_SPELL}(?:for|at|in) (?=an? |(?:the )?[A-Z])"),
    ("job", 0.4, rf"{_WORK} {_THERE}{_SPELL}(?:for|at|in|on) (?=(?:the|an?|my) [a-z])"),
    ("job", 0.6, rf"(?:got|took|found|had|accepted|offered|landed) (?:me )?{_JOB} "
                 r"(?:(?:as|at|in|with|for|on) |(?=\w+ing\b))"),
    ("job", 0.6, rf"{_TAKEN_ON} (?:as|to be) "),
    ("job", 0.35, rf"{_TAKEN_ON} (?:to|at|by|in) (?={_SOME}|[A-Z])"),
    ("job", 0.43, r"(?:started|began) (?:out |off )?(?:at|with) (?=the |[A-Z])"),
    ("job", 0.5, r"(?:started|began|served|came in|ended up) (?:out |off )?as (?=\w)"),
    ("job", 0.55, r"(?:became|appointed|elected|(?<=was )made|(?<=were )made) (?P<trade>)"
                  rf"(?={_SOME}?{_SORT}{{0,3}}?{_TRADE})"),
    ("job", 0.55, r"(?:was|am|been) (?:\w+ly |then |also |there as )?(?P<trade>)"
                  rf"(?=(?:an?|the) {_SORT}{{0,3}}?{_TRADE}|{_TRADE} (?:of|at) (?:the|an?|[A-Z]))"),
    ("job", 0.45, r"(?:was|been) (?:put )?in charge of |headed (?:up )?(?=the )"),
    ("job", 0.55, r"(?:joined|enlisted in|served (?:in|with)|drafted into|was in|went into) "
                  rf"{_FORCES}"),
    ("job", 0.55, r"(?:ran|opened(?: up)?|owned|own|kept|managed|started|founded) "
                  rf"(?:(?:an?|half|part) (?:\w+ )?(?:interest|share) (?:in|of) )?{_FIRM}"),
    ("job", 0.55, r"engaged in (?=\w+ing\b)|(?:made|earned) (?:a|my|our) living (?:by |as |at )?"),
    ("job", 0.45, r"(?=taught (?!me|him|her|them|us|myself|to|that|how)\w|farmed\b|enlisted\b)"),
    ("home", 0.7, rf"(?:born(?:ed)?|raised|reared|grew up|brought up) {_THERE}"
                  r"(?:(?:in|on) [^,]{0,16}\d,? )?(?:in|on|at|near) (?=\D)"),
    ("home", 0.55, rf"(?:lived?|living|settled(?! up)) {_THERE}{_SPELL}"
                   rf"(?:in|at|on|near) (?={_SOME}|[A-Z])"),
    ("home", 0.55, rf"(?:moved|emigrated|immigrated|migrated|relocated) {_THERE}"
                   rf"(?:to|into) (?={_SOME}|[A-Z])"),
    ("home", 0.45, rf"(?:bought|rented|built) {_DWELLING}"),
    ("home", 0.2, rf"(?:came|come|went|returned|stayed|arrived) {_THERE}"
                  rf"(?:by \w+ )?(?:to|in) {_PLACE}"),
    ("school", 0.65, rf"graduated(?:,? \w+,)? (?:from |at ){_PLACE}"),
    ("school", 0.55, rf"(?:went {_THERE}to|sent to|attended|entered|graduated(?: from)?|finished"
                     rf"|enrolled (?:at|in)|stud(?:y|ied) at|trained at|educated at) {_SCHOOL}"),
    ("school", 0.55, rf"(?:stud(?:y|ied)(?: \w+){{0,2}} at"
                     rf"|degree(?: in \w+(?: \w+)?)? (?:from|at)) {_PLACE}"),
    ("marriage", 0.6, r"(?=(?:re)?married\b(?! (?:man|woman|men|women|couple|people|life)))"),
]  # fmt: skip
_SELF = r"\b(?:I|[Ww]e)(?:['’](?:d|ve))?"
_HELPERS = (
    r"(?:(?:had|have|was|were|been|got|then|also|first|later|just|soon|once|all|both|only|still|did"
    r"|pretty much|\w+ly|had to|used to) )*"
)
_PATTERNS = [
    (kind, chance, re.compile(rf"(?:(?P<self>{_SELF})|\band|,) {_HELPERS}(?:{way})"))
    for kind, chance, way in _WAYS
]
_PUT_TO = re.compile(
    r"\b(?:put me to (?:work\b[\w ]{0,12}? (?:in|at|on|as) |(?=\w+ing\b))"
    r"|(?:got|found|gave) me a job (?:as|at|in|with|on) |hired me (?:as|to be) "
    r"|[Mm]y (?:\w+ ){1,2}(?:job|position|assignment|post) was (?:as|at|in|with) )"
)
_ACTOR = rf"(?:{_SELF}|\band|\b(?:started|began|job|to)) {_HELPERS}"
_NEAR = r"(?: [\w'’-]+){0,3}"
_LEADS: dict[Kind, str] = {
    "job": r"as|was(?: \w+ing)?|am|been|became|being|join(?:ed)?|headed(?: up)?|ran|left"
    r"|opened(?: up)?|took up|(?:was|been|went|came) (?:\w+ )?(?:at|in|to|into)"
    r"|(?:work|start|beg[au]n|serv|stay|job|position|assign|employ|hire|involv|career|transfer)"
    rf"\w*{_NEAR} (?:at|in|with|to|into|for|on|of)",
    "home": r"(?:born|rais|rear|grew|liv|mov|settl|stay|came|come|went|return|board|home|house)"
    rf"\w*{_NEAR} (?:in|at|on|to|into|near|with)|bought|rented|built|left",
    "school": r"attended|entered|finished|left|started|got|took|earned|graduated"
    r"|(?:went|go|sent|graduat|stud|train|enrol|degree|start|was|were|been|came|out|accept)"
    rf"\w*{_NEAR} (?:to|at|in|from|of|into)|degree in \w+ from|in \w+ from",
    "marriage": r"I|[Ww]e|got|was|were|been|had|our|my",
}
_COMMENT = re.compile(r" (?:think|guess|believe|know|mean|remember|recall|suppose|heard|saw)\b")
_ANOTHER = re.compile(rf"\b(?:[Ss]?[Hh]e|[Tt]hey|who|that|which|you|it|{kinship.PATTERN})\b")
_SHORT = titles.either(titles.SHORT)
_WORD = re.compile(rf"(,? ?)((?:St|Mt|{_SHORT}|[A-Z])\.(?:[A-Z]\.)*|[\w&][\w'’-]*)")
_GOES_ON = frozenset("of at in for with".split())
_SPELLS = words.content(
    "time while year month day week way lot serve spend last next childhood life living "
    + " ".join(words.NUMBER_WORDS)
)
_MAX_WORDS = 9


class Telling(NamedTuple):
    kind: Kind
    span: Span  # of the words that name the period
    chance: float


def tellings(text: str) -> Iterator[Telling]:
    """Those whose subject is the speaker."""
    for kind, chance, pattern in _PATTERNS:
        for match in pattern.finditer(text):
            span = phrase(text, match.end())
            trade = match.groupdict().get("trade") is None or _is_trade(span.of(text))
            if (
                trade
                and names_something(span.of(text))
                and (match["self"] or _is_mine(text, match))
            ):
                yield Telling(kind, span, chance)
    for match in _PUT_TO.finditer(text):
        if names_something((span := phrase(text, match.end())).of(text)):
            yield Telling("job", span, 0.55)


def leads(kind: Kind, before: str, named: str) -> bool:
    """Whether the words before a phrase, or its own verb, can bring in a period of that kind."""
    acts = verbs.is_verb_form(named.partition(" ")[0]) and re.search(rf"{_ACTOR}$", before)
    if kind == "home" and not re.match(rf"{_SOME}|[A-Z]|\w+ [A-Z]|town\b", named):
        return False  # "We lived on bread."
    return bool(acts or re.search(rf"\b(?:{_LEADS[kind]}) {_SOME}?$", before))


def _is_mine(text: str, match: re.Match[str]) -> bool:
    """Whether "and worked" goes on from "I"."""
    selves = list(re.finditer(_SELF + r"\b", text[: match.start()]))
    if not selves or _COMMENT.match(text, selves[-1].end()):
        return False
    put_in = text.endswith(("as ", "which "), 0, selves[-1].start())
    return not put_in and not _ANOTHER.search(text, selves[-1].end(), match.start())


def phrase(text: str, start: int) -> Span:
    """A noun with what describes it, and with the name of the place that it belongs to."""
    end = at = start
    last, named = "", False
    for _ in range(_MAX_WORDS):
        if not (match := _WORD.match(text, at)):
            break
        word, after = match[2], text[match.end() :]
        capital = word[0].isupper() and word != "I"
        article = re.fullmatch(_SOME, f"{word} ") and (end == start or last in _GOES_ON)
        leads = word in _GOES_ON and re.match(
            r" (?:the )?[A-Z]\w" if word != "of" else r" \w", after
        )
        joins = word == "and" and named and re.match(r" [A-Z]\w", after)
        small = word.lower() in words.FUNCTION_WORDS and not capital
        acts = end > start and last not in _GOES_ON and word.endswith("ed") and verbs.is_past(word)
        dated = word.lower() in names.CALENDAR | {"last", "next"} or re.fullmatch(r"\d{4}", word)
        wed = last.endswith("married") and not (
            capital or word == "to" or re.match(_SOME, f"{word} ")
        )
        if wed or ("," in match[1] and not (named and capital)) or acts or dated:
            break
        if small and not (article or leads or joins):
            break
        at, last, named = match.end(), word, capital
        end = end if small else at
    return Span(start, end)


def names_something(phrase: str) -> bool:
    """Whether it says more than how long."""
    return any(word not in _SPELLS and not word.isdigit() for word in words.content(phrase))


def _is_trade(phrase: str) -> bool:
    noun = re.split(rf" (?:{'|'.join(_GOES_ON)}) ", phrase)[0].rpartition(" ")[2].lower()
    plain = re.fullmatch(_TRADE, noun) and not _NO_TRADE.fullmatch(noun)
    return bool(plain) and not kinship.family(noun) and verbs.may_be_noun(noun)
