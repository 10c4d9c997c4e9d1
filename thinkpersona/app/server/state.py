"""What the server holds between requests."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Annotated

from fastapi import Depends, Request
from starlette.exceptions import HTTPException

from thinkpersona.app.server.clients import SentReplies
from thinkpersona.app.server.drafts import Drafts
from thinkpersona.app.server.errands import Errand
from thinkpersona.app.server.jobs import Job, Jobs
from thinkpersona.app.server.open_personas import OpenPersonas
from thinkpersona.app.server.settings import Settings
from thinkpersona.app.server.turns import Turns
from thinkpersona.app.server.uploads import Uploads
from thinkpersona.errors import InputError, ThinkPersonaError
from thinkpersona.gguf import hub
from thinkpersona.gguf.chat import loaded
from thinkpersona.graph_builder.review import Reviewer
from thinkpersona.library import EXAMPLE, EXAMPLE_FILE, Library, plain_name
from thinkpersona.library.persona import Persona

MODELS = ""  # The job's key, which no persona can have.


class ServerState:
    def __init__(self, library: Library, model: str | None = None, *, cite: bool = False) -> None:
        self.library = library
        self.jobs, self.turns, self.uploads = Jobs(), Turns(), Uploads()
        self.drafts = Drafts(self.uploads)
        self.personas = OpenPersonas(library)
        self.stopping = threading.Event()  # so that quitting waits for no download
        self.dictation, self.example = Errand(self.stopping), Errand(self.stopping)
        self.settings = Settings(library.catalog.home / "settings.json")
        self.model = self.wanted = model or self.settings.model
        self.quit: Callable[[], None] | None = None
        self.placement: str | None = None
        self.cite = cite  # whether the API puts quotations in a reply's text
        self.recent = SentReplies()
        self._extracting = threading.Lock()
        self._grown: set[str] = set()  # personas that gained words after their build began

    def start(self) -> None:
        logging.getLogger("thinkpersona").addHandler(self.jobs)
        self.choose(self.model, save=False)
        for name in self.library.catalog.stores.names():
            with suppress(ThinkPersonaError, HTTPException):  # The library's page shows why.
                self.finish_build(name)

    def close(self) -> None:
        self.stopping.set()
        logging.getLogger("thinkpersona").removeHandler(self.jobs)
        self.turns.stop_all()
        self.jobs.stop_all()
        self.drafts.jobs.stop_all()
        self.uploads.close()

    def persona(self, name: str) -> Persona:
        try:
            if plain_name(name) == EXAMPLE and not self.is_indexed(EXAMPLE):
                with self.example.run() as progress:
                    self.library.catalog.index(EXAMPLE, [EXAMPLE_FILE], None, None, progress)
                with suppress(InputError):  # Another request has started it.
                    self.build(EXAMPLE)
            return self.personas.get(plain_name(name))
        except InputError as error:
            raise HTTPException(404, str(error)) from error

    def build(
        self,
        name: str,
        draft: str | None = None,
        speaker: str | None = None,
        recorded: int | None = None,
        reviewer: Reviewer | None = None,
    ) -> None:
        """The draft's files are deleted once they have been read."""
        key = plain_name(name)

        def work(job: Job) -> None:
            if draft:
                with self.drafts.taken(draft) as files, hub.watched(job.progress):
                    self.library.catalog.index(
                        name, files, speaker, recorded, job.progress, reviewer
                    )
            job.wait_for(self._extracting)
            try:
                self._grown.add(key)
                while key in self._grown:
                    self._grown.discard(key)
                    with hub.watched(job.progress):
                        self.library.build(name, [], model=self.model, on_progress=job.progress)
            finally:
                self._extracting.release()

        self.jobs.start(key, work)

    def finish_build(self, name: str) -> None:
        """If anything is left to do. A build that is under way takes it on."""
        if self.is_indexed(name) and not self.library.catalog.is_complete(plain_name(name)):
            self._grown.add(plain_name(name))
            with suppress(InputError):
                self.build(name)

    def forget(self, name: str, source: str | None, fact: str | None) -> None:
        with self.paused(name):
            # A build that was stopped before it stored anything leaves nothing to forget.
            if source or fact or plain_name(name) in self.library.names():
                self.library.forget(name, source=source, fact=fact)

    @contextmanager
    def paused(self, name: str) -> Iterator[None]:
        """For taking words from a persona. Its build goes on afterwards."""
        self.jobs.stop(plain_name(name))
        self.turns.stop_all()  # A turn under way would save the words again.
        self.recent.clear()
        self.personas.drop(plain_name(name))
        try:
            yield
        finally:
            self.finish_build(name)

    def choose(self, model: str | None, *, save: bool = True) -> None:
        """The model takes over once it has loaded."""

        def work(job: Job) -> None:
            job.progress("Loading the models")
            models = self.library.catalog.models()
            with hub.watched(job.progress):
                models.load(model)
            chosen = models.choose(model)
            placement = local.placement if (local := loaded(chosen)) else "That server"
            job.progress("Ready")  # It stops here if another was chosen meanwhile.
            self.model, self.placement = model, placement
            if save:
                self.settings.choose(model)

        self.wanted = model
        self.jobs.start(MODELS, work, instead=True)

    def is_indexed(self, name: str) -> bool:
        key = plain_name(name)
        try:
            self.personas.get(key)
        except InputError:
            return False
        return True


def _state(request: Request) -> ServerState:
    state: ServerState = request.app.state.server
    return state


State = Annotated[ServerState, Depends(_state)]
