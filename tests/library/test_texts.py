import tempfile

import pytest
from langchain_core.documents import Document

from tests.scripted import INTERVIEW
from thinkpersona import InputError


def names(persona):
    return [source.name for source in persona.runtime.store.sources()]


@pytest.mark.parametrize("given", [{"text": INTERVIEW}, {"files": [Document(INTERVIEW)]}])
def test_text_in_memory_builds_as_its_file_does(library, rosa, given, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    library.build("again", **given)
    again = library.build("again", **given)
    assert (again.narrator, again.runtime.store.counts()) == (
        rosa.narrator,
        rosa.runtime.store.counts(),
    )
    cited = again.ask("Who ran the mill?").citations[-1]
    assert "Haskell" in INTERVIEW[cited.start : cited.end] == cited.quote
    assert list(scratch.iterdir()) == []


def test_a_loaders_pages_are_one_source_and_files_may_come_too(library, write):
    origins = ["C:\\books\\life.pdf", "C:\\books\\life.pdf", "../../notes.txt", "..", "é" * 300]
    documents = [
        Document(f"I kept {n} hives.", metadata={"source": origin})
        for n, origin in enumerate(origins, 2)
    ]
    ida = library.build("ida", [write("I sail."), *documents], speaker="Ida")
    assert names(ida) == ["talk.txt", "life.pdf.txt", "notes.txt", "text", "é" * 100]
    assert ida.runtime.store.sources()[1].text == "I kept 2 hives.\n\nI kept 3 hives."


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ([INTERVIEW], "as text="),
        ([b"I sail."], "as text="),
        ([Document(" ", metadata={"source": "blank.txt"})], "^blank.txt is empty"),
        ([], "no file to build from"),
    ],
)
def test_what_cannot_be_built_is_named_and_nothing_is_kept(library, given, cause):
    with pytest.raises(InputError, match=cause):
        library.build("ida", given, speaker="Ida")
    assert "ida" not in library.names()
