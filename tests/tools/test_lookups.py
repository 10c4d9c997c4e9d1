import pytest

from thinkpersona.tools.lookups import lookups


def call(persona, name, /, **args):
    tools = lookups(persona.runtime.search)
    tool = next(tool for tool in tools if tool.name == name)
    return tool.invoke({"type": "tool_call", "id": "1", "name": name, "args": args})


def test_the_schemas_show_only_the_models_arguments(rosa):
    tools = lookups(rosa.runtime.search)
    assert {t.name: list(t.tool_call_schema.model_fields) for t in tools} == {
        "recall": ["query"],
        "who_is": ["name"],
        "timeline": ["start", "end"],
        "beliefs": ["topic"],
        "stories": ["topic"],
        "life_course": ["kind"],
    }


def test_recall_quotes_passages_with_their_facts(rosa):
    first = call(rosa, "recall", query="leave the mill").text.split("\n\n")[0]
    assert "Rosa Vale: My boss, Mr. Haskell, ran the mill." in first
    assert "- decision 1952: I left the mill" in first


def test_who_is_goes_from_a_role_to_a_name(rosa):
    assert "Haskell" in call(rosa, "who_is", name="supervisor").artifact[0].passage.text
    assert call(rosa, "who_is", name="Zebedee").text == "Nothing was recorded about that."


def test_timeline_keeps_to_its_years_in_order(rosa):
    def years(start, end):
        hits = call(rosa, "timeline", start=start, end=end).artifact
        return [fact.year for hit in hits for fact in hit.facts if fact.year]

    assert years(1900, 1999) == years(1999, 1900) == years(-5, 10**30) == [1931, 1952]
    assert years(1950, 1959) == [1952]
    assert years(1960, 1969) == []


def test_beliefs_prefers_values(rosa):
    assert call(rosa, "beliefs", topic="a promise").artifact[0].facts[0].kind == "value"


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("成都怎么样？", "成都"),
        ("cafe", "Café"),
        ("C++", "C++"),
        ("what's up, dentist?", "dentist"),
    ],
)
def test_keywords_across_scripts_and_accents(library, write, query, found):
    said = ["我在成都长大。", "I ran the Café.", "I wrote C++.", "What's up, the dentist said."]
    store = library.build("one", [write("".join(f"Q: And?\nA: {s}\n" for s in said))]).runtime.store
    (passage,) = store.passages(store.matching("passages", query, 1))
    assert found in passage.text


@pytest.mark.parametrize("query", ['"', "", "a AND", "NEAR(", "terms:*", "'; DROP TABLE facts;--"])
def test_no_query_is_syntax(rosa, query):
    assert len(call(rosa, "recall", query=query).artifact) == 4
