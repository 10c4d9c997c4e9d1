"""The words for what someone is to the narrator."""

import re
from collections.abc import Sequence
from functools import lru_cache

from thinkpersona.english import titles, words

_FAMILY = {
    "father": "dad daddy papa pa",
    "mother": "mom mum mama mamma ma mam mommy mummy momma",
    "grandfather": "grandpa granddad grandad granddaddy",
    "grandmother": "grandma granny nana",
    "husband": "",
    "wife": "",
    "son": "",
    "daughter": "",
    "brother": "",
    "sister": "",
    "uncle": "",
    "aunt": "auntie",
    "cousin": "",
    "nephew": "",
    "niece": "",
    "grandson": "",
    "granddaughter": "",
}
_NEAREST = ("father", "mother", "son", "daughter", "brother", "sister")
_FAMILY |= {form.format(kin): "" for kin in _NEAREST for form in ("{}-in-law", "step{}")}
_FAMILY |= {f"great-{kin}": "" for kin in _FAMILY if kin.startswith(("grand", "uncle", "aunt"))}
_OTHERS = {
    "boss": "supervisor employer foreman manager chief",
    "friend": "pal buddy",
    "teacher": "tutor schoolmaster",
    "neighbor": "neighbour",
    "colleague": "coworker",
    **dict.fromkeys(
        """mentor partner predecessor successor secretary deputy assistant roommate classmate
        girlfriend boyfriend sweetheart landlord landlady professor""".split(),
        "",
    ),
}
_ROLES = {
    word: name for name, more in (_FAMILY | _OTHERS).items() for word in (name, *more.split())
}
WORDS = tuple(_ROLES)
PATTERN = f"(?:{'|'.join(sorted(WORDS, key=len, reverse=True))})"

_ANY = re.compile(rf"\b({PATTERN.replace('-', '[- ]')})s?\b")
_SEXES = {
    "she": re.compile(
        r"mother|wife|daughter|sister|aunt|niece|woman|girl|lady"
        rf"|^{titles.written(titles.HERS).lower()}$"
    ),
    "he": re.compile(
        r"father|husband|^(?:step|grand|great-grand)?son|brother|uncle|nephew|man$|boy"
        rf"|^(?:{titles.written(titles.HIS).lower()}|fellow|guy|chap|lad)$"
    ),
}
_EITHER = {"spouse": {"he": "husband", "she": "wife"}, "child": {"he": "son", "she": "daughter"}}
# Those that tell two people of one role apart.
_SORTS = {"elder": "older", "big": "older", "little": "younger", "baby": "younger"} | {
    word: word
    for word in "first second third older younger oldest eldest youngest twin former best".split()
}


def role(word: str) -> str:
    """ "Dad" gives "father"; a word that names no role gives ""."""
    return _ROLES.get(words.fold(word), "")


def roles(text: str) -> set[str]:
    said = re.sub(r"s(?=[- ]in[- ]law)", "", words.fold(text))
    return {_ROLES[word.replace(" ", "-")] for word in _ANY.findall(said)}


def family(text: str) -> set[str]:
    return roles(text) & _FAMILY.keys()


def exclusive(one: str, other: str) -> bool:
    """Whether nobody can have both roles, as with a father and a son."""
    return one != other and one in _FAMILY and other in _FAMILY


def sex(word: str) -> str:
    """ "he", "she" or "", for a role, a title, or a word such as "girl"."""
    known = base(word) if base(word) in _FAMILY else words.fold(word)
    ordinary = word.islower() or known in _ROLES or len(known.rstrip(".")) <= 4
    return next((sex for sex, said in _SEXES.items() if ordinary and said.search(known)), "")


def of_sex(described: str, pronoun: str) -> str:
    """A "spouse" who is "she" is a wife."""
    return _EITHER.get(described, {}).get(pronoun, described)


def is_kin(described: str) -> bool:
    return base(described) in _FAMILY or base(described) in _EITHER


def described(adjectives: Sequence[str], noun: str) -> str:
    """ "My dear elder brother" has the role "older brother"."""
    said = words.fold(noun).replace("children", "child")
    sorts = [_SORTS[word] for word in adjectives if word in _SORTS]
    return " ".join([*sorts[:1], role(said) if role(said) in _FAMILY else said])


def address(name: str) -> str:
    """The role in "Mother" or "Uncle Walt". "Father Brown" and "Sister Agnes" may be no kin."""
    first, _, rest = name.partition(" ")
    found = role(first)
    elder = found in ("uncle", "aunt", "cousin", "grandfather", "grandmother")
    return found if elder or (found in ("father", "mother") and not rest) else ""


def base(described: str) -> str:
    """ "Older brother" gives "brother", and "foreman" gives "boss"."""
    noun = described.rpartition(" ")[2]
    return role(noun) or noun


def is_single(described: str) -> bool:
    """Whether it means the same person all through a record."""
    return base(described) in ("father", "mother", "husband", "wife", "spouse")


@lru_cache(maxsize=20_000)  # Each mention is held against everyone in the record.
def alike(one: str, other: str) -> bool:
    """Whether the two may be words for one tie."""
    both = {base(one), base(other)}
    sorts = {each.rpartition(" ")[0] for each in (one, other)} - {""}
    vaguer = any({word, kin} == both for word, kins in _EITHER.items() for kin in kins.values())
    return (len(both) == 1 or vaguer) and len(sorts) < 2


def conflict(one: str, other: str) -> bool:
    """Whether one person can't be both."""
    return is_kin(one) and is_kin(other) and not alike(one, other)
