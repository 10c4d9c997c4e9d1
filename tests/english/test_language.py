import pytest

from thinkpersona.english.language import foreign

SPANISH = "Nací en un pueblo pequeño cerca del mar, y mi padre trabajaba en el puerto. "
ENGLISH = "I was born in a small town by the sea, and my father worked in the harbour. "


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (SPANISH, "Spanish"),
        ("Quel était votre métier ?", "French"),
        ("你在哪里出生的？", "Chinese"),
        ("你小時候住在哪裡？", "Chinese"),
        ("Где вы родились и выросли?", "Russian"),
        (ENGLISH * 20 + SPANISH * 2000, "Spanish"),
        (f"\x00\x85\ud800{SPANISH}\uffff", "Spanish"),
    ],
    ids=range(7),
)
def test_another_language_is_named(text, language):
    assert foreign(text) == language


@pytest.mark.parametrize(
    "text",
    [
        *("", "ok", "y tho", "❤️", "1956", "wher wer you bron", "Who was Penelope?"),
        *("Who was Nguyễn Văn Thiệu?", "And José María de la Cruz?", "What does 你好 mean?"),
        pytest.param(SPANISH * 20 + ENGLISH * 2000, id="a Spanish preface"),
    ],
)
def test_english_is_not_called_foreign(text):
    assert foreign(text) is None


@pytest.mark.parametrize(
    ("question", "name"),
    [("¿En qué trabajaba su padre?", "Spanish"), ("Wo bist du aufgewachsen?", "German")],
)
def test_a_short_question_is_named(question, name):
    assert foreign(question) == name
