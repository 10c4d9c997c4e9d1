"""The people met so far: which of them a name or a tie means, and what a user said of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from thinkpersona.english import kinship, names
from thinkpersona.graph.life import Person
from thinkpersona.graph.schema import Citation, Correction, Fact, touches
from thinkpersona.graph.spelling import Spelling

_FRESH = 12  # sentences, within which "my friend" is the friend last spoken of
_KNOWN = 40  # sentences


@dataclass(eq=False)
class Human:
    called: list[str] = field(default_factory=list)
    role: str = ""
    owner: "Human | None" = None  # whose `role` they are, if not the narrator's
    sex: str = ""
    tie: Citation | None = None
    mentions: list[Citation] = field(default_factory=list)
    named_in: Citation | None = None  # the last sentence with more than a pronoun for them
    seen: int = 0

    @property
    def name(self) -> str:
        return max(self.called, key=lambda name: (len(names.parts(name)), len(name)), default="")

    def described(self, depth: int = 2) -> str:
        """Their tie to the narrator, through whoever lies between."""
        role = kinship.of_sex(self.role, self.sex)
        if self.owner is None:
            return role
        through = self.owner.described(depth - 1) if depth > 1 else ""
        return f"{through}'s {role}" if through else ""

    def is_only(self, given: str) -> bool:
        """Whether nothing but that name is known of them."""
        return not self.role and {names.parts(name) for name in self.called} == {(given,)}

    def fits(self, name: str, role: str, owner: "Human | None", sex: str) -> bool:
        if sex and self.sex and sex != self.sex:
            return False
        if role and self.role and owner is self.owner and kinship.conflict(role, self.role):
            return False
        return not name or all(names.agree(name, other) for other in self.called)


class KnownPeople:
    def __init__(self) -> None:
        self.humans: list[Human] = []
        self._by_word: dict[str, list[Human]] = {}

    def find(
        self, name: str, role: str, owner: Human | None, sex: str, now: int, *, new: bool = False
    ) -> Human:
        """Of namesakes, the one with that tie, or else the one last spoken of."""
        parts = names.parts(name)
        namesakes = [
            each
            for word in parts[:1] + parts[-1:]
            for each in self._by_word.get(word, ())
            if each.fits(name, role, owner, sex) and (not new or len(parts) > 1)
        ]
        if names.is_titled(name):  # "Dr. Vale" stays who he was, when Mrs. Vale has come in.
            namesakes = [each for each in namesakes if name in each.called] or namesakes
        elif " " in name:
            # "Ann Reed" need not be the Ann of an hour before.
            namesakes = [h for h in namesakes if now - h.seen <= _KNOWN or not h.is_only(parts[0])]
        tied = [
            each
            for each in (self.humans if role else ())
            if each.owner is owner and kinship.alike(role, each.role)
            if each.fits(name, role, owner, sex)
        ]
        fresh = [each for each in tied if now - each.seen <= _FRESH]
        if not name:
            lasting = kinship.is_single(role) or (kinship.family(role) and len(tied) == 1)
            among = fresh or (tied if lasting else [each for each in tied if not each.called])
        else:
            # "My friend Ann" is not the nameless friend of an hour before.
            nameless = [h for h in (tied if kinship.is_single(role) else fresh) if not h.called]
            among = [each for each in namesakes if each in tied] or nameless or namesakes
            # "John Bunyan" is not "my brother John".
            among = [
                each
                for each in among
                if each in tied
                or not (kinship.is_kin(each.role) and len(parts) > len(names.parts(each.name)))
            ]
            if kinship.is_kin(role) and len(parts) == 1:
                among = [
                    h for h in among if h in tied or (not h.role and len(names.parts(h.name)) < 2)
                ]
        return max(among, key=lambda each: each.seen, default=None) or Human()

    def learn(
        self,
        human: Human,
        cited: Citation,
        name: str = "",
        role: str = "",
        owner: Human | None = None,
    ) -> None:
        if not human.called and not human.role and (name or role):
            self.humans.append(human)
        first_named = name and not human.called
        if name and name not in human.called:
            human.called.append(name)
            for word in names.parts(name):
                self._by_word.setdefault(word, []).append(human)
        closer = owner is None and (
            human.owner or (kinship.is_kin(role) and not kinship.is_kin(human.role))
        )
        if (
            role
            and owner is not human
            and (not human.role or closer or human.role in ("spouse", "child"))
        ):
            human.role, human.owner, human.tie = role, owner, cited
        elif role and first_named and owner is human.owner:
            human.tie = cited

    def correct(
        self, corrections: Sequence[Correction], facts: Mapping[str, Fact]
    ) -> dict[tuple[Human, Citation], Human]:
        """Returns who each sentence now means, where it has changed hands."""
        moved: dict[tuple[Human, Citation], Human] = {}
        for n, change in enumerate(corrections):
            old, new = map(Spelling(corrections[n:]).meant, (change.old, change.new))
            told = [facts[key] for key in change.facts if key in facts]
            one = self._meant(old, told[:1] if change.action == "merge" else told, None)
            if change.action == "merge" and one and (other := self._meant(new, told[-1:], one)):
                other.called = list(dict.fromkeys([*other.called, *one.called]))
                if not other.role:
                    other.role, other.owner, other.tie = one.role, one.owner, one.tie
                taken = one.mentions
                self.humans.remove(one)
            elif change.action == "split" and one:
                self.humans.append(other := Human([new]))
                one.called = [name for name in one.called if name != new] or one.called
                taken = [cited for cited in one.mentions if _states(cited, told)]
                if one.tie in taken:
                    other.role, other.owner, other.tie = one.role, one.owner, one.tie
                    one.role, one.owner, one.tie = "", None, None
            else:
                continue
            moved |= {(one, cited): other for cited in taken}
            other.mentions = sorted({*other.mentions, *taken}, key=lambda c: (c.source, c.start))
            one.mentions = [cited for cited in one.mentions if cited not in taken]
        return moved

    def people(self) -> Iterator[tuple[Human, Person]]:
        known = (h for h in self.humans if h.mentions and (h.called or h.described()))
        for number, human in enumerate(known, 1):
            role = human.described()
            yield (
                human,
                Person(
                    id=str(number),
                    name=human.name,
                    role=role,
                    aliases=tuple(name for name in human.called if name != human.name),
                    tie=human.tie if role else None,
                    mentions=tuple(human.mentions),
                ),
            )

    def _meant(self, name: str, told: Sequence[Fact], besides: Human | None) -> Human | None:
        bare = names.parts(name)
        among = [h for h in self.humans if h is not besides and bare in map(names.parts, h.called)]
        return max(among, key=lambda h: any(_states(c, told) for c in h.mentions), default=None)


def _states(cited: Citation, facts: Sequence[Fact]) -> bool:
    return any(fact.source == cited.source and touches(cited, fact.span) for fact in facts)
