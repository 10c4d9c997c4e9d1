"""What nobody said, and what somebody else said, is never among the narrator's passages."""

import json

import pytest

from tests.graph_builder import layouts
from tests.graph_builder.layouts import LAYOUTS, Said, paragraph
from thinkpersona import InputError
from thinkpersona.graph_builder import reading

WHERE, WORK = "I was a dentist in Lagos. Where did you grow up?", "What was your job?"
TOWN, JOB = "I grew up in Whitby, above the chandlery.", "I was a telephone operator for years."
HERS = f"{TOWN} {JOB}"
TALK = f"OKAFOR: {WHERE}\n\nMARSH: {TOWN}\n\nOKAFOR: {WORK}\n\nMARSH: {JOB}\n"
NOTE = "I went there with my own husband."


def talk(asker, teller):
    turns = zip((asker, teller) * 2, (WHERE, TOWN, WORK, JOB), strict=True)
    return [Said(*turn, 2 + 5 * n) for n, turn in enumerate(turns)]


def vtt(*cues):
    timed = (f"00:00:{n:02}.000 --> 00:00:{n:02}.900\n{cue}\n" for n, cue in enumerate(cues, 1))
    return "WEBVTT\n\n" + "\n".join(timed)


def said(path, speaker=None):
    document = reading.read(path, speaker=speaker, recorded=None, known=None)
    return " ".join(" ".join(passage.text for passage in document.passages).split())


def left_out(path):
    return " ".join(part["text"] for part in reading.inspect(path, None)[0]["left_out"])


LABELLED = {
    "device.vtt": LAYOUTS["zoom.vtt"](talk("Mary's iPhone", "edna marsh")),
    "surname.txt": LAYOUTS["zoom.txt"](talk("Okafor, Mary Jane", "Marsh, Edna")),
    "department.docx": LAYOUTS["teams.docx"](talk("Okafor, Mary (Archives)", "Edna Marsh")),
    "spelled.txt": LAYOUTS["teams-copied.txt"](talk("Mary Okafor", "Edna Marsh")),
    "untimed.txt": LAYOUTS["otter-untimed.txt"](talk("Mary Okafor", "Edna Marsh")),
    "letters.json": LAYOUTS["assembly.json"](talk("A", "B")),
    "numbers.json": LAYOUTS["deepgram.json"](talk(0, 1)),
    "alike.txt": LAYOUTS["colon.txt"](talk("Edna Marsh", "Edna")),
    "cover.txt": 'A LIFE\n\nHonours\nLecture: "On the wire", at the hall.\n\nABSTRACT\nShe grew up.'
    f"\n\nINTERVIEWEE: Edna Marsh\nINTERVIEWER: Mary Okafor\nDATE: 4 May 1998\n\n{TALK}",
    "second-cover.txt": TALK.replace(
        f"OKAFOR: {WORK}", f"Session Two\nDate: 5 May 1998\nPlace: York\n\n{NOTE}\n\nOKAFOR: {WORK}"
    ),
    "back.txt": f"{TALK}\n[END OF INTERVIEW]\n\nNOTES\n\n1. {NOTE}\n\nINDEX\n\nWhitby, 1\n",
    "rule.txt": f"{TALK}\n-----\n{NOTE}\n",
    "afterword.txt": f"{TALK}\nAfterword\n{NOTE}\n",
    "ended.txt": f"{TALK}\n[End of recording]\n\n{NOTE}\n",
    "copyright.txt": f"{TALK}\n© 1998 Harbour Voices. {NOTE}\n",
    "endnotes.txt": f"{TALK}\n1. {NOTE}\n",
    "index.txt": f"{TALK}\nLagos, 1\nWhitby, 1, 2\nYork, 3-4\n",
    "aside.txt": TALK.replace(TOWN, f"{TOWN} (Interviewer: {NOTE})"),
    "pasted.txt": LAYOUTS["android.txt"](
        [*talk("Tilly", "Gran"), Said("Gran", f"[2/2, 10:01] Bob: {NOTE}", 30)]
    ),
    "footnote.txt": f"{TALK}\n[1] {NOTE}\n",
    "section.txt": TALK.replace(f"{TOWN}\n", f"{TOWN}\n\n[End of Tape 1]\n\nYears at Work\n"),
    "numbered.txt": "".join(
        f"{n:>3}  {line}\n" for n, line in enumerate(TALK.replace(", ", ",\n").split("\n"), 1)
    ),
    "overlap.txt": TALK.replace("Whitby, ", f"Whitby, //OKAFOR: {NOTE}// "),
    "dashes.txt": f"Entrevistadora (E): ¿Dónde?\n\n-\xa0{TOWN}\n\nE: Yo no. ¿Y?\n\n- {JOB}",
    "noscribe.html": "<html><p>edna</p><p>Made with noScribe<br>Recording: /tapes/my edna.m4a<br>"
    f"(Language: English | Timestamps: 1)</p><p>S00: [00:00:00] {WHERE}</p><p>S01: [00:00:03] "
    f"{TOWN} //S00: {NOTE}// {JOB}</p><p>S00: [00:00:14] Was it?</p></html>",
    "answers-only.txt": TALK.replace("OKAFOR: ", ""),
    "nameless.txt": LAYOUTS["otter.txt"](talk("Mary", "Edna")).replace(
        f"{TOWN}\n", f"{TOWN}\n\n0:09\n{NOTE}\n"
    ),
    "nameless.vtt": vtt(
        f"Mary: {WHERE}", f"Edna: {TOWN}", "Oh my.", f"Mary: {WORK}", "Mary: Well?", f"Edna: {JOB}"
    ),
    "marks.vtt": vtt(WHERE, f"&gt;&gt; {TOWN}", f"&gt;&gt; {NOTE}", f"&gt;&gt; {JOB}"),
    "brackets.vtt": vtt(f"- [Mary] {WHERE}\n- [Edna] {TOWN}", JOB),
    "android.txt": f"3/2/21, 18:02 - Calls are encrypted.\n3/2/21, 18:02 - Tilly: {WHERE}\n"
    f"3/2/21, 18:05 - Gran: {TOWN}\n{JOB}\n3/2/21, 18:06 - Gran: <Media omitted>\n"
    '3/2/21, 18:07 - Tilly changed the subject to "Gran: a life"\n3/2/21, 18:08 - Tilly: Why?\n',
    "iphone.zip": LAYOUTS["iphone.zip"](
        [*talk("~\u202fTilly", "Gran"), Said("Gran", "\u200eimage omitted", 30)]
    ),
    "record.xml": f"<ROOT><record><interviewee>Edna Marsh</interviewee><transcript>{TALK.strip()}"
    f"[[footnote]]1[[/footnote]]\n[[footnotes]][[note]]{NOTE}[[/note]][[/footnotes]]</transcript>"
    "<rights>All rights are ours.</rights></record></ROOT>",
    "control.docx": layouts.docx(
        paragraph(f"Mary: {WHERE}")
        + f"<w:sdt><w:sdtContent>{paragraph(f'Edna: {TOWN}')}</w:sdtContent></w:sdt>"
        + f"<w:p><w:r><w:pict><w:txbxContent>{paragraph(NOTE)}</w:txbxContent></w:pict></w:r>"
        + f"<w:r><w:rPr><w:vanish/></w:rPr><w:t>{NOTE}</w:t></w:r></w:p>"
        + paragraph(f"Mary: {WORK}")
        + f"<w:p><w:ins><w:r><w:t>Edna: {JOB}</w:t></w:r></w:ins>"
        + "<w:del><w:r><w:delText>A cook.</w:delText></w:r></w:del></w:p>"
    ),
    "comment.odt": layouts.odt(
        f"<text:p>Mary: {WHERE}</text:p><text:p>Edna: {TOWN}<office:annotation><text:p>{NOTE}"
        f"</text:p></office:annotation><text:s/>{JOB}</text:p>"
    ),
}


@pytest.mark.parametrize("name", LABELLED)
def test_the_narrator_is_found_and_gets_only_her_words(write, name):
    assert said(write(LABELLED[name], name)) == HERS


@pytest.mark.parametrize(
    "name", ["second-cover.txt", "back.txt", "record.xml", "control.docx", "comment.odt"]
)
def test_what_is_left_out_is_shown(write, name):
    assert NOTE in left_out(write(LABELLED[name], name))


@pytest.mark.parametrize("name", ["answers-only.txt", "nameless.txt", "nameless.vtt", "marks.vtt"])
def test_a_guess_comes_with_a_warning(write, name):
    assert reading.inspect(write(LABELLED[name], name), None)[1]
    assert not reading.inspect(write(TALK), None)[1]


def test_a_file_in_two_encodings_is_called_garbled(write):
    path = write(f"{TALK}Café life.".encode() + " It’s so.".encode("cp1252"))
    assert "garbled" in reading.inspect(path, None)[1][0]


def test_colour_codes_come_with_a_warning(write):
    path = write(f"{TALK}\n\x1b[32mOKAFOR: {NOTE}\x1b[0m\n{TALK}")
    assert any("colour" in warning for warning in reading.inspect(path, None)[1])


def test_a_sentence_that_breaks_off_at_a_time_is_no_heading(write):
    path = write(TALK.replace(TOWN, f"{TOWN}\n\nAnd [01:49:00]"))
    assert said(path) == f"{TOWN} And [01:49:00] {JOB}"


def test_rolling_captions_give_each_line_once(write):
    lines = [
        "so where did you grow up",
        "i<00:00:04.000><c> grew</c> up in",
        "whitby",
        "by the sea",
    ]
    cues = []
    for above, line in zip([" ", *lines], lines, strict=False):
        cues += [f"{above}\n{line}", f"{line}\n "]
    assert said(write(vtt(*cues), "auto.vtt"), "Edna") == "i grew up in whitby by the sea"


def test_captions_that_slide_by_words_give_each_word_once(write):
    cues = vtt("I grew up in Whitby", "up in Whitby by the sea", "by the sea with Peg")
    assert said(write(cues, "live.vtt"), "Edna") == "I grew up in Whitby by the sea with Peg"


def test_a_credit_is_left_out_but_words_like_it_stay(write):
    told = "We had to\nsubscribe to the paper.\n"
    assert said(write(f"{told}Thanks for watching!\n"), "Edna") == " ".join(told.split())


@pytest.mark.parametrize("form", ["[00:0{0}.000 --> 00:0{0}.900]  {1}\n", "0:0{0}\n{1}\n"])
def test_times_and_silence_stay_out_of_the_quotes(write, form):
    lines = [
        WHERE,
        *TOWN.partition("above")[:2],
        "the chandlery.",
        WORK,
        JOB,
        "Thanks for watching!",
    ]
    path = write("".join(form.format(*line) for line in enumerate(lines)))
    document = reading.read(path, speaker="Edna", recorded=None, known=None)
    assert [passage.text for passage in document.passages] == [TOWN, JOB]
    found, warnings = reading.inspect(path, "Edna")
    assert (found["turns"][0]["speaker"], "no speaker labels" in warnings[0]) == (
        "Interviewer",
        True,
    )


@pytest.mark.parametrize(
    "text",
    [
        f"{WHERE}\n\n{TOWN}\n\n{WORK}\n\n{JOB}\n",
        f"{WHERE} {TOWN} {WORK} {JOB}\n",
        f"Mary Go on.\nEdna {TOWN}\nMary Oh.\nEdna {JOB}\n",
    ],
)
def test_a_dialogue_without_labels_stops_unless_the_user_insists(write, text):
    path = write(text)
    with pytest.raises(InputError, match=r"looks like a dialogue.*all=NAME"):
        said(path, "Edna")
    document = reading.read(path, speaker="all=Edna", recorded=None, known=None)
    assert (document.source.narrator, said(path, "all=Edna")) == ("Edna", " ".join(text.split()))
    reading.check_speaker(document.source, "all=Edna")


def test_a_story_that_quotes_questions_is_no_dialogue(write):
    text = f"{TOWN}\n\n“Where do you live?”\n\nI told him.\n\n“Can you dance?”\n\n{JOB}\n"
    assert said(write(text), "Edna") == " ".join(text.split())


def printed(path, pages):
    """Each page is a list of (x, y, size, text), in millimetres from the top left."""
    from fpdf import FPDF

    document = FPDF()
    for number, page in enumerate(pages, 1):
        document.add_page()
        head = [(20, 10, 11, "Address: 3 Quay Lane."), (20, 15, 11, "Harbour Voices Trust")]
        for x, y, size, text in (*page, *head, (100, 285, 11, f"Page {number}")):
            document.set_font("Helvetica", size=size)
            document.text(x, y, text)
        with document.rotation(45, 105, 150):
            document.text(60, 150, "DRAFT")
    document.output(path)
    return path


def column(lines, x=30, top=40):
    return [(x, top + 6 * n, 11, line) for n, line in enumerate(lines)]


ROWS = TALK.replace(", ", ",\n").replace("\n\n", "\n").splitlines()
PAGES = {
    "line numbers": [column(rows) + column("123"[: len(rows)], 20) for rows in (ROWS[:3], ROWS[3:])]
    + [column(["OKAFOR: Is that", "all there", "is to it?"]) + column("123", 20)],
    "footnote": [[*column(ROWS[:2]), (30, 250, 8, f"1 {NOTE}")], column(ROWS[2:])],
    "margin": [
        column([question, answer], 60) + column(["Okafor", "Marsh"])
        for question, answer in ((WHERE, TOWN), (WORK, JOB))
    ],
    "times": [
        column([f"01:00:04 {WHERE}", f"01:00:09 {TOWN}"]),
        column([f"01:00:30 {WORK}", f"01:00:34 {JOB}"]),
    ],
}


@pytest.mark.parametrize("kind", PAGES)
def test_a_pdf_keeps_only_its_running_text(tmp_path, kind):
    path = printed(tmp_path / "talk.pdf", PAGES[kind])
    assert said(path, "Edna Marsh") == HERS
    assert "Quay Lane" in left_out(path)


def test_a_card_has_no_raw_macros(write):
    card = {
        "name": "Mira",
        "description": "{{char}} likes {{random: tea, ale}} and {{pick::{{user}}::owls}}. "
        "It is {{time}} now. {{setvar::x::1}}She is a smith.",
        "mes_example": "{{user}}: Hello {{// a comment}}I am a king.\nTom: I sail.\n{{char}}: Hm.",
    }
    data = json.dumps({"spec": "chara_card_v3", "data": card})
    path = write(layouts.zipped({"card.json": data}), "mira.charx")
    assert said(path) == "Mira likes tea and the visitor. She is a smith. Hm."
    assert left_out(path) == "It is … now."


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("photos.zip", layouts.zipped({"a.jpg": "x"}), "no document or WhatsApp chat"),
        ("other.xml", "<feed/>", "not one OHMS record"),
        ("index.xml", "<ROOT><record><transcript/></record></ROOT>", "with no transcript"),
        ("cut.xml", "<ROOT><record>", "damaged"),
        ("cut.odt", layouts.zipped({"content.xml": "<a"}), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 12 else "",
)
def test_a_bad_file_names_its_cause(write, name, content, cause):
    with pytest.raises(InputError, match=cause):
        said(write(content, name))
