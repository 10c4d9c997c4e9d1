"""The `check` node: a draft becomes released text. What fails gives way to the narrator's words."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from langgraph.runtime import Runtime

from thinkpersona.agent.check import paraphrase, sources
from thinkpersona.agent.check.gate import Check, Ruling, is_hedged
from thinkpersona.agent.speak import lines
from thinkpersona.agent.state import Context, State, Update
from thinkpersona.agent.weigh.excerpts import OPENS, ordered
from thinkpersona.agent.weigh.finding import Remark
from thinkpersona.english import clauses, words
from thinkpersona.graph import person
from thinkpersona.graph.schema import Citation
from thinkpersona.tools.lines import called, statement, unmarked

_DRAFTS = 2
_MAX_IMPROVISED = 90  # words
_TOLD = 0.5  # of a sentence's words, which make it told
_KEPT = 0.7  # of the words that answer
_REPEATS = 0.8
_STRAYS = 0.12  # likeness to the question, which a retelling has lost


def check(state: State, runtime: Runtime[Context]) -> Update:
    run, finding, draft = runtime.context, state.finding, state.draft
    assert draft is not None
    trusted = run.voice.prompted and run.reader != "local"
    gate = Check(
        narrator=run.narrator,
        question=state.part.question.text,
        finding=finding,
        entails=run.entails,
        is_same=lambda said, retold: trusted and paraphrase.is_same(run.voice, said, retold),
        edit=run.edit,
        life=run.search.life,
        corrections=run.search.store.corrections(),
    )
    telling = _Telling(run, gate)
    with run.trace.timed("speak"):
        for sentence in (unmarked(each, draft.speech.lines) for each in draft.sentences):
            if draft.speech.is_private(sentence):
                run.trace.checks.append({"sentence": sentence, "fault": "a step of the reasoning"})
            elif not telling.offer(sentence):
                break
        # A tuned voice would only write the same draft again.
        failed = finding.evidence and not telling.said
        if failed and run.voice.prompted and state.drafts < _DRAFTS:
            return {}
        telling.finish()
    if not telling.said:
        return {"draft": None, "finding": replace(finding, verdict="unknown")}
    verdicts = [*state.verdicts, finding.verdict]
    return {"draft": None, "verdicts": verdicts, "citations": state.citations + telling.cited}


@dataclass
class _Telling:
    """Keeps the evidence's order, and fills in what of its core the draft left out or garbled."""

    run: Context
    gate: Check
    said: list[str] = field(default_factory=list)
    cited: list[Citation] = field(default_factory=list)
    held: list[Ruling] = field(default_factory=list)  # that passed, and lack their point so far
    withheld: bool = False  # whether the draft's last sentence failed
    retold: bool = False  # whether any sentence of the model's was released
    quoted: bool = False  # whether any of the narrator's stood in

    def offer(self, sentence: str) -> bool:
        """Release the sentence if it passes. False once the reply has nothing left to tell."""
        finding = self.gate.finding
        if self.said and words.coverage(sentence, " ".join(self.said)) > _REPEATS:
            return bool(self._untold(finding.core))
        ruling = self.gate.rule(sentence)
        if self.withheld and self.run.voice.prompted and self._starts_midway(ruling):
            ruling = Ruling("", "the start of its sentence was withheld")
        self.withheld = not ruling.text
        self.run.trace.checks.append({"sentence": sentence, "fault": ruling.fault or None})
        self.held = [each for each in self.held if set(each.evidence) & set(ruling.evidence)]
        self.held += [ruling] * bool(ruling.text)
        if ruling.text and not self._lacks_the_point():
            for each in self.held:
                self._tell(each)
            self.held = []
        if finding.verdict == "improvised":
            return len(" ".join(self.said).split()) < _MAX_IMPROVISED
        # A prompted model breaks long sentences up, so what seems told may have a second half.
        goes_on = finding.verdict == "inferred" or (self.run.voice.prompted and bool(ruling.text))
        return goes_on or bool(self._untold(finding.evidence))

    def _starts_midway(self, ruling: Ruling) -> bool:
        """Whether it retells only the end of a sentence that is still untold."""
        if not ruling.evidence or ruling.evidence[0] in self.cited:
            return False
        said = self.gate.told(ruling.evidence[0]).split()
        return words.coverage(" ".join(said[: len(said) // 2]), ruling.text) < _TOLD

    def _lacks_the_point(self) -> bool:
        """Whether a retelling has lost the words that answer, or what was asked about."""
        finding = self.gate.finding
        if finding.verdict != "stated":
            return False
        spoken = " ".join([*self.said, *(each.text for each in self.held)])
        grounds = {cited for each in self.held for cited in each.evidence if cited in finding.core}
        own = " ".join(map(self.gate.told, ordered(grounds)))
        named = words.names(self.gate.question) & words.names(own)
        if named and named.isdisjoint(words.tokens(spoken)):
            return True
        if person.is_yes_no(self.gate.question) and words.negated(own) > words.negated(spoken):
            return True
        if finding.key and words.coverage(finding.key, own) == 1:
            return words.coverage(finding.key, spoken) < _KEPT
        like = partial(self.run.search.likeness, self.gate.question)
        retold = " ".join(each.text for each in self.held)
        if own and not finding.key and like(own) - max(like(retold), like(spoken)) > _STRAYS:
            return True
        asked = words.content(self.gate.question) & words.content(own)
        return len(asked & words.content(spoken)) < _TOLD * len(asked)

    def _tell(self, ruling: Ruling) -> None:
        finding = self.gate.finding
        self._open(ruling.text)
        before = finding.evidence[: min(map(finding.evidence.index, ruling.evidence), default=0)]
        # What only leads in may be left out, unless the retelling leans on it.
        leans = before and not self.said and self.run.edit(ruling.text).opens < OPENS
        self._quote([cited for cited in before if leans or cited in finding.core])
        self._release(ruling.text, ruling.evidence)
        self.retold = True

    def finish(self) -> None:
        finding = self.gate.finding
        if finding.verdict != "improvised":
            self._open("")
            self._quote(finding.core if self.retold else finding.evidence)
        for remark in finding.closing:
            self._remark(remark)
        if self.quoted:
            self.run.trace.quoted = "in part" if self.retold else "wholly"
        life = self.gate.life
        self.cited += sources.leaned_on(self.cited, finding.evidence, self.gate.narrator, life)
        self.cited += sources.introducing(" ".join(self.said), self.cited, life)

    def _untold(self, among: Sequence[Citation]) -> list[Citation]:
        spoken, least = " ".join(self.said), 0.2 if self.gate.finding.key else _TOLD
        return [
            cited
            for cited in among
            if cited.speaker == self.gate.narrator
            if cited not in self.cited or words.coverage(self.gate.told(cited), spoken) < least
        ]

    def _open(self, first: str) -> None:
        if not self.said:
            if self.gate.finding.verdict == "inferred" and not is_hedged(first):
                self._release(lines.HEDGE, ())
            for remark in self.gate.finding.opening:
                self._remark(remark)

    def _quote(self, among: Sequence[Citation]) -> None:
        for cited in self._untold(among):
            if cited not in self.cited or not self.retold:
                self.quoted = True
                self._remark(Remark(self._own_words(cited), (cited,)))

    def _remark(self, remark: Remark) -> None:
        edit = self.gate.overruled(remark.text)
        text = lines.amended(edit.new) if edit else remark.text
        if text not in self.said:
            self._release(text, remark.grounds)

    def _release(self, text: str, evidence: Sequence[Citation]) -> None:
        second = set(self.gate.finding.second)
        if self.said and second.intersection(evidence) and not second.intersection(self.cited):
            self.run.say(lines.ANOTHER)
        goes_on = self.cited and evidence and abs(evidence[0].start - self.cited[-1].end) < 8
        self.run.say(text if goes_on else clauses.afresh(text))
        self.said.append(text)
        self.cited.extend(evidence)

    def _own_words(self, cited: Citation) -> str:
        """Framed where they wouldn't stand as the narrator's own speech."""
        evidence, life = self.gate.finding.evidence, self.gate.life
        said, at = statement(cited, life), evidence.index(cited)
        text, before = said.told, evidence[at - 1] if at else cited
        if text.count('"') % 2 or text.count("“") != text.count("”"):
            bare = text.strip('"“”')
            closed = bare + ("”" if "“" in bare else '"' if '"' in bare else "")
            text = f"“{bare}”" if said.voice == "reported" and closed == bare else closed
        elif said.voice == "reported" and not set(text) & set('"“'):
            text = f"“{text}”"
        if said.voice == "reported" and text[0] in '"“' and before not in self.cited:
            speaker = life.person(said.about)
            return f"As {called(speaker) if speaker else 'somebody'} put it, {text}"
        unasked = before.speaker != cited.speaker and before not in self.cited
        if unasked and len(words.content(text)) < 2:
            return f"I was asked, “{words.spoken(before.quote)}” and I said, “{text}”"
        return text
