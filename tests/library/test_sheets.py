import csv

import pytest

from thinkpersona import InputError
from thinkpersona.library import sheets

ROWS = [{"question": "Café, then?", "expect": "chat"}, {"question": "Why; how?"}]


@pytest.mark.parametrize(
    "saved",
    [
        'question,expect\n"Café, then?",chat\nWhy; how?,\n'.encode("utf-8-sig"),
        'sep=;\r\nQuestion ;EXPECT;\r\nCafé, then?;chat;\r\n;;\r\n"Why; how?";;'.encode("cp1252"),
        '"Our" labels\n\nexpect\tquestion\nchat\tCafé, then?\n\tWhy; how?\n'.encode("utf-16"),
        'question, expect\n"Café, then?", "chat"\nquestion, expect\nWhy; how?\n'.encode(),
    ],
)
def test_a_sheet_reads_the_same_however_it_was_saved(write, saved):
    assert [row for _, row in sheets.read(write(saved, "a.csv"), "question")] == ROWS


@pytest.mark.parametrize("saved", ["Café, then?\nWhy; how?", '"Café, then?"\nWhy; how?'])
def test_one_column_keeps_its_commas(write, saved):
    rows = sheets.read(write(f"question\n{saved}", "a.csv"), "question")
    assert [row["question"] for _, row in rows] == [row["question"] for row in ROWS]


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        ("ask,expect\nWhy?,chat", "no column 'question'"),
        ("question,expect\nWell, why?,chat", "line 2 is longer"),
        ('question,expect\nHow?,chat\n"Why?,chat\nWho?,chat', "line 3: a quotation mark"),
        ("question,expect,Expect\nWhy?,chat,answer", "two columns 'expect'"),
    ],
)
def test_a_doubtful_sheet_is_refused(write, saved, cause):
    with pytest.raises(InputError, match=cause):
        sheets.read(write(saved, "a.csv"), "question")


def test_facts_are_exported_as_text_with_their_quotes(run, rosa, tmp_path):
    fact = rosa.runtime.store.facts()[0]
    run("correct", "rosa", "--fact", fact.id, "--tail", '=HYPERLINK("x")')
    run("export", "rosa", out := tmp_path / "facts.CSV")
    with out.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == len(rosa.runtime.store.facts()) > 1
    assert """'=HYPERLINK("x")""" in [row["tail"] for row in rows]
    assert "None" not in [row["year"] for row in rows]
    text = rosa.runtime.store.sources()[0].text
    quotes = [" ".join(text[int(row["start"]) : int(row["end"])].split()) for row in rows]
    assert quotes == [row["quote"] for row in rows]
