"""Facts from the sentences that the analyst finds telling, where the extractor found none."""

from dataclasses import replace

from tests import scripted
from tests.scripted import ScriptedLibrary

INTERVIEW = """\
Q: And then?

A: I broke my ankle. My parents were poor. If I had stayed, I would have been rich. \
The yard was icy. I broke the eggs.
"""


def test_only_the_narrators_own_telling_and_asserted_sentences_become_facts(tmp_path, write):
    def analyse(window):
        marked = zip(window.sentences, scripted.analyse(window), strict=True)
        return [replace(m, core=0.1 if "eggs" in s.quote else 0.9) for (_, s), m in marked]

    library = ScriptedLibrary(tmp_path / "library", analyse=analyse)
    facts = library.build("meg", [write(INTERVIEW)], speaker="A").runtime.store.facts()
    assert {(fact.head, fact.relation, fact.tail, fact.quote) for fact in facts} == {
        ("I", "broke", "my ankle", "I broke my ankle."),
        ("my parents", "were", "poor", "My parents were poor."),
    }
