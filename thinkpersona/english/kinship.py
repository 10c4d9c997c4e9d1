"""The words for what someone is to the narrator."""

from thinkpersona.english import words

_FAMILY = {
    "father": "dad daddy papa pa",
    "mother": "mom mum mama mamma ma mam",
    "grandfather": "grandpa granddad grandad",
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
_WOMEN = set("mother grandmother wife daughter sister aunt niece granddaughter".split())
_OTHERS = {
    "boss": "supervisor employer foreman manager chief",
    "friend": "pal buddy",
    "teacher": "tutor schoolmaster",
    "neighbor": "neighbour",
    "colleague": "coworker",
}
_ROLES = {
    word: name for name, more in (_FAMILY | _OTHERS).items() for word in (name, *more.split())
}
WORDS = tuple(_ROLES)


def role(word: str) -> str:
    """ "Dad" gives "father"; a word that names no role gives ""."""
    return _ROLES.get(words.fold(word), "")


def roles(text: str) -> set[str]:
    found = (_ROLES.get(t) or _ROLES.get(t.removesuffix("s")) for t in words.tokens(text))
    return {name for name in found if name}


def family(text: str) -> set[str]:
    return roles(text) & _FAMILY.keys()


def exclusive(one: str, other: str) -> bool:
    """Whether nobody can have both roles, as with a father and a son."""
    return one != other and one in _FAMILY and other in _FAMILY


def same_sex(one: str, other: str) -> bool:
    return (one in _WOMEN) == (other in _WOMEN) or "cousin" in (one, other)
