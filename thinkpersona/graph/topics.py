"""The topics that any life has. Our encoders score them in this order, so it never changes."""

from typing import NamedTuple


class Topic(NamedTuple):
    subject: str  # as the narrator would offer it: "I can tell you about ..."
    question: str  # as a visitor would ask for it


TOPICS = {
    "origins": Topic("where I come from", "Where do you come from?"),
    "childhood": Topic("my childhood", "What was your childhood like?"),
    "parents": Topic("my parents", "Tell me about your parents."),
    "siblings": Topic("the family I grew up in", "Did you have brothers or sisters?"),
    "relatives": Topic("my relatives", "Tell me about your relatives."),
    "home": Topic("where I have lived", "Where have you lived?"),
    "schooling": Topic("my schooling", "Tell me about your schooling."),
    "work": Topic("my work", "What kind of work did you do?"),
    "routine": Topic("how my days went", "What was a usual day like?"),
    "colleagues": Topic("the people I worked with", "Tell me about the people you worked with."),
    "retirement": Topic("my retirement", "Tell me about retiring."),
    "service": Topic("war and the service", "How did war or the service touch your life?"),
    "love": Topic("love and marriage", "Tell me about love and marriage."),
    "children": Topic("the children", "Tell me about your children."),
    "friends": Topic("my friends", "Tell me about a friend of yours."),
    "money": Topic("making ends meet", "How did you manage for money?"),
    "health": Topic("sickness and health", "How has your health been?"),
    "loss": Topic("someone I lost", "Did you lose someone close to you?"),
    "hardship": Topic("a hard time I had", "What was the hardest time for you?"),
    "danger": Topic("a time of danger", "Were you ever in danger?"),
    "pride": Topic("something I'm proud of", "What are you proudest of?"),
    "joy": Topic("the good times", "What were your happiest times?"),
    "humour": Topic("something funny that happened", "Do you have a funny story?"),
    "regret": Topic("what I regret", "Is there anything that you regret?"),
    "beliefs": Topic("what I believe", "What do you believe in?"),
    "faith": Topic("religion", "What part did religion play in your life?"),
    "advice": Topic("what I have learned", "What advice would you give?"),
    "pastimes": Topic("what I do for pleasure", "What do you like to do for fun?"),
    "travel": Topic("my travels", "Where have you travelled?"),
    "food": Topic("food", "What do you remember about food?"),
    "fame": Topic("somebody well known", "Did you ever meet anyone famous?"),
    "history": Topic("the events I lived through", "What great events did you live through?"),
    "prejudice": Topic("how people were treated", "Did you see people treated unfairly?"),
    "character": Topic("the sort of person I am", "What sort of person are you?"),
    "change": Topic("how things have changed", "How have things changed in your lifetime?"),
    "animals": Topic("animals", "Were there animals in your life?"),
}

# Wide topics, with the narrower ones whose stories tell of them too.
AKIN = {
    "childhood": ("origins", "parents", "siblings"),
    "hardship": ("loss", "danger"),
    "advice": ("beliefs", "regret"),
    "beliefs": ("advice", "faith"),
    "character": ("beliefs",),
    "joy": ("pastimes", "humour"),
    "relatives": ("parents", "siblings", "children"),
    "origins": ("childhood",),
}
