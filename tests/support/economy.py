"""What a real Ivy pays once in her life, a test process pays once too, and not in every test."""

import atexit
import gc
import os
import shutil
import tempfile
from contextlib import closing
from functools import cache, partial
from pathlib import Path

import certifi
from sqlalchemy.engine.default import DefaultDialect
from sqlalchemy.util import LRUCache

from bot.startup import open_core
from config import database, reserve
from config.clock import SystemClock
from config.home import Home

_ALL_AUTHORITIES = "TESTS_SSL_CERT_FILE"  # In the environment, as test processes inherit that.


@cache
def _folder():
    folder = Path(tempfile.mkdtemp(prefix="ivy-tests-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


@cache
def _migrated():
    with closing(open_core(Home(_folder() / "home"), SystemClock())) as core, core.write() as tx:
        tx.set_mark("instance", None)
    return core.home.data / "ivy.db"


def skip_migrations(home):
    file = home.data / "ivy.db"
    if not (file.exists() or "IVY_DATABASE_URL" in home.read(".env")):
        shutil.copy(_migrated(), file)


def share_compiled_sql():
    """SQLAlchemy keeps its compiled statements by engine, and by the identity of the dialect."""
    shared = {"compiled_cache": LRUCache(3000)}
    database.create_engine = partial(database.create_engine, execution_options=shared)
    DefaultDialect.__hash__ = lambda dialect: hash(dialect.name)
    DefaultDialect.__eq__ = lambda dialect, other: type(dialect) is type(other)


def skip_syncing():
    """Tests kill processes but cut no power, so a commit need not wait for the disk."""
    configure = database._configure_sqlite

    def unsynced(connection, record):
        configure(connection, record)
        connection.execute("PRAGMA synchronous=OFF")

    database._configure_sqlite = unsynced
    os.fsync = lambda descriptor: None


def reserve_little():
    """A thousand homes would hold gigabytes. Tests of the full disk start a real `ivy`."""
    reserve.SIZE = 2**12


def collect_seldom():
    """What is imported by now lives for good, and searching it for garbage takes long."""
    gc.freeze()
    gc.set_threshold(50_000)


def keep_compiled_javascript():
    """Playwright's driver is a Node program that each browser test starts."""
    os.environ["NODE_COMPILE_CACHE"] = str(_folder() / "node")


def trust_one_authority():
    """Each HTTP client reads all the world's certificates, though tests stay on loopback."""
    os.environ.setdefault(_ALL_AUTHORITIES, os.environ.get("SSL_CERT_FILE") or certifi.where())
    end = "-----END CERTIFICATE-----\n"
    bundle = _folder() / "authority.pem"
    bundle.write_text(certifi.contents().partition(end)[0] + end)
    certifi.where = lambda: str(bundle)
    os.environ["SSL_CERT_FILE"] = str(bundle)


def trust_all_authorities(monkeypatch):
    """For a test that downloads a model."""
    monkeypatch.setenv("SSL_CERT_FILE", os.environ[_ALL_AUTHORITIES])
