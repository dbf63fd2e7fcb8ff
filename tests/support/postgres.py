"""A real PostgreSQL on a Unix socket, which ends with the process that started it."""

import os
import shutil
import subprocess
import tempfile
import time
from itertools import count
from pathlib import Path

_DEBIAN = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
INITDB = shutil.which("initdb", path=os.pathsep.join([os.environ.get("PATH", ""), *_DEBIAN]))

# Standard input closes however the tests end, even by `kill -9`.
_UNTIL_INPUT_ENDS = """
"$1/initdb" --pgdata data --username ivy --auth trust --encoding UTF8 --no-locale --no-sync &&
"$1/postgres" -D data -k "$2" -c listen_addresses= -c fsync=off -c shared_buffers=16MB &
read -r _
"$1/pg_ctl" stop --pgdata data --mode immediate
rm -rf "$2"
"""


class Postgres:
    def __init__(self):
        # Not under pytest's folder: only its owner may enter that, and a socket's path is short.
        self._folder = Path(tempfile.mkdtemp(prefix="ivy-pg-"))
        self._numbers = count()
        user = "nobody" if os.getuid() == 0 else None  # PostgreSQL refuses to run as root.
        if user:
            shutil.chown(self._folder, user)
        with (self._folder / "log").open("w") as log:
            self._keeper = subprocess.Popen(
                ["sh", "-c", _UNTIL_INPUT_ENDS, "sh", Path(INITDB).resolve().parent, self._folder],
                cwd=self._folder,
                user=user,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def close(self):
        self._keeper.communicate()

    def new_database(self):
        """The address of an empty database."""
        name = f"ivy{next(self._numbers)}"
        self._run(f"CREATE DATABASE {name}")
        return self._url(name)

    def drop(self, url):
        self._run(f"DROP DATABASE {url.partition('@/')[2].partition('?')[0]} WITH (FORCE)")

    def _url(self, name):
        return f"postgresql://ivy@/{name}?host={self._folder}"

    def _run(self, statement):
        import psycopg

        deadline = time.monotonic() + 60
        while True:
            try:
                connection = psycopg.connect(self._url("postgres"), autocommit=True)
                break
            except psycopg.OperationalError:
                assert time.monotonic() < deadline, (self._folder / "log").read_text()
                time.sleep(0.05)
        with connection:
            connection.execute(statement)
