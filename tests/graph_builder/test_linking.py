import pytest

from tests.scripted import ScriptedLibrary, ScriptedVoice
from thinkpersona.graph.schema import Fact, Span
from thinkpersona.graph_builder import dates, entities


def fact(head="I", relation="saw", tail="it", *, kind="event", when="", quote=""):
    claim = {"kind": kind, "head": head, "relation": relation, "tail": tail, "when": when}
    return Fact(**claim, id=head + tail, passage="p", source="s", span=Span(0, 0), quote=quote)


def people(*facts):
    linked = entities.link(facts)
    return [({e.name, *e.aliases}, e.roles) for e in linked if e.kind == "person"]


def test_one_person_with_aliases():
    found = people(fact(tail="Rosa Vale"), fact("Rosa M. Vale"), fact(tail="Aunt Rosa"))
    assert found == [({"Rosa Vale", "Rosa M. Vale", "Aunt Rosa"}, ("aunt",))]


def test_namesakes_with_different_roles_are_two_people():
    father, son = fact("my father Tom"), fact(tail="Tom again", quote="I saw my son, Tom.")
    assert people(father, son, fact("Tom")) == [({"Tom"}, ("father",)), ({"Tom"}, ("son",))]


def test_a_couple_is_two_people():
    assert len(people(fact("Mr. Ash"), fact("Mrs. Ash"))) == 2
    assert len(people(fact("Tom Ash"), fact("Bea Ash"))) == 2


def test_places_and_organisations_are_not_people():
    linked = entities.link([fact(relation="lived in", tail="Cork"), fact(tail="the Ash Company")])
    assert {(e.name, e.kind) for e in linked} == {
        ("Cork", "place"),
        ("Ash Company", "organisation"),
    }


@pytest.mark.parametrize(
    ("head", "when", "year"),
    [
        ("we", "last year", 1984),
        ("I", "when I was twelve", 1943),
        ("I", "age twenty-one", 1952),
        ("I", "fall of '62", 1962),
        ("my aunt", "in '98", 1898),
        ("I", "ten years ago", 1975),
        ("I", "", None),
        ("I", "my last year at school", None),
        ("I", "the 1950s", None),
        ("I", "when I was there two years", None),
        ("my son", "when he was twelve", None),
        ("my son", "age twelve", None),
    ],
)
def test_years(head, when, year):
    assert dates.year(fact(head, when=when), 1985, 1931) == year


def test_without_an_anchor_a_relative_time_stays_undated():
    assert dates.year(fact(when="last year"), None, None) is None
    assert dates.year(fact(when="when I was twelve"), 1985, None) is None


def test_edges(write):
    text = "The old mill closed in 1950. I left town in 1952 because the old mill closed."
    reply = "1|event|the old mill|closed||1950\n2|decision|I|left|town|1952|the old mill closed"
    library = ScriptedLibrary(voice=ScriptedVoice(replies={"facts": reply}))
    store = library.build("one", [write(text)], speaker="Rosa").runtime.store
    closed, left = (f.id for f in store.facts())
    assert set(store.edges([left])) == {("before", closed, left), ("because_of", left, closed)}
