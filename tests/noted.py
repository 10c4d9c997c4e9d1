"""A life that a test lays down itself, in place of the one that a build derives."""

from dataclasses import replace

from thinkpersona.graph import life_rows
from thinkpersona.graph.life import Life, Period, Person, Story, When
from thinkpersona.graph.schema import Span


class Noted:
    """Each `cue` is a few words of a sentence."""

    def __init__(self, persona):
        self._store = persona.runtime.store
        self._said = list(life_rows.plain(self._store.passages()).statements)
        self._opening, self._people, self._periods = {}, [], []

    def sentence(self, cue, **changes):
        at = self._at(cue)
        self._said[at] = replace(self._said[at], **changes)

    def story(self, cue, title, topic, year=None, worth=0.8):
        """It runs to where the next opens."""
        self.sentence(cue, topics={topic: 0.9}, when=year and When(year=year, how="said"))
        fields = {"title": title, "topics": {topic: 0.9}, "year": year, "worth": worth}
        self._opening[self._at(cue)] = fields

    def person(self, cue, name, role):
        cited = self.cited(cue)
        self._people.append(Person(id=name, name=name, role=role, tie=cited, mentions=(cited,)))

    def period(self, cue, kind, what, **years):
        cited = self.cited(cue)
        self._periods.append(Period(kind=kind, what=what, clause=cited.quote, cited=cited, **years))

    def cited(self, cue):
        return self._said[self._at(cue)].cited

    def keep(self):
        starts, stories = sorted(self._opening), []
        for start, end in zip(starts, [*starts[1:], len(self._said)], strict=False):
            first, last = self._said[start].cited, self._said[end - 1].cited
            span = Span(first.start, last.end)
            stories.append(
                Story(id=f"s{start}", source=first.source, span=span, **self._opening[start])
            )
        life = Life(
            statements=tuple(self._said),
            stories=tuple(stories),
            people=tuple(self._people),
            periods=tuple(self._periods),
        )
        self._store.set_life(life, self._store.edition)

    def _at(self, cue):
        return next(n for n, said in enumerate(self._said) if cue in said.cited.quote)
