"""What a conversation has heard so far. It is read from the replies, so nothing else keeps it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from thinkpersona.agent.prompts import Exchange
from thinkpersona.agent.reply import Reply, resolved
from thinkpersona.english import words
from thinkpersona.graph.schema import Citation

_REACH = 5  # exchanges that a follow-up may lean on
_IMPROVISED_KEPT = 4
_THING = re.compile(r"\b(?:the|that|this|those|these|your|his|her|their)((?: \w+){1,2})", re.I)


@dataclass(frozen=True)
class Conversation:
    """`overheard` is another persona's exchange, if it came after this one's last reply."""

    replies: Sequence[Reply] = ()
    overheard: Exchange | None = None

    @property
    def answers(self) -> list[Reply]:
        return [reply for reply in self.replies if reply.verdict != "chat"]

    def has_heard(self, sentence: Citation) -> bool:
        return any(
            cited.source == sentence.source and cited.start <= sentence.start < cited.end
            for reply in self.replies
            for cited in reply.citations
        )

    def followed(self, question: str) -> Reply | None:
        """What a follow-up leans on: the last reply, unless it names an earlier one's matter."""
        things = " ".join([*_THING.findall(question), *words.names(question)])
        asked = words.content(things)

        def shared(reply: Reply) -> int:
            return len(asked & words.content(" ".join(exchange(reply))))

        return max(reversed(self.answers[-_REACH:]), key=shared, default=None)

    def improvised(self, question: str) -> list[Exchange]:
        """What was made up earlier, with what bears most on the question last."""
        made = [Exchange(r.question, r.text) for r in self.replies if r.verdict == "improvised"]
        made.sort(key=lambda each: words.coverage(question, " ".join(each)))
        return made[-_IMPROVISED_KEPT:]


def exchange(reply: Reply) -> Exchange:
    return Exchange(resolved(reply), "" if reply.verdict == "unknown" else reply.text)
