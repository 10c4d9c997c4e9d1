"""A Neo4j server: its address, its credentials, and its failures in plain words."""

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote, urlsplit

from thinkpersona.errors import InputError, RunError, ThinkPersonaError

_SCHEMES = {f"{scheme}{tls}" for scheme in ("neo4j", "bolt") for tls in ("", "+s", "+ssc")}
_RETRY_SECONDS = 5
# The driver warns of each retry, and our one-line error says the same.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


class Bolt:
    """`neo4j://user:password@host:port/database`. No error repeats the URL, so none can leak it."""

    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url)
            host, port = parts.hostname, parts.port or 7687
        except ValueError:
            host = None
        if not host or parts.scheme not in _SCHEMES or "@" in url.partition(parts.netloc)[2]:
            raise InputError(
                "A library is a folder, or neo4j://USER:PASSWORD@HOST:PORT/DATABASE. "
                "Percent-encode the password's punctuation, or put it in NEO4J_PASSWORD."
            )
        server = f"{parts.scheme}://{f'[{host}]' if ':' in host else host}:{port}"
        database = parts.path.strip("/") or "neo4j"
        self.address = f"{server}/{database}"
        self._database, self._thread = database, threading.local()
        try:
            from langchain_neo4j import Neo4jGraph
        except ImportError as error:
            raise InputError(
                'Neo4j needs the neo4j extra. In a checkout, run: pip install ".[neo4j]"'
            ) from error
        try:
            self._graph = Neo4jGraph(
                url=server,
                username=unquote(parts.username or "") or os.environ.get("NEO4J_USERNAME", "neo4j"),
                password=unquote(parts.password or "") or os.environ.get("NEO4J_PASSWORD") or "-",
                database=database,
                refresh_schema=False,  # It would need APOC.
                driver_config={
                    "telemetry_disabled": True,
                    "notifications_min_severity": "OFF",
                    "max_transaction_retry_time": _RETRY_SECONDS,
                },
            )
        except ValueError as error:  # langchain-neo4j's wrapper of the driver's own errors
            raise self._explain(error.__context__ or error) from None

    def query(self, cypher: str, **parameters: Any) -> list[dict[str, Any]]:
        """A part of this thread's transaction, or else one of its own, which is retried."""
        rows: list[dict[str, Any]]
        with self._explained():
            if begun := getattr(self._thread, "transaction", None):
                rows = begun.run(cypher, parameters).data()
            else:
                rows = self._graph.query(cypher, parameters)
        return rows

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """One within another is a part of it."""
        if getattr(self._thread, "transaction", None):
            yield
            return
        # langchain-neo4j has no transaction of several queries, so its driver is asked.
        with self._graph._driver.session(database=self._database) as session:  # noqa: SLF001
            with self._explained():
                self._thread.transaction = begun = session.begin_transaction()
            try:
                yield
                with self._explained():
                    begun.commit()
            finally:  # Closing the session rolls back what was not committed.
                self._thread.transaction = None

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from neo4j.exceptions import DriverError, Neo4jError

        try:
            yield
        except (DriverError, Neo4jError, OSError) as error:
            raise self._explain(error) from None

    def _explain(self, error: BaseException) -> ThinkPersonaError:
        from neo4j.exceptions import AuthError, ClientError

        if isinstance(error, AuthError):
            return InputError(
                f"Neo4j at {self.address} refused the user or password. "
                "Put them in the URL, or in NEO4J_USERNAME and NEO4J_PASSWORD."
            )
        if "Memory" in str(getattr(error, "code", "")):
            return RunError(
                f"Neo4j at {self.address} ran out of memory. Raise its server.memory.heap.max_size "
                "and run the command again; what was built is kept."
            )
        if isinstance(error, ClientError):
            return RunError(
                f"Neo4j at {self.address} refused a query ({error.code}). Check the database's "
                "name, that the user may write to it, and that the server is 5.23 or later."
            )
        return RunError(
            f"Can't reach Neo4j at {self.address} ({type(error).__name__}). "
            "Start the server and run the command again; what was built is kept."
        )
