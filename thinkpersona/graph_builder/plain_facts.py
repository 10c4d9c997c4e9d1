"""Facts so plainly worded that rules find them. A small model often passes over these."""

import re
from collections.abc import Iterator

from thinkpersona.english import kinship, titles
from thinkpersona.graph.schema import Claim

_SHORT = titles.either(titles.SHORT & titles.USUAL)
_NAME = rf"(?:(?:{_SHORT}|[A-Z])\. |[A-Z][a-z]+ ){{0,3}}[A-Z][a-z]+(?![\w'’])"
_ROLE = rf"(?:[Mm]y|[Oo]ur) (?P<role>(?:[a-z]+ )??(?:{'|'.join(kinship.WORDS)})(?:-in-law)?)\b"
_RELATIONSHIPS = [
    re.compile(rf"\b{_ROLE}(?:,| was| is|['’]s name (?:was|is)| was named)? (?P<name>{_NAME})"),
    re.compile(rf"\b(?P<name>{_NAME})(?:,| was| is|, who was) {_ROLE}(?=[,.;]| (?:and|at|for) )"),
]
_DATE = r"(?:[A-Z][a-z]+,? (?:of |\d\d?\w*,? )?|the [a-z]+ of )?(?:1[5-9]|20)\d\d"
_DATED = re.compile(
    rf"(?:(?:And|But|So|Then|Well),? )*(?:(?P<early>[IiOo]n {_DATE}),? )?"
    r"(?P<head>I|[Ww]e|[A-Z][a-z]+|(?:[Mm]y|[Oo]ur) [a-z]+(?: [A-Z][a-z]+)?) "
    r"(?P<relation>(?:was |were |got )?(?:[a-z]+ed|born|went|came|left|began|became|bought|sold|met"
    r"|took|got|built|lost|won)) (?P<tail>[^,;:—\"“”?]*?)"
    rf"(?(early)|(?P<late>\b(?:in|on|until) {_DATE}))(?=,\s|;|\.\W*$| and (?:I|we)\b)"
)
_DENIAL = re.compile(
    r"I ((?:did|do|was|am|have) not) (?!know|remember|recall|want to add)((?:[\w'’-]+ ?){1,8})\. "
    r"(?:No|Nope|Never)\b"
)
_NOBODY = {"He", "She", "It", "They", "That", "This", "There", "You", "Who", "What"}
_MAX_TAIL = 16


def claims(sentence: str) -> Iterator[Claim]:
    """The sentence is the narrator's, in the first person. What it quotes is somebody else's."""
    said = re.split(r"(?<=\w[,:] )[\"“]|\b(?:said|says|asked),", sentence.lstrip('"“'))[0]
    for match in (match for pattern in _RELATIONSHIPS for match in pattern.finditer(said)):
        if match["name"] not in _NOBODY:
            yield Claim(
                kind="relationship", head=match["name"], relation="is my", tail=match["role"]
            )
    dated = _DATED.match(said)
    if dated and dated["head"] not in _NOBODY and len(dated["tail"].split()) <= _MAX_TAIL:
        head = re.sub(r"^(?:We|My|Our)\b", lambda word: word.group().lower(), dated["head"])
        when = dated["early"] or dated["late"]
        tail = dated["tail"].strip()
        yield Claim(
            kind="event",
            head=head,
            relation=dated["relation"],
            tail=tail,
            when=when[0].lower() + when[1:],
        )


def denials(premise: str) -> Iterator[Claim]:
    """A bare "No.", once it is spelled out as "I did not marry. No."."""
    if match := _DENIAL.match(premise):
        yield Claim(kind="attribute", head="I", relation=match[1], tail=match[2])
