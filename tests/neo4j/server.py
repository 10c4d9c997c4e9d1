"""A real Neo4j server on loopback, from the classpath that `make test-neo4j` fetches."""

import socket
import subprocess
import time

PASSWORD = "pass/word-7731"
_SETTINGS = """
server.bolt.enabled=true
server.bolt.listen_address=127.0.0.1:{port}
server.bolt.advertised_address=127.0.0.1:{port}
server.http.enabled=false
server.https.enabled=false
dbms.usage_report.enabled=false
dbms.security.auth_enabled=true
server.memory.pagecache.size=64m
db.tx_log.preallocate=false
# Each test empties the database, which would have every query planned anew.
dbms.cypher.min_replan_interval=1h
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Neo4j:
    def __init__(self, classpath, home):
        self._classpath, self._home, self.port = classpath, home, free_port()
        (home / "neo4j.conf").write_text(_SETTINGS.format(port=self.port))
        self.url = f"neo4j://neo4j:{PASSWORD.replace('/', '%2F')}@127.0.0.1:{self.port}"
        self.start("neo4j")
        with self._driver("neo4j") as driver:
            change = "ALTER CURRENT USER SET PASSWORD FROM 'neo4j' TO $new"
            driver.execute_query(change, new=PASSWORD, database_="system")

    def start(self, password=PASSWORD):
        from neo4j.exceptions import DriverError, Neo4jError

        command = ["java", "-Xmx1g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
        command += ["-cp", self._classpath, "org.neo4j.server.CommunityEntryPoint"]
        command += [f"--home-dir={self._home}", f"--config-dir={self._home}"]
        log = self._home / "console.log"
        with log.open("w") as file:
            self._process = subprocess.Popen(command, stdout=file, stderr=file)
        for _ in range(600):
            assert self._process.poll() is None, log.read_text()
            try:
                with self._driver(password) as driver:
                    return driver.verify_connectivity()
            except (DriverError, Neo4jError):
                time.sleep(0.5)
        self.stop()
        raise AssertionError(log.read_text())

    def stop(self):
        self._process.kill()
        self._process.wait()

    def _driver(self, password):
        from neo4j import GraphDatabase

        address = f"bolt://127.0.0.1:{self.port}"
        return GraphDatabase.driver(address, auth=("neo4j", password), telemetry_disabled=True)
