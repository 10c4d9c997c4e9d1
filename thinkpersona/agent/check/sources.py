"""What else a reply cites, so that its citations make sense alone and bear all of it out."""

from collections.abc import Sequence
from itertools import pairwise

from thinkpersona.english import words
from thinkpersona.graph.life import Life
from thinkpersona.graph.schema import Citation
from thinkpersona.tools.lines import statement


def leaned_on(
    cited: Sequence[Citation], evidence: Sequence[Citation], narrator: str, life: Life
) -> list[Citation]:
    """Of the evidence, the question that a cited sentence answers, and who its "he" is."""
    antecedents = {statement(sentence, life).antecedent for sentence in cited}
    answers = dict(pairwise(evidence))
    return [
        each
        for each in evidence
        if each in antecedents or (each.speaker != narrator and answers.get(each) in cited)
    ]


def introducing(spoken: str, cited: Sequence[Citation], life: Life) -> list[Citation]:
    """Where the reply has a name or a tie from the graph, the sentences that the graph read."""

    def told(sentence: Citation | None) -> str:
        return statement(sentence, life).told if sentence else ""

    shown = " ".join(map(told, cited))
    lacking = words.content(spoken) - words.content(shown)
    added = []
    for said in (statement(sentence, life) for sentence in cited):
        if person := life.person(said.about):
            if unshown := lacking & words.content(person.name):
                among = filter(None, (said.antecedent, person.tie, *person.mentions))
                added += [each for each in among if unshown & words.content(told(each))][:1]
            if person.tie and lacking & words.content(person.role):
                added.append(person.tie)
    return added
