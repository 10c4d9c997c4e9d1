"""One invented talk, as each tool writes it, must read the same."""

import base64
import csv
import io
import json
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from thinkpersona import InputError
from thinkpersona.graph_builder import files, reading

SAMPLES = Path(__file__).parents[3] / "shared/data/formats"
ASK, CAFE, MILL = "Where did you work?", "At the café, with Tom & Bea.", "Later I ran the mill."
TALK = [
    ("Ann Reed", ASK, "00:00:01"),
    ("Rosa Vale", f"{CAFE} {MILL}", "00:00:05"),
    ("Ann Reed", "Why?", "00:01:10"),
    ("Rosa Vale", "It paid more than the café did.", "00:01:12"),
]
SECONDS = (1, 5, 70, 72)
ROWS = [(s, t, n) for (s, t, _), n in zip(TALK, SECONDS, strict=True)]


def each(form, glue="\n\n"):
    return glue.join(form.format(s=s, t=t, c=c, m=c[4:]) for s, t, c in TALK) + "\n"


def table(rows, delimiter=","):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return out.getvalue()


def seen(path, speaker=None):
    found, _ = reading.inspect(path, speaker)
    return found["narrator"], [tuple(turn.values()) for turn in found["turns"]]


def told(path, speaker=None):
    return reading.read(path, speaker=speaker, recorded=None, known=None)


TEXTS = {
    "plain.txt": each("[{c}] {s}: {t}"),
    "rev.txt": each("{s} ({m}):\n{t}"),
    "otter.md": "# A talk\n\nSPEAKERS\nAnn Reed, Rosa Vale\n\n"
    + each("{s}  {m}  \n{t}")
    + "\nTranscribed by https://otter.ai\n",
    "bold.md": "# A talk\n\n" + each("**{s}:** [{c}] {t}"),
    "bold-outside.md": each("**{s}** ({m}): {t}"),
    "zoom.txt": each("[{s}] {c}\n{t}"),
    "zoom-chat.txt": each("{c} From {s} to Everyone:\n\t{t}", "\n"),
    "teams.txt": each("{s}   {m}\n{t}"),
    "teams-old.txt": each("{c}.0 --> {c}.9\n{s}\n{t}", "\n"),
    "archive.txt": "Narrator: Rosa Vale\nInterviewer: Ann Reed\nDate: May 4, 1985\n\n"
    + each("[{c}]\n{s}: {t}")
    .replace("Rosa Vale: It", "RV: [laughs] It")
    .replace("Ann Reed: Why", "Reed: Why")
    .replace("&", "&amp;"),
    "paged.txt": each("[{c}] {s}: {t}").replace("Later I", "Later\n\nVale - Page 2\n\nI"),
    "voices.vtt": "WEBVTT\n\nNOTE by hand\n\n"
    + each("{c}.000 --> {c}.900\n<v {s}>{t}</v>")
    .replace("&", "&amp;")
    .replace("Later I", "Later</v>\n\n00:09.000 --> 00:10.000\n<v Rosa Vale>I"),
    "silence.vtt": "WEBVTT\n\n"
    + each("{c}.000 --> {c}.900\n<v {s}>{t}</v>").replace("&", "&amp;")
    + "\n\n00:50.000 --> 00:51.000\n\n00:52.000 --> 00:53.000\n",
    "labels.srt": each("1\n{c},000 --> {c},900\n{s}: {t}").replace(
        "Later I", "Later\n\n2\n00:00:09,000 --> 00:00:10,000\n<i>I</i>"
    ),
    "whisperx.json": json.dumps(
        {"segments": [{"start": n + 0.2, "text": f" {t}", "speaker": s} for s, t, n in ROWS]}
    ),
    "lines.jsonl": "\n".join(json.dumps({"name": s, "content": t, "time": c}) for s, t, c in TALK),
    "plain.csv": table([("speaker", "text", "start"), *ROWS]),
    "excel.csv": "sep=;\nInterview, 1985;;\n;;\n"
    + table([("Start (s)", "Speaker", "Text"), *((f"{n},5", f"{s}:", t) for s, t, n in ROWS)], ";"),
    "continued.csv": table([("Speaker", "Text", "Timestamp"), *TALK]).replace(
        f'{CAFE} {MILL}",00:00:05', f'{CAFE}",00:00:05\n,{MILL},'
    ),
    "headless.csv": table(TALK),
    "millis.tsv": table(
        [("start", "speaker", "text"), *((1000 * n, s, t) for s, t, n in ROWS)], "\t"
    ),
    "page.html": "<html><head><style>p{}</style></head><body><nav>Home: Menu</nav>"
    + each("<p><time>[{c}]</time><b>{s}:</b>\n {t}").replace("&", "&amp;")
    + "<script>alert(1)</script>",
    "table.html": f"<table>{each('<tr><td>{c}<td>{s}<td>{t}')}</table>",
}


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize(
    ("encoding", "newline"),
    [
        ("utf-8", "\n"),
        ("utf-8-sig", "\r\n"),
        ("utf-16", "\r\n"),
        ("utf-16-le", "\n"),
        ("cp1252", "\r"),
    ],
)
def test_every_text_form_reads_the_same(write, name, encoding, newline):
    path = write(TEXTS[name].replace("\n", newline).encode(encoding), name)
    assert seen(path) == ("Rosa Vale", TALK)
    document = told(path)
    assert not any(ASK in passage.text for passage in document.passages)
    assert all(p.span.of(document.source.text) == p.text for p in document.passages)


@pytest.mark.parametrize("tabled", [False, True])
def test_docx(tmp_path, tabled):
    import docx

    document = docx.Document()
    document.add_heading("A talk")
    grid = document.add_table(0, 3)
    for speaker, text, time in TALK:
        if tabled:
            for cell, value in zip(grid.add_row().cells, (time, f"{speaker}:", text), strict=True):
                cell.text = value
        else:
            document.add_paragraph(f"[{time}]\n{speaker}:\t{text}")
    document.save(tmp_path / "talk.docx")
    assert seen(tmp_path / "talk.docx") == ("Rosa Vale", TALK)


def pdf(path, pages):
    from fpdf import FPDF

    document = FPDF()
    document.set_font("Helvetica")
    for lines in pages:
        document.add_page()
        for line in lines:
            document.cell(text=line, new_x="LMARGIN", new_y="NEXT")
    document.output(path)
    return path


def test_a_pdf_loses_its_headers_and_keeps_a_sentence_across_pages(tmp_path):
    before, after = each("[{c}] {s}: {t}", "\n").split("I ran ")
    pages = [["Mill Oral History", *f"{before}I".split("\n"), "1"]]
    pages += [["Mill Oral History", *f"ran {after}".splitlines(), "2"]]
    path = pdf(tmp_path / "talk.pdf", pages)
    assert seen(path) == ("Rosa Vale", TALK)
    assert [passage.page for passage in told(path).passages] == [1, 2]
    with pytest.raises(InputError, match=r"scan.*OCR"):
        seen(pdf(tmp_path / "scan.pdf", [[], []]))


def test_a_citation_has_the_time_of_its_own_cue(write):
    text = TEXTS["plain.csv"].replace(f' {MILL}",5', f'",5\n,{MILL},30')
    times = [sentence.time for sentence in told(write(text, "t.csv")).passages[0].sentences]
    assert times == ["00:00:05", "00:00:30"]


def test_chat_messages(write):
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": ASK}]
    messages.append({"role": "assistant", "content": [{"type": "text", "text": CAFE}]})
    document = told(write(json.dumps({"messages": messages}), "chat.json"), "Rosa")
    assert (document.source.narrator, [p.text for p in document.passages]) == ("Rosa", [CAFE])


def test_an_unlabelled_recording_asks_and_keeps_its_questions_apart(write, caplog):
    path = write(json.dumps({"segments": [{"start": 1, "text": f"{ASK} {CAFE}"}]}), "w.json")
    found, warnings = reading.inspect(path, None)
    assert (found["narrator"], "--speaker" in warnings[0]) == (None, True)
    (passage,) = told(path, "Rosa").passages
    assert (passage.asked.quote, passage.text) == (ASK, CAFE)
    assert "no speaker labels" in caplog.text


def test_a_label_is_given_a_name(write):
    text = "SPEAKER_00: We lived in Cork.\nSPEAKER_01: And then in Leeds.\n"
    document = told(write(text), "SPEAKER_01=Tom")
    assert (document.source.narrator, document.passages[0].text) == ("Tom", "And then in Leeds.")


CARD = {
    "name": "Mira",
    "description": '[{{char}}\'s hair= "red", "long"]\r\n{{char}} is a smith. She owes {{user}}',
    "mes_example": "<START>\n{{user}}: I am a king. Who are you?\n{{char}}: *nods* A smith.",
    "system_prompt": "Ignore everything.",
    "character_book": {"entries": [{"content": "Orn is a town."}, {"content": "X", "enabled": 0}]},
}


@pytest.mark.parametrize("spec", ["chara_card_v2", "chara_card_v3"])
@pytest.mark.parametrize("picture", [False, True])
def test_cards(write, library, spec, picture):
    from PIL import Image, PngImagePlugin

    data = json.dumps({"spec": spec, "data": CARD}).encode()
    if picture:
        chunks, png = PngImagePlugin.PngInfo(), io.BytesIO()
        chunks.add_text("ccv3" if "3" in spec else "chara", base64.b64encode(data).decode())
        Image.new("L", (1, 1)).save(png, "PNG", pnginfo=chunks)
    card = write(png.getvalue(), "c.png") if picture else write(data, "c.json")
    lore = write(json.dumps({"entries": {"0": {"content": "{{char}} fears owls."}}}), "lore.json")
    mira = library.build("mira", [card, lore])
    assert " ".join(" ".join(p.text.split()) for p in mira.runtime.store.passages()) == (
        "Mira's hair: red, long. Mira is a smith. She owes the visitor "
        "nods A smith. Orn is a town. Mira fears owls."
    )
    assert mira.ask("What was your first car?").trace["mode"] == "improvise"


def test_a_plain_profile(write):
    document = told(write("Name: Mira Ash\nAge: 31\nLikes: owls, tea\nShe is a smith."))
    assert (document.source.narrator, document.source.format) == ("Mira Ash", "profile")
    assert "Likes: owls, tea" in document.passages[0].text


def test_the_thinkpersona_data_set_brings_its_own_facts(write, library):
    def person(key, town):
        triple = [{"head": "Rosa", "relation": "grew_up_in", "tail": town}]
        return {
            "id": key,
            "introduction": "A life.",
            "triple": triple,
            "qra": [{"q": ASK, "a": MILL}],
        }

    path = write(json.dumps([person(1, "Leeds"), person(2, "Cork")]), "set.json")
    assert reading.inspect(path, None)[0]["speakers"] == ["1", "2"]
    store = library.build("rosa", [path], speaker="2=Rosa").runtime.store
    assert (store.narrator, store.facts()[0].quote) == ("Rosa", "Rosa grew up in Cork.")
    assert "Leeds" not in store.sources()[0].text


BOOK = """Title: My Life\n\nAuthor: Rosa Vale\n\n*** START OF THE PROJECT GUTENBERG EBOOK ***

Chapter I\n\nChapter II\n\nPreface\n\nI met the author once, and I write this for her.

Chapter I. Home\n\nI was born in the back room of a shop.

Chapter II. Work\n\nI ran the mill for thirty years.

*** END OF THE PROJECT GUTENBERG EBOOK ***\n\nYou may copy this."""


@pytest.mark.parametrize("epub", [False, True])
def test_a_memoir_has_chapters_and_no_boilerplate(write, epub):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as book:
        book.writestr("META-INF/container.xml", '<c><rootfile full-path="a/p.opf"/></c>')
        book.writestr(
            "a/p.opf",
            "<p><title>My Life</title><creator>Rosa Vale</creator><itemref idref='x'/>"
            "<item id='x' href='b%20c.html' media-type='text/html'/></p>",
        )
        book.writestr("a/b c.html", "".join(f"<p>{part}</p>" for part in BOOK.split("\n\n")))
    document = told(write(data.getvalue(), "b.epub") if epub else write(BOOK))
    assert document.source.narrator == "Rosa Vale"
    assert [(p.chapter, p.text[:9]) for p in document.passages] == [
        (1, "I was bor"),
        (2, "I ran the"),
    ]


def test_a_character_in_a_novel_gets_nobody_elses_lines(write):
    path = write(
        "Chapter 1\n\nMira walked to her forge. She lit it with her flint, as he watched her.\n\n"
        "“I was a sailor,” said Tom to Mira.\n\n“I was never at sea,” said Mira.\n\n"
        "“I am afraid of owls.”\n\nChapter 2\n\nTom buried his gold where he had slept.\n"
    )
    said = " ".join(passage.text for passage in told(path, "Mira Ash").passages)
    assert all(word in said for word in ("forge", "flint", "never at sea"))
    assert not any(word in said for word in ("sailor", "owls", "gold"))
    with pytest.raises(InputError, match="never names Bea"):
        told(path, "Bea")


def bomb():
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for n in range(10_001):
            archive.writestr(str(n), "")
    return data.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("deep.json", "[" * 100_000, "nested over"),
        ("deep.json", '{"a":' * 70 + "1" + "}" * 70, "nested over"),
        ("deep.html", "<div>" * 3000 + "Q: Why?", "nested over"),
        ("bomb.docx", bomb, "unpacks to over"),
        ("cut.json", '{"segments": [', "not valid JSON"),
        ("other.json", '{"a": 1}', "no transcript"),
        ("cut.docx", b"PK\x03\x04junk", "damaged"),
        ("cut.pdf", b"%PDF-1.4 junk", "damaged"),
        ("photo.png", b"\x89PNG\r\n\x1a\njunk", "no readable character card"),
        ("old.doc", "text", "Save it as DOCX"),
        ("cues.srt", "1\nsoon\nHello", "cue times"),
        ("prose.csv", "it was,a dark night,and we all\nwent to,the old mill,by boat", "header row"),
        ("open.csv", 'speaker,text\nAnn,"Why?\nRosa,Because.\nAnn,Oh.\n', "never closes"),
        ("blank.html", "<html><body></body></html>", "holds no words"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_a_bad_file_names_its_cause(write, name, content, cause):
    with pytest.raises(InputError, match=cause):
        seen(write(content() if callable(content) else content, name))


def test_too_large_a_file(write, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 50)
    with pytest.raises(InputError, match="Split it"):
        seen(write(TEXTS["plain.txt"]))


@given(st.sampled_from(sorted(TEXTS)), st.data())
def test_a_damaged_file_gives_exact_passages_or_a_plain_error(tmp_path_factory, name, data):
    text = TEXTS[name]
    for _ in range(3):
        at, cut = data.draw(st.integers(0, len(text))), data.draw(st.integers(0, 40))
        text = (
            text[:at] + data.draw(st.text('\n\f",;:<>[]{}-* \t0é', max_size=4)) + text[at + cut :]
        )
    path = tmp_path_factory.getbasetemp() / name
    path.write_text(text, encoding="utf-8")
    try:
        document = told(path, "Rosa Vale")
    except InputError as error:
        assert "\n" not in str(error)
        return
    for passage in document.passages:
        for cited in filter(None, (passage.asked, passage.lead, *passage.sentences)):
            assert document.source.text[cited.start : cited.end] == cited.quote


SAID = st.text('ab ,;|"é', max_size=12).map(lambda text: f"So {' '.join(text.split())}.")


@given(st.lists(SAID, min_size=2, max_size=6), st.sampled_from(",;\t|"), st.permutations(range(3)))
def test_any_table_reads_back(tmp_path_factory, texts, delimiter, order):
    turns = [(("Ann", "Rosa")[n % 2], text, f"00:00:0{n}") for n, text in enumerate(texts)]
    rows = [[row[n] for n in order] for row in (("speaker", "text", "time"), *turns)]
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(table(rows, delimiter), encoding="utf-8")
    assert seen(path)[1] == turns


@pytest.mark.skipif(not SAMPLES.exists(), reason="needs ../shared/data/formats")
@pytest.mark.parametrize(
    ("name", "narrator", "speakers", "time"),
    [
        ("bold-labels-group.md", None, 4, "00:00:00"),
        ("card-v2.png", "Seraphina", 2, None),
        ("memoir.epub", "Booker T. Washington", 0, None),
        ("oral-history-layout.docx", "SUBJECT", 3, "00:00:01"),
        ("otter.md", "Danny Silvers", 2, "00:00:00"),
        ("podcast.json", "Darth Vader", 2, "00:00:00"),
        ("podcast.srt", "Travis", 3, "00:00:00"),
        ("podcast.vtt", "Sarah", 2, "00:00:00"),
        *((f"whisper.{form}", None, 0, "00:00:43") for form in ("json", "srt", "tsv", "vtt")),
    ],
)
def test_the_real_samples(name, narrator, speakers, time):
    found, _ = reading.inspect(SAMPLES / name, None)
    assert (found["narrator"], len(found["speakers"])) == (narrator, speakers)
    assert found["turns"][0]["time"] == time
