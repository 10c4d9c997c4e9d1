"""From the scripted analyst's marks to a life. Every text here is invented."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.scripted import embed
from thinkpersona.graph.life import SOMEBODY
from thinkpersona.graph.marks import PHRASE_KINDS, Marks, Phrase
from thinkpersona.graph.schema import Passage, Source, Span
from thinkpersona.graph_builder import forgetting
from thinkpersona.graph_builder.corrections import Editor
from thinkpersona.graph_builder.life import notes, people, periods, stories, voices, years

FRAMED = """\
Ines Duarte sat on her porch when I called. Ines was born in Faro in 1880. She keeps bees and
sells the honey. Her sister keeps none.

"I was a weaver," she said, "until my eyes failed. My uncle told us, 'I once met the king. I shook
his hand.' We laughed at him."

"Do you miss it?" I asked.

"Never for a day. I like my bees," said Ines.
"""


@pytest.fixture
def told(library, write):
    def told(*answers, recorded=1998):
        text = "".join(f"Q: {a}\n" if a.endswith("?") else f"A: {a}\n" for a in ("So?", *answers))
        return library.build("one", [write(text)], recorded=recorded)

    return told


def said(life, words):
    (found,) = (each for each in life.statements if words in each.cited.quote)
    return found


def about(life, words):
    key = said(life, words).about
    return (person.name, person.role) if (person := life.person(key)) else key


def year(life, words):
    when = said(life, words).when
    return when and (when.year, when.how)


def test_namesakes_are_kept_apart_and_pronouns_find_them(told):
    life = told(
        "My father Tom was a net mender. He died in 1960. My son, Tom, is a vet. He has a boat.",
        "What else?",
        "Dad sang. I admired Tom Paine.",
    ).runtime.store.life()
    assert [(p.name, p.role) for p in life.people] == [
        ("Tom", "father"),
        ("Tom", "son"),
        ("Tom Paine", ""),
    ]
    assert about(life, "died") == about(life, "sang") == ("Tom", "father")
    assert about(life, "boat") == ("Tom", "son")
    assert said(life, "died").antecedent == said(life, "mender").cited
    assert (year(life, "mender"), said(life, "admired").about) == (None, "")


@pytest.mark.parametrize(
    ("text", "people"),
    [
        ("Luis was my foreman.", [("Luis", "foreman")]),
        ("My boss at the time was Mr. Haskell. Haskell drank.", [("Mr. Haskell", "boss")]),
        ("I married Carl in June. He was tall.", [("Carl", "husband")]),
        ("I met a girl named Ines. She sang. We got married.", [("Ines", "wife")]),
        ("We had two sons, Luis and Carl.", [("Luis", "son"), ("Carl", "son")]),
        (
            "My wife had a brother. Her brother drank. His name was Luis.",
            [("", "wife"), ("Luis", "wife's brother")],
        ),
        ("My brother Carl left. I married Carl.", [("Carl", "brother"), ("Carl", "husband")]),
        (
            "My brother-in-law Luis and my brother fished.",
            [("Luis", "brother-in-law"), ("", "brother")],
        ),
        ("I nearly married Carl.", [("Carl", "")]),
        ("I did my teacher training.", []),
        ("Walt Rowe was the best foreman I ever had.", [("Walt Rowe", "foreman")]),
        ("I wrote to Peg [M.] Rowe.", [("Peg Rowe", "")]),
        (
            "I married Peg. The doctor sent for me. She asked for her brother. His name was Walt.",
            [("Peg", "wife"), ("Walt", "wife's brother")],
        ),
    ],
)
def test_ties(told, text, people):
    assert [(p.name, p.role) for p in told(text).runtime.store.life().people] == people


def test_a_deed_stays_with_its_doer(told):
    life = told(
        "My sister Peg was a nurse. Broke her hip out there. My sister and I wrote.",
        "And your uncle?",
        "He kept goats. One day a man came. He stole one.",
    ).runtime.store.life()
    assert (about(life, "hip"), about(life, "wrote")) == (("Peg", "sister"), "")
    assert (about(life, "goats"), about(life, "stole")) == (("", "uncle"), SOMEBODY)
    assert said(life, "goats").antecedent.quote == "And your uncle?"


def test_a_description_is_no_second_person(told):
    life = told(
        "My boss was Walt Rowe, a sour old man. He drank. It rained. He swore."
    ).runtime.store.life()
    assert about(life, "drank") == about(life, "swore") == ("Walt Rowe", "boss")


@pytest.mark.parametrize("marks", ['""', "“”", "''"])
def test_a_boast_is_its_speakers(told, marks):
    text = "Uncle Walt talked. He'd say, {}I sank twice. I swam home.{} I said, {}I know.{} I left."
    life = told(text.format(*marks * 2)).runtime.store.life()
    assert [each.voice for each in life.statements] == ["own", "reported", "reported", "own", "own"]
    assert about(life, "sank") == about(life, "swam") == ("Uncle Walt", "uncle")


@pytest.mark.parametrize(
    ("text", "voices"),
    [
        ("I fell for it 'hook and line.' I left.", ["own", "own"]),
        ('Peg swore. "Get out!" Peg shouted.', ["own", "reported", "own"]),
        ("If he asked me, I would stay.", ["own"]),
        (
            'I was sent in one wet day to take down a letter, and he said, "Sit. I sank twice."',
            ["own", "reported"],
        ),
    ],
)
def test_whose_words(told, text, voices):
    assert [each.voice for each in told(text).runtime.store.life().statements] == voices


def test_a_writers_slips_lose_none_of_the_narrators_words(library, write):
    text = FRAMED + (
        '\n"After the flood," Ines said," a tramp came to my door."\n\n'
        'Ines was christened "Ines" by a monk.\n'
    )
    life = library.build("ines", [write(text)], speaker="Ines Duarte").runtime.store.life()
    assert [each.told for each in life.statements[-2:]] == [
        "After the flood, a tramp came to my door.",
        'I was christened "Ines" by a monk.',
    ]


def test_a_writers_telling_is_told_in_the_first_person(library, write):
    life = library.build("ines", [write(FRAMED)], speaker="Ines Duarte").runtime.store.life()
    assert [(each.voice, each.told) for each in life.statements] == [
        ("aside", "Ines Duarte sat on her porch when I called."),
        ("written", "I was born in Faro in 1880."),
        ("written", "I keep bees and sell the honey."),
        ("written", "My sister keeps none."),
        ("own", "I was a weaver until my eyes failed."),
        ("reported", 'My uncle told us, "I once met the king."'),
        ("reported", '"I shook his hand."'),
        ("own", "We laughed at him."),
        ("aside", '"Do you miss it?"'),
        ("aside", "I asked."),
        ("own", "Never for a day."),
        ("own", "I like my bees."),
    ]
    assert life.born.year == 1880


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("I got married in 1955, no, sorry, 1956.", "I got married in 1956."),
        ("We came in 1955 - I mean '56 - by sea.", "We came in 1956 - by sea."),
        ("We sailed from Cork, no, Cobh, in May.", "We sailed from Cobh, in May."),
        ("I had 12, no more than 13.", "I had 12, no more than 13."),
        ("I wrote for the [Echo] at NUI [a college].", "I wrote for the Echo at NUI."),
    ],
)
def test_what_was_withdrawn_is_not_told(told, text, meant):
    (statement,) = told(text).runtime.store.life().statements
    assert (statement.told, statement.cited.quote) == (meant, text)


def test_years_are_worked_out(told):
    life = told(
        "I was born in 1931. I left school when I was fourteen. "
        "Two years later I sailed. It poured.",
        "And since?",
        "I moved last year. I gave up driving ten years before that. Years later I slept.",
    ).runtime.store.life()
    assert (life.born.year, said(life, "fourteen").age) == (1931, 14)
    assert [
        year(life, words) for words in ("school", "sailed", "poured", "moved", "driving", "slept")
    ] == [
        (1945, "worked out"),
        (1947, "worked out"),
        (1947, "near"),
        (1997, "worked out"),
        (1987, "worked out"),
        None,
    ]
    assert said(life, "sailed").when.basis == (said(life, "school").cited, said(life, "born").cited)


@pytest.mark.parametrize(
    ("text", "born"),
    [
        ("I am eighty years old.", 1918),
        ("In 1940, when I was ten, we moved.", 1930),
        ("My father was born in 1890.", None),
        ("He died in 1929, before I was born.", None),
        ("I was born in 1930. I was born in 1933.", None),
    ],
)
def test_the_year_of_birth(told, text, born):
    found = told(text).runtime.store.life().born
    assert (found and found.year) == born


def test_the_life_course_is_in_the_order_lived_and_the_narrators_own(told):
    life = told(
        "From 1960 to 1971 I was a typist, which I hated from the first day to the very last.",
        "My sister Peg ran the mill. I never went to Kells College.",
        "In 1950 I was a weaver. Oh, I was a weaver all right. I was born in Cork.",
    ).runtime.store.life()
    assert [(p.kind, p.what, p.start, p.end, p.clause) for p in life.periods] == [
        ("home", "Cork", None, None, "I was born in Cork."),
        ("job", "a weaver", 1950, None, "In 1950 I was a weaver."),
        ("job", "a typist", 1960, 1971, "From 1960 to 1971 I was a typist."),
    ]


@pytest.mark.parametrize(
    ("text", "periods"),
    [
        (
            "From the fall of 1950 until May of 1953, I was in the Royal Navy, which I loved.",
            [
                (
                    "job",
                    1950,
                    1953,
                    "From the fall of 1950 until May of 1953, I was in the Royal Navy.",
                )
            ],
        ),
        (
            "I finished night school in 1948 and went to work for Pell, who sold hats and gloves.",
            [
                ("school", None, 1948, "I finished night school in 1948."),
                ("job", None, None, "I went to work for Pell."),
            ],
        ),
        (
            "In later years, when I was head of the mint, a lot of my time went on coins.",
            [("job", None, None, "I was head of the mint.")],
        ),
        (
            "I am a potter. I lived in Derry. I was born in a small town.",
            [
                ("home", None, None, "I was born in a small town."),
                ("home", None, None, "I lived in Derry."),
                ("job", None, None, "I am a potter."),
            ],
        ),
        ("They asked if I would work at the mill.", []),
        ('I said, "I worked at the mill."', []),
        ("I saw that he sailed and worked as a cook.", []),
        ("Luis, as I have said, was a butcher.", []),
        ("I think Luis sailed and worked as a cook.", []),
        ("I am a believer.", []),
        ("I see now that my trouble at the mill was my own doing.", []),
    ],
)
def test_a_period_has_its_own_clause_and_years(told, text, periods):
    found = told(text).runtime.store.life().periods
    assert [(p.kind, p.start, p.end, p.clause) for p in found] == periods


def test_a_year_that_is_only_mentioned_dates_nothing_else(told):
    life = told("I stayed until I retired in 1990. I began as a runner.").runtime.store.life()
    assert year(life, "runner") is None


def test_stories(rosa):
    life = rosa.runtime.store.life()
    work = life.story_of(said(life, "dust").cited)
    assert (work.title, work.year, list(work.topics)) == ("The dust made me ill", 1952, ["work"])
    assert work.questions == ("Tell me about your work.", "What kind of work did you do?")
    assert [life.person(key).name for key in work.people] == ["Mr. Haskell"]
    assert [len(life.told_in(story)) for story in life.stories] == [2, 1, 2, 2]


def test_an_endless_answer_is_several_stories(told):
    life = told(
        "I walked to the shore and back before anybody else was up. " * 60
    ).runtime.store.life()
    assert len(life.stories) > 2
    assert sum(len(life.told_in(story)) for story in life.stories) == 60


def test_an_earlier_self_knows_no_later_tie_or_year(told):
    persona = told(
        "In 1950 I danced with Carl.",
        "And then?",
        "In 1952 I sang. Two years later I married Carl.",
    )
    assert [person.role for person in persona.runtime.store.life().people] == ["husband"]
    earlier = persona.runtime.record(1953).life()
    assert [person.role for person in earlier.people] == [""]
    assert "married" not in repr(earlier)


def test_forgetting_reaches_all_that_was_derived(told, home):
    store = told(
        "My brother Luis sang. In 1949 my cousin Walt ran the mill. "
        "He stole it. A year later I left."
    ).runtime.store
    gone = said(store.life(), "Walt").cited
    forgetting.forget_words(store, forgetting.cuts(store, [gone]), embed)
    life = store.life()
    assert (about(life, "stole"), year(life, "left")) == (SOMEBODY, None)
    assert [person.name for person in life.people] == ["Luis"]
    assert b"Walt" not in (home / "personas" / "one.sqlite").read_bytes()


def test_corrections_reach_all_that_was_derived(rosa):
    editor, store = Editor(rosa.runtime.store, embed), rosa.runtime.store
    editor.rename("Haskell", "Gaskell")
    editor.edit(next(f.id for f in store.facts() if f.year == 1952), {"when": "1953"})
    editor.remove(next(f.id for f in store.facts() if f.tail == "Cork"))
    life = store.life()
    assert ("Mr. Gaskell", "boss") in [(person.name, person.role) for person in life.people]
    assert "Haskell" not in repr([each.told for each in life.statements])
    assert (year(life, "dust")[0], life.periods) == (1953, ())


def test_people_are_merged_and_split_as_the_user_says(told, library):
    library.voice.replies["facts"] = (
        "1|relationship|Mr. Haskell|is my|boss\n2|event|Luis Roa|drove|a van\n"
        "3|event|Mr. Haskell|sold|hats"
    )
    store = told(
        "My boss, Mr. Haskell, swore. Luis Roa drove a van. Mr. Haskell sold hats."
    ).runtime.store
    editor = Editor(store, embed)
    editor.split("Mr. Haskell", "Young Haskell", [f.id for f in store.facts() if f.tail == "hats"])
    editor.merge("Luis Roa", "Mr. Haskell")
    life = store.life()
    assert about(life, "hats") == ("Young Haskell", "")
    assert said(life, "van").about == said(life, "swore").about
    assert len(life.people) == 2


PIECES = (
    "I my My he She her his 's ' \" “ ” [ ] ( , . ? — \n \n\n said was born married named"
    " Tom Mr. Rosa Vale wife brother and 1950 '52 two years later ago no, when a the 我 \\ * \x01"
).split(" ")


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=40), st.sampled_from([None, "A"]))
def test_any_text_gives_a_life(pieces, label):
    text = f"x {' '.join(pieces)}".replace(" 's", "'s").strip()
    source = Source(name="s", digest="d", text=text, narrator="Rosa Vale", label=label)
    passage = Passage(id="p", source="s", turn=0, span=Span(0, len(text)), text=text, speaker="")
    marked = {
        s.start: Marks(
            other=0.6,
            phrases=tuple(
                Phrase(k, s.quote[n:][:9].strip() or "x") for n, k in enumerate(PHRASE_KINDS)
            ),
        )
        for s in passage.sentences
    }
    read = notes.of_source(source, [passage], {"p": marked}, [])
    voices.tell(read)
    runs = stories.divide(read)
    people.follow(read, [], {})
    course = periods.course(read, years.date(read, runs))
    assert [note.cited for run in runs for note in run] == passage.sentences
    assert all(stories.story(run, {}).title for run in runs)
    assert all(period.clause for period in course)


@pytest.mark.parametrize(
    "between", ["It rained. A tinker came to the door.", "It rained. Walt, it was a hard year."]
)
def test_a_pronoun_passes_over_one_who_is_far_back_or_only_spoken_to(told, between):
    far = "My brother Tom was a cook. " * ("tinker" in between)
    life = told(f"{far}{between} He begged for soup.").runtime.store.life()
    assert about(life, "soup") == SOMEBODY
