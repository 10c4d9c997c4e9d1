"""A writer's sentence about the narrator, as the narrator would say it."""

import re
from functools import lru_cache

from thinkpersona.english import quotations, titles, verbs, words

Sex = str  # "he", "she", or "" if it isn't known
PRONOUNS = {"he": "he|him|his|himself", "she": "she|her|hers|herself"}

_TITLE = f"{titles.written(titles.ADDRESS)} "
_NOT_THEM = r"(?<!named )(?<!called )(?<!name is )(?<!name was )(?<!little )(?<!young )"
_ME = "\0"  # stands for the name while pronouns are sorted out
_TOKEN = re.compile(r"\"[^\"]*\"|\0(?:['’]s\b)?|[^\W\d_]+(?:['’][a-z]+)?|\S")
_ADVERB = r"(?:(?:\w+ly|now|still|always|never|often|also|just|seldom|sometimes|even|then) )*"
_AFTER_I = re.compile(rf"\x01 ({_ADVERB})([a-z]+(?:['’]t)?)")
_NEXT_VERB = re.compile(
    r"(?:(?<![^s]s) and| and(?= \w+ (?:the|an?|my|it|them)\b)"
    rf"|,(?: and)?| but| or) {_ADVERB}([a-z]+s|doesn['’]t)\b(?= )"
)
_YOUNG = re.compile(
    rf" was (?:only |just |but |about |still |very )*"
    r"(?:\d|a (?:small |little |young )?(?:boy|girl|child|baby)"
    rf"|young|small|little|born|(?:{'|'.join(words.NUMBER_WORDS)})\b)"
)
_LEADS_IN = re.compile(
    r"^\x01 (?:says?|said|states?|stated|explains?|explained|declares?|claims?|admits?|recalls?"
    r"|tells me|told me),? (?:that |(?=\x01|my\b|it\b|the\b|there\b))"
)
_PUT_IN = re.compile(
    rf", (?:as |so )?(?:\x01 {quotations.SAYING}|{quotations.SAYING} \x01)(?:,|(?=[.;]))"
)
_BEFORE_AN_OBJECT = frozenset(
    "to for with at of from by on about like without upon beside behind against than near".split()
)
_OPENS_A_CLAUSE = frozenset("and but when so that because until while if as then where".split())
_AFTER_AN_OBJECT = words.FUNCTION_WORDS - {"own", "other", "only", "very", "more", "most", "well"}


@lru_cache(maxsize=16)
def naming(narrator: str, sex: Sex) -> re.Pattern[str]:
    """The ways to name the narrator. With the other sex's title, it is their wife or husband."""
    parts = [re.escape(part) for part in re.sub(rf"^{_TITLE}", "", narrator).split()]
    if not parts or not narrator[0].isupper():
        return re.compile(r"(?!)")
    others = {"he": titles.HERS, "she": titles.HIS}.get(sex, frozenset())
    titled = f"{titles.written(titles.ADDRESS - others)} "
    forms = [rf"{parts[0]}(?: [A-Z]\w*\.?)? {parts[-1]}", re.escape(narrator), parts[-1]]
    forms += [parts[0]] if len(parts[0]) > 2 and "." not in parts[0] else []
    before = rf"{titles.not_after(titles.HIS | titles.HERS)}(?<![\w'’-])"
    return re.compile(
        rf"{_NOT_THEM}{before}(?:{titled})?(?:{'|'.join(forms)})\b(?! [A-Z][a-z]|,? Jr)"
    )


def named(text: str, narrator: str, sex: Sex) -> list[re.Match[str]]:
    """After another given name, the surname is a relative's."""
    return [
        match
        for match in naming(narrator, sex).finditer(text)
        if not (word := re.search(r"\b([A-Z][a-z]+) $", text[: match.start()]))
        or (
            not word.start()
            and (word[1].lower() in words.FUNCTION_WORDS or verbs.is_common(word[1]))
        )
    ]


def first_person(text: str, narrator: str, sex: Sex, rival: int | None = None) -> str:
    """`rival` is where somebody of the same sex becomes the subject. A later "he" is that one."""
    quoted = [range(*match.span()) for match in re.finditer(r'"[^"]*"', text)]
    for match in reversed(named(text, narrator, sex)):
        if not any(match.start() in each for each in quoted):
            text = (
                text[: match.start()] + _ME + " " * (len(match.group()) - 1) + text[match.end() :]
            )
    text = re.sub(r"\0( +)(['’]s\b)", "\0\\2\\1", text)
    tokens = list(_TOKEN.finditer(text))
    pieces, at = [], 0
    for n, token in enumerate(tokens):
        before = tokens[n - 1].group().lower() if n else ""
        after = tokens[n + 1].group() if n + 1 < len(tokens) else ""
        word = token.group().replace("’", "'")
        if word[0] == _ME:
            new = "my" if len(word) > 1 else "\x01" if _is_subject(before, after) else "me"
        elif sex and re.fullmatch(rf"(?:{PRONOUNS[sex]})(?:'(?:s|d|ll))?", word, re.IGNORECASE):
            new = _pronoun(word.lower(), after)
            theirs = rival is not None and token.start() >= rival and new != "me"
            if theirs and not (before in _OPENS_A_CLAUSE and _YOUNG.match(text, token.end())):
                continue
        else:
            continue
        pieces += [text[at : token.start()], new]
        at = token.end()
    told = words.one_line("".join(pieces) + text[at:])
    told = re.sub(r" (?=[,.;:!?](?: |$))", "", _PUT_IN.sub("", _LEADS_IN.sub("", told)))
    told = _agreed(told).replace("\x01", "I")
    return told[:1].upper() + told[1:]


def _is_subject(before: str, after: str) -> bool:
    if before in _BEFORE_AN_OBJECT:
        return False
    return (
        not before.isalpha()
        or before in _OPENS_A_CLAUSE
        or verbs.is_past(after)
        or (
            verbs.with_i(after) != after
            or bool(re.fullmatch(quotations.SAYING, before) and not after.isalpha())
        )
    )


def _pronoun(word: str, after: str) -> str:
    base, _, short = word.partition("'")
    if base in ("he", "she"):
        has = after in ("been", "got", "had", "never")
        return "\x01" + {"": "", "s": "'ve" if has else "'m"}.get(short, f"'{short}")
    if base.endswith("self"):
        return "myself"
    owned = after[:1].isalnum() or after[:1] in ('"', "$")
    if base == "her":
        return "my" if owned and after not in _AFTER_AN_OBJECT else "me"
    return {"him": "me", "hers": "mine"}.get(base, "my" if owned else "mine")


def _agreed(text: str) -> str:
    """ "I lives alone and does" gives "I live alone and do"."""
    clauses = re.split("(?=\x01)", text)
    for n, clause in enumerate(clauses):
        match = _AFTER_I.match(clause)
        joined = (
            n
            and clauses[n - 1].endswith(" and ")
            and not re.search(r"[a-z]+ \w+.* and $", clauses[n - 1])
        )
        if match and not joined and (verb := verbs.with_i(match[2])) != match[2]:
            rest = _NEXT_VERB.sub(
                lambda m: m.group().removesuffix(m[1]) + verbs.with_i(m[1]), clause[match.end() :]
            )
            clauses[n] = f"\x01 {match[1]}{verb}{rest}"
    return "".join(clauses)
