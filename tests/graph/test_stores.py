"""One suite for both stores."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from tests.scripted import INTERVIEW, ScriptedLibrary, embed
from thinkpersona import InputError, RunError
from thinkpersona.graph.life import Life, Period, Person, When
from thinkpersona.graph.marks import Marks, Phrase
from thinkpersona.graph.schema import Span
from thinkpersona.graph_builder.corrections import Editor
from thinkpersona.library import exchange

pytestmark = pytest.mark.parametrize("either", ["sqlite", "neo4j"], indirect=True)

PRISON = "Q: And then?\nA: I went to prison in 1960. I kept 🐝 bees at the Café."


@pytest.fixture
def library(either):
    return either


def whole(persona):
    store = persona.runtime.store
    facts = store.facts()
    edges = store.edges(fact.id for fact in facts)
    return store.sources(), store.passages(), facts, store.entities(), edges, store.corrections()


def test_a_build_is_read_back_whole(rosa, library):
    store = library.open("rosa").runtime.store
    assert [(s.text, s.recorded, s.label) for s in store.sources()] == [
        (INTERVIEW, 1985, "Rosa Vale")
    ]
    counts = {key: count for key, count in store.counts().items() if count}
    assert counts == {"sources": 1, "passages": 4, "facts": 7}
    assert [(e.name, e.roles) for e in store.entities() if e.roles] == [("Mr. Haskell", ("boss",))]
    assert [edge.kind for edge in store.edges(f.id for f in store.facts())] == ["before"]
    assert [fact.year for fact in store.facts_between(1940, 1960)] == [1952]
    assert store.passages()[1].asked.quote == "Did you marry?"
    assert (store.linked, store.narrator, library.names()) == (
        True,
        "Rosa Vale",
        ["example", "rosa"],
    )


def test_lists_keep_the_order_asked_for(rosa):
    facts = rosa.runtime.store.facts()[::-1]
    assert rosa.runtime.store.facts(["unknown", *(fact.id for fact in facts)]) == facts


def test_search_and_a_cited_answer(rosa):
    store = rosa.runtime.store
    assert "Cork" in store.passages(store.matching("passages", "CORK?", 5))[0].text
    assert store.facts(store.nearest("facts", embed("promise debt"), 1))[0].kind == "value"
    reply = rosa.ask("Why did you leave the mill?")
    assert "dust" in reply.text
    assert all(INTERVIEW[c.start : c.end] == c.quote for c in reply.citations)


@pytest.mark.parametrize("query", ['"', "", "a AND", "NEAR(", "owner:*", "\\", "'}) DELETE n //"])
def test_no_query_is_syntax(rosa, query):
    assert rosa.runtime.store.matching("passages", query, 5) == []


def test_offsets_count_characters_and_accents_fold(library, write):
    store = library.build("one", [write(PRISON + " 我在成都长大。")]).runtime.store
    at = PRISON.index("Café")
    assert store.quote("talk.txt", Span(at, at + 4)) == "Café"
    assert all(store.matching("passages", query, 1) for query in ("cafe", "成都怎么样？"))


def test_personas_are_kept_apart(rosa, library, write):
    other = library.build("other", [write(PRISON)])
    twin = library.build("twin", [write(INTERVIEW, "rosa.txt")])
    assert rosa.runtime.store.matching("passages", "prison", 5) == []
    assert len(other.runtime.store.nearest("passages", embed("Cork"), 9)) == 1
    library.forget("rosa")
    assert (library.names(), len(twin.runtime.store.facts())) == (["example", "other", "twin"], 7)


def test_a_reader_sees_what_another_connection_adds(rosa, library):
    reader, writer = rosa.runtime.store, library.open("rosa").runtime.store
    before = reader.revision
    assert "new" not in reader.nearest("facts", embed("zeppelin"), 1)
    writer.add_facts([], [(replace(writer.facts()[0], id="new"), embed("zeppelin"))], "done")
    assert reader.nearest("facts", embed("zeppelin"), 1) == ["new"]
    assert (reader.revision != before, reader.linked) == (True, False)


def test_threads_share_a_store(rosa):
    store = rosa.runtime.store
    fact = store.facts()[0]

    def add(n):
        store.add_facts([], [(replace(fact, id=str(n % 10)), embed("x"))], "done")
        return store.matching("passages", "Cork", 1)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(add, range(20))) == [[fact.passage]] * 20
    assert len(store.facts()) == 17


def test_a_write_that_fails_changes_nothing(rosa):
    store, before = rosa.runtime.store, whole(rosa)
    shard = store.shard(store.sources()[0])
    with pytest.raises(RunError):
        store.put(shard._replace(passages=[*shard.passages, shard.passages[0]]), "scripted")
    assert whole(rosa) == before


def test_vectors_of_another_embedder_are_refused(rosa, library):
    library.others["embedder"] = "other"
    with pytest.raises(RunError, match="indexed with scripted"):
        rosa.ask("Where did you grow up?")


def test_forgetting_a_source_and_a_fact(rosa, library, write):
    before = whole(rosa)
    library.build("rosa", [write(PRISON)])
    library.forget("rosa", source="talk.txt")
    assert whole(rosa) == before
    library.forget("rosa", fact=next(f.id for f in before[2] if "football" in f.tail))
    assert "football" not in repr(whole(rosa))
    assert rosa.runtime.store.matching("passages", "football", 1) == []
    assert "promise" in rosa.ask("What is a promise?").text


def test_corrections_survive_a_rebuild(rosa, library):
    editor = Editor(rosa.runtime.store, embed)
    editor.rename("Haskell", "Gaskell")
    editor.edit(next(f.id for f in rosa.runtime.store.facts() if f.year == 1952), {"when": "1953"})
    editor.remove(rosa.runtime.store.facts()[0].id)
    corrected = whole(rosa)
    library.voice.prompts.clear()
    assert whole(library.build("rosa", [], rebuild=True)) == corrected
    assert len(library.voice.prompts) == 4
    assert {fact.year for fact in corrected[2]} == {None, 1931, 1953}
    assert "Mr. Gaskell" in [entity.name for entity in corrected[3]]


def test_a_persona_is_copied_in_either_direction(rosa, library, tmp_path):
    Editor(rosa.runtime.store, embed).rename("Haskell", "Gaskell")
    there = exchange.copy(rosa.runtime.store, ScriptedLibrary(tmp_path / "elsewhere"), "rosa")
    back = exchange.copy(there.runtime.store, library, "again")
    assert whole(rosa) == whole(there) == whole(back)
    with pytest.raises(InputError, match="already a persona"):
        exchange.copy(there.runtime.store, library, "rosa")


def a_life(store):
    plain = store.life()
    first, second, *rest = plain.statements
    asked = store.passages()[0].asked
    born = When(year=1931, how="said", basis=(second.cited, asked))
    second = replace(second, when=born, age=0, about="1", antecedent=first.cited, topics={"a": 0.5})
    return Life(
        statements=(first, second, *rest),
        stories=tuple(replace(story, year=1931, people=("1",)) for story in plain.stories),
        people=(Person(id="1", name="Zoë", aliases=("Z",), tie=asked, mentions=(first.cited,)),),
        periods=(Period(kind="home", what="Cork", clause="I lived in Cork.", cited=first.cited),),
        born=born,
    )


def test_a_life_and_its_marks_are_read_back_whole(rosa, library):
    reader, store = rosa.runtime.store, library.open("rosa").runtime.store
    life, key = a_life(reader), store.passages()[0].id
    marked = {7: Marks(voice="wish", topics={"home": 0.5}, phrases=(Phrase("home", "Cork", 0.5),))}
    store.set_life(life, store.add_marks({key: marked}, store.edition))
    assert (reader.life(), reader.marks()[key], reader.understood) == (life, marked, True)
    assert reader.life() is reader.life()


def test_what_was_derived_before_a_forgetting_is_never_stored(rosa, library):
    store = rosa.runtime.store
    life, edition, key = a_life(store), store.edition, store.passages()[-1].id
    library.forget("rosa", fact=next(f.id for f in store.facts() if "football" in f.tail))
    store.set_life(life, edition)
    assert (
        store.add_marks({key: {0: Marks(phrases=(Phrase("title", "football"),))}}, edition) is None
    )
    assert "football" not in repr((store.life(), store.marks()))


def test_an_open_store_knows_when_it_is_replaced(rosa, library, write):
    store = library.open("rosa").runtime.store
    assert store.is_current
    library.forget("rosa")
    library.build("rosa", [write(PRISON)], speaker="Rosa")
    assert (store.is_current, library.open("rosa").runtime.store.is_current) == (False, True)
