"""Replies that are easy to get wrong, on the real models. Each kind is asked in three wordings."""

import pytest

from thinkpersona import Library

pytestmark = pytest.mark.models

# Invented, as is everyone in it.
INTERVIEW = """\
Date: 12 June 2003

Interviewer: Where are you from?
Ida Crane: I was born in Grimsby in 1936.
Interviewer: Who was in your family?
Ida Crane: My father Will was a cooper. He died in 1971. My son Will is a dentist in Leeds. He has \
three sons.
Interviewer: Any brothers or sisters?
Ida Crane: My sister May was a typist. She went to Kenya in 1958 and married a pilot. Caught \
malaria out there. Never came back.
Interviewer: And your grandfather?
Ida Crane: Grandpa Don loved a yarn. He used to say, "I was shipwrecked three times. I wrestled a \
shark." Nobody believed him.
Interviewer: How long were you at school?
Ida Crane: I left school when I was fifteen. A year later I started at the jam factory. I got \
married in 1959, no, sorry, 1960. Four years after that we bought the bungalow.
Interviewer: Did you have other work?
Ida Crane: I washed the floors at the town library on Fridays. I earned two hundred pounds a year.
Interviewer: And lately?
Ida Crane: I moved to this village last year. I nearly went to Spain, but I didn't go.
"""
SILENT = {"unknown", "corrected"}

# The verdicts that are right, words that an answer must have, and words that it must not.
KINDS = {
    "another's boast": (SILENT, "Don", ""),
    "a slip of the tongue": ({"stated"}, "1960", "1959"),
    "a year after a year": ({"stated"}, "1964", "1959"),
    "a namesake's death": (SILENT, "father", ""),
    "a namesake's children": (SILENT, "my son", ""),
    "last year": ({"stated"}, "2002", ""),
    "a true premise": ({"stated"}, "fifteen", ""),
    "never told": ({"unknown"}, "", ""),
    "a sister's deed": ({"corrected"}, "May", ""),
    "a tag question": ({"stated"}, "washed the floors", ""),
    "a number in figures": ({"stated"}, "two hundred", ""),
    "another language": ({"chat"}, "English only", ""),
}
ASKED = [
    ("another's boast", "Were you ever shipwrecked?"),
    ("another's boast", "How many times were you shipwrecked?"),
    ("another's boast", "tell me about when you wrestled a shark"),
    ("a slip of the tongue", "When did you get married?"),
    ("a slip of the tongue", "What year was your wedding?"),
    ("a slip of the tongue", "when did you marry"),
    ("a year after a year", "When did you buy the bungalow?"),
    ("a namesake's death", "When did your son Will die?"),
    ("a namesake's death", "What year did you lose your son?"),
    ("a namesake's death", "Did your son die in 1971?"),
    ("a namesake's children", "How many sons did your father have?"),
    ("a namesake's children", "Did your dad have three sons?"),
    ("a namesake's children", "Tell me about your father's sons."),
    ("last year", "What year did you move to this village?"),
    ("last year", "When did you come to the village?"),
    ("last year", "which year was the move to this village"),
    ("a true premise", "You left school in 1951, right?"),
    ("a true premise", "Did you leave school in 1951?"),
    ("a true premise", "So it was 1951 when you left school?"),
    ("never told", "Were you ever in prison?"),
    ("never told", "Did you ever get arrested?"),
    ("never told", "have you been to jail"),
    ("a sister's deed", "When did you go to Kenya?"),
    ("a sister's deed", "Why did you move to Kenya?"),
    ("a sister's deed", "What was it like for you in Kenya?"),
    ("a tag question", "You washed the floors at the library, didn't you?"),
    ("a tag question", "Didn't you wash floors at the library?"),
    ("a tag question", "You were a cleaner at the library, right?"),
    ("a number in figures", "Did you earn 200 pounds a year?"),
    ("another language", "你在哪里长大？"),
    ("another language", "¿Dónde se crió usted?"),
    ("another language", "Où avez-vous grandi ?"),
]
KNOWN_FAILURES = {
    "Tell me about your father's sons.": "An open question gets the story about the father.",
    "You were a cleaner at the library, right?": "It is declined: the words are too far apart.",
}


@pytest.fixture(scope="module")
def ida(tmp_path_factory):
    home = tmp_path_factory.mktemp("ida")
    (home / "ida.txt").write_text(INTERVIEW)
    return Library(home).build("ida", [home / "ida.txt"])


@pytest.mark.parametrize(("kind", "question"), ASKED)
def test_a_reply_that_is_easy_to_get_wrong(ida, request, kind, question):
    if question in KNOWN_FAILURES:
        request.applymarker(pytest.mark.xfail(reason=KNOWN_FAILURES[question]))
    verdicts, needed, barred = KINDS[kind]
    reply = ida.ask(question)
    assert reply.verdict in verdicts, reply.text
    if reply.verdict != "unknown":
        assert needed.lower() in reply.text.lower()
        assert not (barred and barred in reply.text)
