from dataclasses import asdict, replace

import pytest

from tests.scripted import INTERVIEW
from thinkpersona import Citation, InputError


def cite(words, source="rosa.txt", text=INTERVIEW):
    start = text.index(words)
    return Citation(source=source, start=start, end=start + len(words), quote=words, speaker=None)


def test_every_part_opens_its_own_words(rosa):
    (source,) = rosa.sources()
    assert (source.name, source.recorded, source.text) == ("rosa.txt", 1985, INTERVIEW)
    facts, stories = rosa.facts(), rosa.stories()
    assert ("I grew up in Cork", "Rosa Vale") in [(f.text, f.citation.speaker) for f in facts]
    assert stories[0].citation.quote.startswith("I grew up in Cork")
    assert "Where did you grow up?" in stories[0].questions[0]
    for part in (*facts, *stories):
        assert rosa.around(part.citation).quote == part.citation.quote


@pytest.mark.parametrize(
    ("characters", "before", "after"),
    [(0, "", ""), (12, "boss, Mr. ", ", ran the"), (14, "My boss, Mr. ", ", ran the")],
)
def test_the_words_around_a_citation_are_whole(rosa, characters, before, after):
    for citation in (cite("Haskell"), asdict(cite("Haskell"))):
        assert rosa.around(citation, characters) == (before, "Haskell", after)
    assert "".join(rosa.around(cite("Haskell"), 10**6)) == INTERVIEW.strip()


def test_forgotten_or_foreign_words_have_nothing_around_them(rosa, library):
    fact = next(fact for fact in rosa.facts() if "Cork" in fact.text)
    library.forget("rosa", fact=fact.id)
    for citation in (fact.citation, replace(cite("Haskell"), source="tom.txt")):
        with pytest.raises(InputError, match="no such words"):
            rosa.around(citation)
    with pytest.raises(InputError, match="no citation"):
        rosa.around("Haskell")


def test_loading_ahead_runs_the_encoders_and_says_nothing(rosa, library):
    heard = []
    library.others["rerank"] = lambda *pair: heard.append(pair)
    library.voice.prompts.clear()
    rosa.load()
    assert (len(heard), library.voice.prompts) == (1, [])
