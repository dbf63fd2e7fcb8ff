"""`.env` as people save it, and the database beneath."""

import re
from datetime import time

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import text

from bot.startup import open_core
from config import env_file, tables
from config.clock import SystemClock
from config.errors import UserError
from config.home import Home
from config.providers import Tier
from config.settings import Settings
from tests.support.seeded import seeded

CLEAN = "IVY_TIMEZONE=Europe/Berlin\nIVY_LANGUAGE=de\nIVY_BRIEFING_MORNING=07:05\n"


def load(home, content):
    home.env_file.write_bytes(content.encode() if isinstance(content, str) else content)
    return Settings.of(env_file.read(home))


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN,
        CLEAN.lower(),
        CLEAN.replace("=", " = ").replace("\n", "  # why\n\n"),
        re.sub(r"(?m)^(\w+)=(.*)$", r'export \1="\2"', CLEAN),
        CLEAN.replace("07:05", "7.05").replace("=de", "=de_DE").rstrip(),
        f"IVY_MODEL=\n{CLEAN}",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(home, saved):
    read = load(home, saved)

    assert (read.timezone.key, read.language, read.briefing_morning) == (
        "Europe/Berlin",
        "de",
        time(7, 5),
    )
    assert read.tiers() == {}


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("A=1\n\n\nIVY_LANGUAGE de\n", "Line 4 of"),
        (bytes(range(256)), "is not text"),
        ("IVY_BUDGET_DAILY=-1", "IVY_BUDGET_DAILY is not valid"),
        ("IVY_BUDGET_DAILY=nan", "IVY_BUDGET_DAILY is not valid"),
        ("IVY_QUIET_HOURS=22:00", "IVY_QUIET_HOURS is not valid: use two different times"),
        ("IVY_BRIEFING_EVENING=25:00", "use a 24-hour time"),
        ("IVY_TELEGRAM_TOKEN=hunter2", "use the token from @BotFather"),
        ("IVY_MAIL_IMAP_URL=imaps://mail.example.com", "IVY_MAIL_ADDRESS is needed too"),
    ],
)
def test_a_mistake_is_named_without_echoing_the_value(home, content, complaint):
    with pytest.raises(UserError, match=complaint) as raised:
        load(home, content)
    assert "hunter2" not in str(raised.value)


def test_the_environment_wins_over_the_file(home, monkeypatch):
    monkeypatch.setenv("IVY_QUIET_HOURS", "off")

    assert load(home, "IVY_QUIET_HOURS=21:00-06:00").quiet_hours is None


@seeded(60)
@given(st.text("ab \\'\"$#{}=ü\t", min_size=1))
def test_any_password_is_saved_as_typed_and_other_lines_stay(tmp_path_factory, password):
    home = Home(tmp_path_factory.mktemp("home"))
    home.write(".env", "# mine\nivy_mail_password=old\nOTHER=1")

    env_file.update(home, {"IVY_MAIL_PASSWORD": password, "LAST": "'"})

    assert env_file.read(home) == {"OTHER": "1", "IVY_MAIL_PASSWORD": password, "LAST": "'"}
    assert home.read(".env").startswith("# mine\n")


def test_a_key_never_travels_to_another_provider(home):
    read = load(
        home,
        "IVY_MODEL=openai/local\nIVY_MODEL_API_BASE=http://127.0.0.1:1/v1\nOPENAI_API_KEY=openai\n"
        "IVY_MODEL_DEEP=anthropic/big\nANTHROPIC_API_KEY=anthropic",
    )

    fast, deep = read.tiers()[Tier.FAST], read.tiers()[Tier.DEEP]
    assert (fast.api_base, fast.api_key) == ("http://127.0.0.1:1/v1", "none")
    assert (deep.api_base, deep.api_key) == (None, "anthropic")


def test_a_password_within_an_address_is_a_secret(home):
    read = load(home, "IVY_CALDAV_URL=https://sam:open%40sesame@dav.example.com/")

    assert {"open%40sesame", "open@sesame"} <= read.secrets


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ("IVY_DATABASE_URL=postgresql://ivy:open[sesame@db/ivy", "open[sesame"),
        ("IVY_ICS_URLS=https://[your-server]/a.ics", "https://[your-server]/a.ics"),
        ("IVY_MAIL_PASSWORD=odd://[word", "odd://[word"),
    ],
)
def test_a_secret_that_is_no_proper_address_is_still_one(line, secret):
    assert secret in Settings.of(dict([line.split("=")])).secrets


def test_the_migrations_build_exactly_the_declared_tables(home):
    def is_declared(name, kind, parents):
        return not (name or "").startswith(tables.search.FULL_TEXT)

    with open_core(home, SystemClock()).read() as tx:
        context = MigrationContext.configure(tx.connection, opts={"include_name": is_declared})
        assert compare_metadata(context, tables.metadata) == []


def test_a_database_from_a_newer_ivy_is_refused(home):
    with open_core(home, SystemClock()).write() as tx:
        tx.connection.execute(text("UPDATE alembic_version SET version_num = 'future'"))

    with pytest.raises(UserError, match="A newer Ivy wrote this database"):
        open_core(home, SystemClock())
