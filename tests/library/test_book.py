import json
import re
import shutil
from pathlib import Path

import pytest
from lxml import html

from tests.noted import Noted
from thinkpersona.graph.life import When
from thinkpersona.graph_builder.corrections import Editor
from thinkpersona.library import book

FIXTURES = Path(__file__).parents[1] / "fixtures"
MARKUP = "<script>alert(1)</script> {{ 7 * 7 }}"
TALK = f"""\
Ann Reed: I am a dentist in Leeds. Tell me about your work.

Rosa Vale: I joined the railway in 1960. [Laughs] Is that thing on?

Ann Reed: It is.

Rosa Vale: My boss, Mr. Haskel, ran the mill. I left the mill in 1952 because the dust made me ill.

Ann Reed: What would you tell the young?

Rosa Vale: Never to type {MARKUP} anywhere.

Ann Reed: And where did it begin?

Rosa Vale: I was born in Cork in 1931.
"""


def understand(persona):
    noted = Noted(persona)
    noted.story("railway", "The railway", "work", year=1960)
    noted.story("the mill", "Leaving the mill", "work")
    noted.sentence("I left", when=When(year=1952, how="said"))
    noted.story("Never to", "Advice", "advice")
    noted.story("born in", "Cork", "origins", year=1931)
    noted.sentence("that thing", voice="aside")
    noted.person("My boss", "Mr. Haskel", "boss")
    noted.period("the mill", "job", "the mill", end=1952)
    noted.keep()


@pytest.fixture
def rosa(library, write):
    persona = library.build("rosa", [write(TALK, "rosa.txt")])
    understand(persona)
    return persona


def texts(page, path):
    return [" ".join(node.text_content().split()) for node in html.fromstring(page).xpath(path)]


def test_the_book_tells_the_life_in_order_and_in_the_narrators_words(rosa):
    page = book.render(rosa)
    assert texts(page, "//h3") == ["Cork", "Leaving the mill", "The railway", "Advice"]
    said = texts(page, "//p[@class='said']")
    assert len(said) == 4 and all(text in TALK for text in said)
    assert "dentist" not in page and "that thing" not in page
    assert "What would you tell the young?" in texts(page, "//p[@class='asked']")
    assert texts(page, "//p[@class='source']") == [f"rosa.txt, line {n}" for n in (15, 7, 3, 11)]
    assert texts(page, "//*[@id='timeline']//dt") == ["1931", "1952", "1960"]
    assert texts(page, "//*[@id='people']//dd") == ["My boss, Mr. Haskel, ran the mill."]


def test_it_is_one_file_in_which_text_stays_text(rosa):
    page = book.render(rosa)
    tree = html.fromstring(page)
    assert MARKUP in tree.text_content()
    assert not tree.xpath("//script | //link | //@src") and not re.search(r"url\(|@import", page)
    assert {link[1:] for link in tree.xpath("//@href")} <= set(tree.xpath("//@id"))


def test_corrections_and_forgetting_reach_it(rosa, library):
    editor = Editor(rosa.runtime.store, rosa.runtime.models().embed)
    editor.rename("Haskel", "Haskell")
    left = next(fact for fact in rosa.runtime.store.facts() if fact.relation == "left")
    editor.edit(left.id, {"when": "1953"})
    understand(rosa)
    page = book.render(rosa)
    assert not re.search(r"Haskel\b", page)
    assert "I left the mill (1953)" in texts(page, "//p[@class='corrected']")[0]
    assert "1952" not in texts(page, "//*[@id='timeline']//dt")

    library.forget("rosa", fact=left.id)
    page = book.render(library.open("rosa"))
    assert "dust" not in page and "railway" in page


def test_the_command_overwrites_nothing(rosa, run, tmp_path):
    out = tmp_path / "rosa.html"
    assert run("book", "rosa", "--out", out)[0] == 0
    assert "I was born in Cork in 1931." in out.read_text(encoding="utf-8")
    out.write_text("mine")
    status, _, err = run("book", "rosa", "--out", out)
    assert (status, out.read_text(), "exists already" in err) == (2, "mine", True)
    status, _, err = run("book", "rosa", "--out", tmp_path / "nowhere" / "rosa.html")
    assert (status, "no folder" in err) == (2, True)


def test_show_gives_stories_people_and_periods(rosa, run):
    shown = json.loads(run("show", "rosa", "--json")[1])
    story = shown["stories"][-1]
    assert TALK[story.pop("start") : story.pop("end")] == "I was born in Cork in 1931."
    assert story == {"title": "Cork", "topics": ["origins"], "source": "rosa.txt"}
    assert shown["people"] == [{"name": "Mr. Haskel", "role": "boss"}]
    assert shown["periods"] == [{"kind": "job", "what": "the mill", "start": None, "end": 1952}]
    assert "Mr. Haskel (boss)" in run("show", "rosa")[1]


LOOSE = """\
Ann Reed: Was there a canteen?

Rosa Vale: A canteen?

Ann Reed: Yes.

Rosa Vale: No. We ate our bread at the looms. Where do you eat?

Ann Reed: At my desk, mostly.

Rosa Vale: That's nice.

Ann Reed: When did you leave the mill?

Rosa Vale: I left the mill in 1952, after Mr. Haskell had sold it to the bank.

Ann Reed: What was he like?

Rosa Vale: He was a hard man, and I had been afraid of him since 1940.
"""


def test_an_answer_keeps_what_it_leans_on_and_chatter_goes(library, write):
    persona = library.build("rosa", [write(LOOSE)], speaker="Rosa Vale")
    noted = Noted(persona)
    noted.story("A canteen?", "We ate our bread at the", "work")
    noted.sentence("That's nice", salience=0.1)
    noted.story("I left", "I left the mill", "work", year=1952)
    noted.story("hard man", "He was a hard man", "childhood", year=1940)
    noted.keep()
    page = book.render(persona)
    assert texts(page, "//article/*[not(@class='source')]") == [
        "Was there a canteen?",
        "No. We ate our bread at the looms.",
        "I left the mill",
        "When did you leave the mill?",
        "I left the mill in 1952, after Mr. Haskell had sold it to the bank.",
        "What was he like?",
        "He was a hard man, and I had been afraid of him since 1940.",
    ]


def test_a_long_life_has_chapters_where_its_topic_changes(library, write):
    topics = ["schooling"] * 3 + ["service"] * 3 + ["work"] * 3
    filling = " The days went by much as the days before had gone." * 15
    told = [f"I remember matter {n} well.{filling}" for n in range(len(topics))]
    persona = library.build("rosa", [write("\n\n".join(told))], speaker="Rosa Vale")
    noted = Noted(persona)
    for n, topic in enumerate(topics):
        noted.story(f"matter {n}", f"Matter {n}", topic)
    noted.keep()
    chapters = html.fromstring(book.render(persona)).xpath("//section[article]")
    assert [(each.findtext(".//h2"), len(each.findall("article"))) for each in chapters] == [
        ("Learning", 3),
        ("War and the service", 3),
        ("Work", 3),
    ]


def test_an_older_persona_gains_its_life_first(run, home, tmp_path):
    (home / "personas").mkdir(parents=True)
    shutil.copy(FIXTURES / "format-1-corrected.sqlite", home / "personas" / "rosa.sqlite")
    assert "Gaskell" in run("show", "rosa")[1].partition("People")[2].splitlines()[1]
    assert run("book", "rosa", "--out", tmp_path / "rosa.html")[0] == 0
    page = (tmp_path / "rosa.html").read_text(encoding="utf-8")
    assert texts(page, "//*[@id='people']//dt") == ["Mr. Gaskellmy boss"]
    assert "football" not in page
