"""One invented dialogue, as each program saves it."""

import csv
import html
import io
import json
import textwrap
import zipfile
from typing import NamedTuple


class Said(NamedTuple):
    speaker: str
    text: str
    second: int


def fields(said):
    minutes, seconds = divmod(said.second, 60)
    return {
        "s": said.speaker,
        "t": said.text,
        "e": html.escape(said.text, quote=False),
        "wrapped": textwrap.fill(said.text, 60),
        "c": f"00:{minutes:02}:{seconds:02}",
        "m": f"{minutes}:{seconds:02}",
        "mm": f"{minutes:02}:{seconds:02}",
        "spelled": f"{minutes} minutes {seconds} seconds",
        "hour": f"{10 + minutes}:{seconds:02}",
        "n": said.second,
    }


def each(form, glue="\n\n", head="", foot=""):
    return lambda talk: head + glue.join(form.format(**fields(said)) for said in talk) + "\n" + foot


def zipped(parts):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return data.getvalue()


def docx(body):
    space = "http://schemas.openxmlformats.org/"
    link = f'Type="{space}officeDocument/2006/relationships/officeDocument"'
    root = f'w:document xmlns:w="{space}wordprocessingml/2006/main"'
    return zipped(
        {
            "[Content_Types].xml": "<Types/>",
            "_rels/.rels": f'<R><Relationship {link} Target="word/document.xml"/></R>',
            "word/document.xml": f"<{root}><w:body>{body}</w:body></w:document>",
        }
    )


def paragraph(text):
    lines = (f"<w:t>{html.escape(line)}</w:t>" for line in text.split("\n"))
    return f"<w:p><w:r>{'<w:br/>'.join(lines)}</w:r></w:p>"


def odt(body):
    space = "urn:oasis:names:tc:opendocument:xmlns"
    root = (
        f'office:document-content xmlns:office="{space}:office:1.0" xmlns:text="{space}:text:1.0"'
    )
    content = f"<{root}><office:body><office:text>{body}</office:text></office:body>"
    return zipped({"content.xml": f"{content}</office:document-content>"})


def teams_docx(talk):
    first = talk[0].speaker
    blocks = ["Life story-20240312_100102-Meeting Recording", "March 12, 2024, 10:01AM", "14m 2s"]
    blocks += [f"\n{first} started transcription"]
    blocks += ["\n{s}   {m}\n{t}".format(**fields(said)) for said in talk]
    return docx("".join(map(paragraph, [*blocks, f"\n{first} stopped transcription"])))


def table_docx(talk):
    cell = "<w:tc>{}</w:tc>".format
    rows = (f"<w:tr>{cell(paragraph(s))}{cell(paragraph(t))}</w:tr>" for s, t, _ in talk)
    return docx(f"<w:tbl>{''.join(rows)}</w:tbl>")


def written_odt(talk):
    form = "<text:p><text:span>{}:</text:span><text:tab/>{}</text:p>"
    return odt("".join(form.format(html.escape(s), html.escape(t)) for s, t, _ in talk))


def rtf(talk):
    def coded(text):
        units = memoryview(text.encode("utf-16-le")).cast("h")
        return "".join(chr(unit) if 0 < unit < 128 else rf"\u{unit}?" for unit in units)

    body = "".join(rf"{{\b {coded(s)}:}} {coded(t)}\par" + "\n" for s, t, _ in talk)
    return rf"{{\rtf1\ansi{{\fonttbl{{\f0 Times;}}}}{{\header Mill Voices\par}}{body}}}"


def sheet(talk):
    out = io.StringIO()
    csv.writer(out).writerows([("Speaker", "Text", "Start"), *talk])
    return out.getvalue()


def assembly(talk):
    rows = [{"speaker": s, "text": t, "start": 1000 * n, "words": []} for s, t, n in talk]
    return json.dumps({"text": " ".join(said.text for said in talk), "utterances": rows})


def deepgram(talk):
    heard = [
        {"word": word.lower().strip(".?,"), "punctuated_word": word, "start": n, "speaker": s}
        for s, t, n in talk
        for word in t.split()
    ]
    best = {"transcript": " ".join(said.text for said in talk), "words": heard}
    return json.dumps({"metadata": {}, "results": {"channels": [{"alternatives": [best]}]}})


def ohms(talk):
    text = html.escape(each("{s}: {t}")(talk))
    return f"<ROOT><record><title>A life</title><transcript>{text}</transcript></record></ROOT>"


_IPHONE = each("[2/3/21, {hour}:10\u202fAM] {s}: {t}", "\r\n")
LAYOUTS = {
    "colon.txt": each("{s}: {t}"),
    "tight.txt": each("{s}: {t}", "\n"),
    "wrapped.txt": each("{s}: {wrapped}"),
    "above.txt": each("{s}:\n{wrapped}"),
    "tab.txt": each("{s}\t{t}", "\n"),
    "dash.txt": each("{s} - {t}"),
    "brackets.txt": each("[{s}] {t}"),
    "bold.md": each("**{s}:** {t}", head="# A life\n\n"),
    "headings.md": each("### {s}\n\n{t}"),
    "rev.txt": each("{s} ({mm}):\n{t}"),
    "descript.txt": each("[{c}] {s}: {t}"),
    "word.txt": each("{c} {s}\n{t}", head="Audio file\nlife.m4a\nTranscript\n"),
    "otter.txt": each("{s}  {m}  \n{t}", foot="\nTranscribed by https://otter.ai\n"),
    "otter-untimed.txt": each("{s}  \n{t}", foot="\nTranscribed by https://otter.ai\n"),
    "zoom.txt": each("[{s}] {c}\n{t}"),
    "zoom-chat.txt": each("{c} From {s} to Everyone:\n\t{t}", "\n"),
    "zoom.vtt": each("{n}\n{c}.000 --> {c}.900\n{s}: {t}", head="WEBVTT\n\n"),
    "teams-copied.txt": each("{s}\n{spelled}{m}\n{s} {spelled}\n{t}", "\n"),
    "teams-old.txt": each("{c}.0 --> {c}.9\n{s}\n{t}", "\n"),
    "teams.vtt": each("ab-12/{n}-0\n{c}.000 --> {c}.900\n<v {s}>{e}</v>", head="WEBVTT\n\n"),
    "teams.docx": teams_docx,
    "meet.txt": each(
        "{s}: {t}", "\n", "Transcript\n00:00:00\n\n", "Meeting ended after 00:30:00\n"
    ),
    "labels.srt": each("{n}\n{c},000 --> {c},900\n{s}: {wrapped}"),
    "webex.vtt": each('{n} "{s}" (123)\n{c}.000 --> {c}.900\n{e}', head="WEBVTT\n\n"),
    "premiere.txt": each("{c}:00 - {c}:20\n{s}\n{t}"),
    "youtube.sbv": each("0:{mm}.000,0:{mm}.900\n{s}: {t}"),
    "android.txt": each("03/02/2021, {hour} - {s}: {t}", "\n"),
    "iphone.zip": lambda talk: zipped({"_chat.txt": _IPHONE(talk), "photo.jpg": b"\xff\xd8"}),
    "table.docx": table_docx,
    "written.odt": written_odt,
    "written.rtf": rtf,
    "sheet.csv": sheet,
    "assembly.json": assembly,
    "deepgram.json": deepgram,
    "ohms.xml": ohms,
}
