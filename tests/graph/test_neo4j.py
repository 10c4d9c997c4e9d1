import json
import logging
import traceback
from pathlib import Path

import pytest

from tests.neo4j.server import PASSWORD
from tests.scripted import INTERVIEW, ScriptedLibrary
from thinkpersona import InputError, Library, RunError
from thinkpersona.library import exchange

DEV = Path(__file__).parents[3] / "shared/data/dev"


def test_the_graph_reads_well_in_cypher(server, write):
    server.build("rosa", [write(INTERVIEW)])
    rows = server.catalog.stores._bolt.query(
        "MATCH (:Persona {name: 'rosa'})-[:TOLD]->(:Source)-[:HOLDS]->(:Passage)"
        "-[:STATES]->(f:Relationship)-[:ABOUT]->(e:Person) RETURN f.name AS fact, e.name AS who"
    )
    assert rows == [{"fact": "Mr. Haskell is my boss", "who": "Mr. Haskell"}]


def test_the_environment_names_the_server(server, neo4j, write, monkeypatch):
    server.build("rosa", [write(INTERVIEW)])
    monkeypatch.setenv("THINKPERSONA_STORE", f"bolt://127.0.0.1:{neo4j.port}")
    monkeypatch.setenv("NEO4J_PASSWORD", PASSWORD)
    assert Library().names() == ["example", "rosa"]


def test_credentials_reach_no_error_log_or_trace(server, neo4j, write, caplog):
    caplog.set_level(logging.DEBUG)
    trace = server.build("rosa", [write(INTERVIEW)]).ask("Who ran the mill?").trace
    wrong = neo4j.url.replace("7731", "7731x")
    with pytest.raises(InputError, match="refused the user or password") as refusal:
        Library(wrong).names()
    shown = "".join(traceback.format_exception(refusal.value))
    assert (
        "word-7731" not in shown + caplog.text + json.dumps(trace) + server.catalog.stores.location
    )


@pytest.mark.parametrize(
    "url", ["neo4j://u:sec/ret@127.0.0.1", "ftp://u:secret@127.0.0.1", "neo4j://"]
)
def test_a_bad_url_is_never_repeated(url):
    with pytest.raises(InputError, match="Percent-encode") as refusal:
        Library(url).names()
    assert "sec" not in str(refusal.value)


def test_forgetting_goes_on_past_one_batch(server, write, monkeypatch):
    monkeypatch.setattr("thinkpersona.graph.neo4j_stores._BATCH", 2)
    kept = server.build("ida", [write(INTERVIEW)]).runtime.store.counts()
    server.build("rosa", [write(INTERVIEW)])
    server.forget("rosa")
    assert server.catalog.stores._bolt.query("MATCH (n {persona: 'rosa'}) RETURN n") == []
    assert server.open("ida").runtime.store.counts() == kept


def test_a_server_short_of_memory_says_so(server):
    with pytest.raises(RunError, match=r"ran out of memory.*heap"):
        server.catalog.stores._bolt.query(
            "UNWIND range(1, 99000000) AS n RETURN size(collect([n, n]))"
        )


@pytest.mark.skipif(not DEV.exists(), reason="needs ../shared/data/dev")
def test_both_stores_find_like_evidence_for_the_dev_questions(server, library):
    shared = []
    for path in sorted(DEV.glob("*.json")):
        labels = json.loads(path.read_text())
        local = library.build(path.stem, [path.with_suffix(".txt")], speaker=labels["name"])
        remote = exchange.copy(local.runtime.store, server, path.stem)
        for asked in labels["questions"]:
            one, other = (
                {hit.passage.id for hit in persona.runtime.search().recall(asked["question"])}
                for persona in (local, remote)
            )
            shared.append(len(one & other) / len(one))
    assert sum(shared) / len(shared) > 0.9


# Last, since a new server plans every query anew.
def test_a_server_stopped_mid_build_is_named_and_the_build_resumes(server, neo4j, write, rosa):
    def stop(stage, done, total):
        if (stage, done) == ("Extracting facts", 2):
            neo4j.stop()

    path = write(INTERVIEW, "rosa.txt")
    with pytest.raises(RunError, match=r"Can't reach Neo4j at neo4j://127\.0\.0\.1.*is kept"):
        server.build("rosa", [path], on_progress=stop)
    neo4j.start()
    assert (
        ScriptedLibrary(neo4j.url).build("rosa", [path]).runtime.store.facts()
        == rosa.runtime.store.facts()
    )
