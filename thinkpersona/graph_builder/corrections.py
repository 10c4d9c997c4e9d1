"""A user's corrections to facts and people, and how every later build respects them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from thinkpersona.english import words
from thinkpersona.errors import InputError
from thinkpersona.graph.schema import KINDS, Correction, Entity, Fact
from thinkpersona.graph.spelling import Spelling
from thinkpersona.graph.store import Store, Vector
from thinkpersona.graph_builder import entities, linking

FIELDS = ("kind", "head", "relation", "tail", "when", "because")
_SAME = 0.7  # of a struck fact's words, which make a new fact at that place the same one
_MAX_FIELD = 300
_Given = ParamSpec("_Given")
_Result = TypeVar("_Result")


def _one_change(
    method: Callable[Concatenate["Editor", _Given], _Result],
) -> Callable[Concatenate["Editor", _Given], _Result]:
    """What it reads still stands when it writes."""

    @wraps(method)
    def whole(editor: "Editor", /, *args: _Given.args, **kwargs: _Given.kwargs) -> _Result:
        with editor.store.change():
            return method(editor, *args, **kwargs)

    return whole


@dataclass(frozen=True)
class Editor:
    store: Store
    embed: Callable[[str], Vector]

    @_one_change
    def edit(self, key: str, changes: Mapping[str, str]) -> Fact:
        fact = find(self.store, key)
        given: dict[str, Any] = {
            field: _clean(changes[field]) for field in FIELDS if field in changes
        }
        edited = replace(fact, **given)
        if edited.kind not in KINDS or not edited.head or not edited.relation:
            raise InputError(f"A fact needs a head, a relation and a kind of: {', '.join(KINDS)}.")
        if edited != fact:
            self._strike(fact, [edited])
        return edited

    @_one_change
    def remove(self, key: str) -> None:
        self._strike(find(self.store, key), [])

    @_one_change
    def rename(self, old: str, new: str) -> None:
        correction = Correction(action="rename", old=_name(old), new=_name(new))
        spelling, facts = Spelling([correction]), self.store.facts()
        texts = [text for s in self.store.sources() for text in (s.text, s.narrator)]
        known = Spelling(self.store.corrections())
        if all(spelling.meant(text) == text for text in map(known.meant, texts)):
            raise InputError(
                f"The record has no '{old}'. Give the name exactly as it stands there."
            )
        changed = [spelling.fact(fact) for fact in facts if spelling.fact(fact) != fact]
        self._save([*self.store.corrections(), correction], [f.id for f in changed], changed)

    @_one_change
    def merge(self, one: str, other: str) -> None:
        first, second = self._entity(one), self._entity(other)
        if first == second:
            raise InputError(f"{one} and {other} are one already. Choose two different people.")
        facts = (first.facts[0], second.facts[0])
        merged = Correction(action="merge", old=first.name, new=second.name, facts=facts)
        self._save([*self.store.corrections(), merged])

    @_one_change
    def split(self, name: str, new: str, facts: Sequence[str]) -> None:
        """Without `facts`, the new person gets those that say their name."""
        entity, new = self._entity(name), _name(new)
        chosen = tuple(facts or (f.id for f in self.store.facts(entity.facts) if new in f.sentence))
        if not chosen or not set(chosen) < set(entity.facts):
            raise InputError(
                f"Choose some, but not all, of the facts about {entity.name} for {new}: "
                f"{', '.join(entity.facts)}."
            )
        parted = Correction(action="split", old=entity.name, new=new, facts=chosen)
        self._save([*self.store.corrections(), parted])

    def _entity(self, name: str) -> Entity:
        found = entities.called(self.store.entities(), name)
        if len(found) != 1:
            raise InputError(
                f"'{name}' does not pick out one person. Give a name as `show` has it."
            )
        return found[0]

    def _strike(self, fact: Fact, added: list[Fact]) -> None:
        kept = self.store.corrections()
        earlier = next((c for c in kept if c.action == "strike" and fact.id in c.facts), None)
        strike = Correction(
            action="strike",
            old=earlier.old if earlier else fact.sentence,
            new=added[0].sentence if added else "",
            facts=(fact.id,),
            source=fact.source,
            span=fact.span,
        )
        self._save([*(c for c in kept if c != earlier), strike], [fact.id], added)

    def _save(
        self, corrections: list[Correction], removed: Sequence[str] = (), added: Sequence[Fact] = ()
    ) -> None:
        self.store.correct(corrections, removed, [(f, self.embed(f.sentence)) for f in added])
        linking.link(self.store)


def find(store: Store, key: str) -> Fact:
    for fact in store.facts([key]):
        return fact
    raise InputError(f"There is no fact '{key}'. Give an id that `thinkpersona show` prints.")


def respected(facts: Iterable[Fact], corrections: Sequence[Correction]) -> list[Fact]:
    """Newly extracted facts, respelled, and without those that were struck."""
    strikes = [c for c in corrections if c.action == "strike"]
    return [
        fact
        for fact in map(Spelling(corrections).fact, facts)
        if not any(
            fact.id in strike.facts
            or (
                (strike.source == fact.source and strike.span.overlaps(fact.span))
                and words.coverage(strike.old, fact.sentence) >= _SAME
            )
            for strike in strikes
        )
    ]


def _clean(text: str) -> str:
    if len(text) > _MAX_FIELD:
        raise InputError(f"A correction is at most {_MAX_FIELD} characters. Shorten it.")
    return words.one_line(text.replace("\0", "").encode(errors="replace").decode())


def _name(text: str) -> str:
    if not words.tokens(text):
        raise InputError("The name is empty. Give a name such as 'Rosa Vale'.")
    return _clean(text)
