"""The service's files, the containers' files, and what `ivy worker` says when it cannot work."""

import asyncio
import os
import plistlib
import re
import shutil
import subprocess
from argparse import Namespace
from contextlib import closing, suppress
from datetime import time

import aiohttp
import pytest
import yaml
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from yarl import URL

from bot.cli import service
from bot.features.team import shared_settings
from bot.startup import open_core
from bot.system.children import Child
from config import env_file
from config.errors import UserError
from config.home import Home
from config.settings import Settings
from tests.support.process import ROOT
from tests.support.waiting import free_port, until
from workers import remote

AWKWARD = 'my $home & 100% "Ivy"'


@pytest.mark.parametrize("system", [True, False])
def test_the_unit_is_valid_whatever_the_path(tmp_path, system):
    unit = service.systemd(Home(tmp_path / AWKWARD), system=system)

    assert f'"IVY_HOME={tmp_path}/my $home & 100%% \\"Ivy\\"" "PATH=' in unit.text
    assert ("--user" in unit.stop) is not system
    assert unit.file != service.systemd(Home(tmp_path / "other"), system=system).file
    if shutil.which("systemd-analyze"):
        (file := tmp_path / unit.file.name).write_text(unit.text)
        verdict = subprocess.run(["systemd-analyze", "verify", file], capture_output=True)
        assert verdict.returncode == 0
        assert file.name.encode() not in verdict.stderr


def test_the_launchd_agent_starts_ivy_in_her_home(tmp_path):
    agent = plistlib.loads(service.launchd(Home(tmp_path / AWKWARD)).text.encode())

    assert agent["EnvironmentVariables"]["IVY_HOME"] == str(tmp_path / AWKWARD)
    assert agent["KeepAlive"] == {"SuccessfulExit": False}
    assert os.access(agent["ProgramArguments"][0], os.X_OK)


def test_installing_tells_what_is_missing_and_a_failure_leaves_nothing(
    home, tmp_path, monkeypatch, capsys
):
    """The systemctl here is a stand-in: this shows what Ivy does, not what systemd makes of it."""
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setattr(os, "getuid", lambda: 1000)
    for name in ("PATH", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("IVY_HOME", str(home.path))
    monkeypatch.setenv("OPENAI_API_KEY", "only-in-this-shell")
    unit, systemctl = service.systemd(home, system=False).file, tmp_path / "systemctl"

    def run(action, print_only=False):
        service.main(Namespace(action=action, print=print_only))
        return capsys.readouterr().out

    assert run("install", print_only=True).startswith("[Unit]")
    with pytest.raises(UserError, match="There is no systemctl here"):
        run("install")
    systemctl.touch(mode=0o700)
    systemctl.write_text("#!/bin/sh\necho No bus >&2; exit 1")
    with pytest.raises(UserError, match="daemon-reload: No bus"):
        run("install")
    assert not unit.exists()

    systemctl.write_text("#!/bin/sh\n")
    said = run("install")
    assert "sudo loginctl enable-linger" in said
    assert "does not see OPENAI_API_KEY" in said
    assert "only-in-this-shell" not in said + unit.read_text()
    assert "is removed" in run("uninstall")
    assert "No service is installed" in run("uninstall")


def test_house_rules_survive_the_way_through_sql_and_hold_no_secret():
    own = {"IVY_TIMEZONE": "Asia/Tokyo", "IVY_QUIET_HOURS": "off", "IVY_MAIL_SEND": "off"}
    own |= {"IVY_NIGHT_HOURS": "1:00-2:30", "IVY_ALLOWED_HOSTS": "a.lan, b.lan"}
    rules = shared_settings.of(Settings.of({**own, "IVY_ICS_URLS": "https://example.com/secret"}))

    assert shared_settings.of(read := Settings.of(rules.variables)).variables == rules.variables
    assert (read.timezone.key, read.night_hours.end) == ("Asia/Tokyo", time(2, 30))
    assert (read.quiet_hours, read.mail_send) == (None, False)
    assert rules.connected == ["IVY_ICS_URLS"]
    assert "secret" not in rules.model_dump_json()


def test_a_worker_that_cannot_work_says_why(home, tmp_path, clock, monkeypatch):
    monkeypatch.setattr(os, "environ", dict(os.environ, IVY_HOME=str(tmp_path / "absent")))

    def refusal():
        with pytest.raises(SystemExit) as ended:
            remote.main()
        return ended.value.code

    assert "IVY_DATABASE_URL" in refusal()
    sqlite = f"sqlite:///{home.data}/ivy.db"
    os.environ["IVY_DATABASE_URL"] = env_file.read(home).get("IVY_DATABASE_URL", sqlite)
    with closing(open_core(home, clock)) as core:
        assert "start Ivy first" in refusal()
        shared_settings.publish(core)
        assert "IVY_REDIS_URL" in refusal()
        os.environ["IVY_REDIS_URL"] = f"unix://{tmp_path}/redis.sock"
        assert "no model" in refusal()
        with core.write() as tx:
            newer = shared_settings.published(tx).model_copy(update={"tables": "9999"})
            tx.set_mark("house_rules", newer.model_dump_json())
    assert "same version" in refusal()
    assert not (tmp_path / "absent").exists()


def test_compose_publishes_only_caddy_and_has_no_password_of_its_own():
    text = (ROOT / "compose.yaml").read_text()
    services = yaml.safe_load(text)["services"]

    published = {name: each["ports"] for name, each in services.items() if "ports" in each}
    assert published == {"ivy": ["127.0.0.1:8765:8765"], "caddy": ["80:80", "443:443"]}
    assert services["caddy"]["profiles"]
    assert "volumes" not in services["worker"]
    assert not re.search(r"PASSWORD:?-", text)


def test_the_images_driver_is_the_one_that_is_tested():
    pins = re.findall(r"^\S+==\S+", (ROOT / "requirements-postgres.lock").read_text(), re.M)

    assert pins
    assert set(pins) <= set((ROOT / "requirements-dev.lock").read_text().split())


@pytest.mark.skipif(not shutil.which("caddy"), reason="needs Caddy on PATH (Debian: caddy)")
async def test_caddy_passes_on_webhooks_and_media_links_alone(home):
    passed = ["/webhooks/whatsapp?a=b", "/media/1-2-3/a%20b.png"]
    kept = ["/", "/healthz", "/metrics", "/api/chat", "/static/base.css", "/mediakit"]
    kept += ["/media/../today", "/media/%2e%2e/today", "/today/../media/x"]

    async def echo(request):
        return web.Response(text=request.raw_path)

    async with RawTestServer(echo) as behind, aiohttp.ClientSession() as client:
        text = (ROOT / "Caddyfile").read_text().replace("ivy:8765", f"127.0.0.1:{behind.port}")
        home.write("Caddyfile", text.replace("{$DOMAIN} {", "{$DOMAIN} {\nbind 127.0.0.1"))
        site = f"http://127.0.0.1:{free_port()}"
        env = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME"), str(home.data))
        command = ["caddy", "run", "--config", str(home.path / "Caddyfile")]
        caddy = Child(home, "caddy", command, {"DOMAIN": site, **env})
        running = asyncio.create_task(caddy.keep_running())
        try:
            await until(lambda: any(home.data.rglob("autosave.json")))
            for path in passed + kept:
                answer = await client.get(URL(site + path, encoded=True))
                expected = (200, path) if path in passed else (404, "")
                assert (answer.status, await answer.text()) == expected
        finally:
            running.cancel()
            with suppress(asyncio.CancelledError):
                await running
