import json

import pytest

from tests.noted import Noted
from tests.scripted import ScriptedLibrary, ScriptedVoice
from thinkpersona.graph.life import When
from thinkpersona.graph.schema import Claim
from thinkpersona.graph_builder.bearing import borne_out
from thinkpersona.graph_builder.corrections import Editor
from thinkpersona.library import exchange
from thinkpersona.tools.shown import shown


def claim(text):
    fields = zip(("head", "relation", "tail", "when", "because"), text.split("|"), strict=False)
    return Claim(kind="event", **dict(fields))


@pytest.mark.parametrize(
    ("said", "fact"),
    [
        ("And then I finally left the mill, in 1952.", "I|left|the mill|1952"),
        ("In 1952 I left the mill.", "I|left|the mill|in 1952"),
        ("I left because the dust made me ill.", "I|left|||the dust made me ill"),
        ("I applied and was chosen as foreman.", "I|was chosen as|foreman"),
        ("I didn’t go to college.", "I|did not go to|college"),
        ("When the war came, my brother joined the navy.", "my brother|joined|the navy"),
        ("That was my boss, Mr. Haskell.", "Mr. Haskell|is my|boss"),
        ("Ida Brandt was my teacher at the time.", "Ida Brandt|is my|teacher"),
    ],
)
def test_what_is_borne_out(said, fact):
    assert borne_out(claim(fact), said)


@pytest.mark.parametrize(
    ("said", "fact"),
    [
        ("The dog bit the postman.", "the postman|bit|the dog"),
        ("The son of my teacher joined the navy.", "my teacher|joined|the navy"),
        ("I never joined the navy.", "I|joined|the navy"),
        ("I nearly joined the navy.", "I|joined|the navy"),
        ("If I joined the navy, she would have wept.", "I|joined|the navy"),
        ("Maybe I was born in Cork.", "I|was born in|Cork"),
        ("I was born in Cork, I think.", "I|was born in|Cork"),
        ("I was born in 1955, no, 1956.", "I|was born in|1955"),
        ("Sam boasted, “I shot a bear.”", "I|shot|a bear"),
        ("I shot a bear, he says.", "I|shot|a bear"),
        ("So I sold the farm?", "I|sold|the farm"),
        ("I never drank on Sundays.", "I|never drank|"),
        ("On Sundays I never drank.", "I|never drank|"),
        ("I was the first in my class.", "I|was|the first"),
        ("I met the mayor's cook.", "I|met|the mayor"),
        ("I want a farm.", "I|wanted|a farm"),
        ("I left the mill, and it burned in 1960.", "I|left|the mill|1960"),
        ("I left and Sam stayed because it paid.", "I|left|||it paid"),
        ("My mother was Irish.", "Irish|is my|mother"),
        ("I met my brother Sam's wife.", "Sam|is my|brother"),
    ],
)
def test_what_is_not(said, fact):
    assert not borne_out(claim(fact), said)


TALK = """\
Ann Reed: Did you marry?

Rosa Vale: No.

Ann Reed: And your work?

Rosa Vale: Well, it nearly killed me to sell Haskel the shop. The winter was long and the roads \
were bad all through the county and over the hills as far as the coast, but I kept two fine goats \
in the yard, and I was glad of them.
"""
READ = """\
1|attribute|I|did not|marry
2|event|I|nearly killed|Haskel
3|attribute|I|kept|goats"""


@pytest.fixture
def misread(write):
    voice = ScriptedVoice(replies={"facts": READ})
    library = ScriptedLibrary(voice=voice, entails=lambda *_: 1.0)
    return library.build("rosa", [write(TALK)])


def test_a_garbled_fact_is_shown_as_the_narrators_words_everywhere(misread, run, tmp_path):
    sentence = "“It nearly killed me to sell Haskel the shop.”"
    assert {fact.sentence for fact in shown(misread.runtime.store)} == {
        "I did not marry",
        sentence,
        "“…I kept two fine goats in the yard…”",
    }
    rows = json.loads(run("show", "rosa", "--json")[1])["facts"]
    assert [row["id"] for row in rows] == [fact.id for fact in misread.runtime.store.facts()]
    assert ("", "", sentence) in [(row["head"], row["relation"], row["tail"]) for row in rows]
    outputs = [run("show", "rosa")[1]]
    for name in ("rosa.json", "rosa.graphml"):
        exchange.export(misread, tmp_path / name)
        outputs.append((tmp_path / name).read_text(encoding="utf-8"))
    assert all(sentence in text and "killed Haskel" not in text for text in outputs)


def test_renames_and_edits_are_shown(misread):
    editor = Editor(misread.runtime.store, misread.runtime.models().embed)
    editor.rename("Haskel", "Haskell")
    editor.edit(
        next(f.id for f in misread.runtime.store.facts() if f.tail == "goats"), {"tail": "sheep"}
    )
    sentences = [fact.sentence for fact in shown(misread.runtime.store)]
    assert "I kept sheep" in sentences
    assert "“It nearly killed me to sell Haskell the shop.”" in sentences


def test_a_triple_needs_the_right_voice_and_person(write):
    talk = "Rosa Vale: Walt was my uncle. He sold the boat. I shot a bear. I kept goats."
    read = "2|event|Walt|sold|the boat\n3|event|I|shot|a bear\n4|attribute|I|kept|goats"
    voice = ScriptedVoice(replies={"facts": read})
    library = ScriptedLibrary(voice=voice, entails=lambda *_: 1.0)
    rosa = library.build("rosa", [write(f"Ann Reed: And then?\n\n{talk}")], speaker="Rosa Vale")

    def sentences(seller):
        noted = Noted(rosa)
        noted.person("my uncle", seller, "uncle")
        noted.sentence("the boat", about=seller, antecedent=noted.cited("my uncle"))
        noted.sentence("a bear", about=seller, voice="reported")
        noted.keep()
        return [fact.sentence for fact in shown(rosa.runtime.store) if fact.kind != "relationship"]

    others = ["Quoting somebody: “I shot a bear.”", "I kept goats"]
    assert sentences("Walt") == ["Walt sold the boat", *others]
    assert sentences("Sam") == ["“Walt was my uncle. He sold the boat.”", *others]


def test_a_year_that_was_taken_back_is_not_shown_as_true(write):
    voice = ScriptedVoice(replies={"facts": "1|event|I|left|the mill|1946"})
    library = ScriptedLibrary(voice=voice, entails=lambda *_: 1.0)
    talk = "Ann Reed: And then?\n\nRosa Vale: I left the mill in 1946. No, sorry, 1947."
    rosa = library.build("rosa", [write(talk)], speaker="Rosa Vale")
    noted = Noted(rosa)
    noted.sentence("1946", told="I left the mill in 1947.", when=When(year=1947, how="said"))
    noted.keep()
    assert [(fact.sentence, fact.year) for fact in shown(rosa.runtime.store)] == [
        ("“I left the mill in 1946. No, sorry, 1947.”", 1947)
    ]
