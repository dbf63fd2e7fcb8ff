"""Commands under the real bubblewrap."""

import asyncio
import shutil
import time
from functools import cache

import psutil
import pytest

from bot.features.team import bubblewrap, sandbox
from bot.features.team.sandbox import FileData, Limits
from config.errors import UserError
from tests.support.site import Site
from tests.support.team import closing, will_delegate
from tests.support.waiting import free_port, until


@pytest.fixture
def working():
    if advice := sandbox.missing():
        pytest.skip(advice)


async def python(code, **limits):
    return await sandbox.run(["python3", "-c", code], {"kept": FileData(b"1")}, Limits(**limits))


def sleepers(seconds):
    everyone = psutil.process_iter(["cmdline"])
    return [each for each in everyone if each.info["cmdline"] == ["sleep", seconds]]


async def test_a_command_that_is_ended_while_the_sandbox_is_set_up_leaves_nothing(working):
    for milliseconds in range(20):
        early = Limits(seconds=milliseconds / 1000)
        ran = await asyncio.wait_for(sandbox.run(["sleep", "987"], {}, early), 30)
        assert "Ended at the limit" in ran.output
    await until(lambda: not sleepers("987"))


async def test_a_command_that_is_called_off_while_it_is_spawned_leaves_nothing(working):
    for milliseconds in range(8):
        running = asyncio.create_task(sandbox.run(["sleep", "986"], {}))
        await asyncio.sleep(0)
        time.sleep(milliseconds / 1000)  # noqa: ASYNC251 - a busy loop, while bubblewrap goes on.
        running.cancel()
        await until(running.done, timeout=20)
    await until(lambda: not sleepers("986"))


async def test_cody_runs_code_and_the_folder_keeps_what_it_made(working, ivy, model):
    cody = will_delegate(model, "cody")
    cody.will_call("write_file", path="make.py", text="open('sum.txt', 'w').write(str(6 * 7))")
    cody.will_call("run_command", command="head -c 16000000 /dev/zero > big; rm make.py")
    cody.will_call("run_command", command="echo oh >&2; exit 3")
    cody.will_call("run_command", command="python3 make.py && rm make.py && echo made")
    cody.will_say("It is in sum.txt.")

    _started, file, closed = await ivy.say("Have it worked out")

    assert file.document == ("sum.txt", b"42")
    assert "passed review" in closed.text
    assert "15 MB. Your folder is as it was" in cody.prompt()
    assert "exit 3\noh\n" in cody.prompt()
    assert "exit 0\nmade\n" in cody.prompt()


async def test_a_script_finds_no_home_folder_environment_or_network(working, home, monkeypatch):
    home.write("USER.md", "MARKER-FILE")
    monkeypatch.setenv("SOME_TOKEN", "MARKER-VARIABLE")
    async with Site() as site:
        url = site.page("/", "MARKER-PAGE")
        script = f"""
            cat {home.path}/USER.md; env; cat /proc/1/environ; ls /etc /home /root
            python3 -c "import urllib.request as r; print(r.urlopen('{url}').read())"
            python3 -c "import litellm"; touch /usr/bin/new /new /dev/new
        """
        ran = await sandbox.run(["sh", "-c", script], {})
    assert "MARKER" not in ran.output
    assert "passwd" not in ran.output
    assert "Connection refused" in ran.output
    assert "No module named 'litellm'" in ran.output
    assert ran.output.count("Read-only file system") == 3


async def test_only_plain_files_come_back(working):
    script = b"""#!/bin/sh
        ln -s /usr/bin/env link; ln -s /usr/bin linked; mkfifo pipe; rm old
        mkdir -p .git __pycache__ a/b; touch .git/config __pycache__/x.pyc
        printf '\\377' > a/b/new; chmod 0 a/b/new a; sleep 600 &
    """
    ran = await sandbox.run(["./go"], {"go": FileData(script, True), "old": FileData(b"")})
    assert (ran.status, ran.files) == (
        0,
        {"go": FileData(script, True), "a/b/new": FileData(b"\xff")},
    )

    for odd in ("'a\\nb'", "b'\\xff'"):
        ran = await python(f"open({odd}, 'w')")
        assert ("as it was" in ran.output, list(ran.files)) == (True, ["kept"])
    assert (await sandbox.run(["no-such-program"], {})).status == 127


HOGS = "import os, time; os.fork(); os.fork(); x = b'x' * 25_000_000; time.sleep(60)"
FORKS = "import subprocess; [subprocess.Popen(['sleep', '60']) for _ in range(12)]"
FILLS = "for n in range(4): f = open(f'/tmp/{n}', 'wb'); f.write(bytes(900_000)); f.close()"


@pytest.mark.parametrize(
    ("code", "limit", "sign"),
    [
        ("import time; time.sleep(60)", {"seconds": 0.5}, "limit of 0.5 seconds"),
        ("b'x' * 100_000_000", {"memory_mb": 60}, "MemoryError"),
        (HOGS, {"memory_mb": 60}, "limit of 60 MB of memory"),
        (FORKS, {"processes": 6}, "Resource temporarily unavailable"),
        ("open('/tmp/f', 'wb').write(bytes(2_000_000))", {"file_mb": 1}, "File too large"),
        (FILLS, {"disk_mb": 2}, "No space left"),
        ("while True: print('y' * 999)", {"output_mb": 1}, "limit of 1 MB of output"),
    ],
)
async def test_each_limit_ends_a_script(working, code, limit, sign):
    ran = await python(code, **limit)
    assert sign in ran.output
    assert (ran.status != 0, list(ran.files), len(ran.output) < 9000) == (True, ["kept"], True)


@pytest.mark.processes
async def test_a_command_ends_with_stop_and_with_its_worker(working, ivy, model, telegram):
    first, second = f"600.{free_port()}1", f"600.{free_port()}2"  # To tell them from any other.
    cody = will_delegate(model, "cody")
    cody.will_call("run_command", command=f"setsid sleep {first} & sleep {second}")
    telegram.write("Have it run")
    [orphan] = await until(lambda: sleepers(first))

    ivy.kill_job("tasks")
    await until(lambda: orphan not in sleepers(first), timeout=10)
    await until(lambda: sleepers(second) and sleepers(first))

    assert "stopped" in closing(await ivy.say("/stop 1")).text
    await until(lambda: not sleepers(first) + sleepers(second), timeout=10)


async def test_without_a_sandbox_nothing_runs_and_the_fix_is_named(monkeypatch):
    probe = sandbox._probe.__wrapped__
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setattr(sandbox, "_probe", cache(probe))
    monkeypatch.setattr(shutil, "which", lambda name: None)
    with pytest.raises(UserError, match="apt install bubblewrap"):
        await sandbox.run(["true"], {})

    refusing = ["/bin/sh", "-c", "echo 'bwrap: No permissions to create namespace' >&2; exit 1"]
    monkeypatch.setattr(sandbox, "_probe", cache(probe))
    monkeypatch.setattr(shutil, "which", lambda name: name)
    monkeypatch.setattr(bubblewrap, "command_line", lambda size: refusing)
    assert "forbids it user namespaces" in sandbox.missing()

    monkeypatch.setattr("sys.platform", "darwin")
    assert "needs Linux" in sandbox.missing()


@pytest.mark.parametrize("command", ["python3 a.py 2>&1 | tail", "ls tests"])
async def test_code_that_did_not_really_run_is_sent_back(working, ivy, model, command):
    cody = will_delegate(model, "cody")
    cody.will_call("write_file", path="latest.py", text="print(1)")
    cody.will_call("write_file", path="a.py", text="raise ValueError")
    cody.will_call("run_command", command=command)
    cody.will_say("Here it is.")
    cody.will_call("run_command", command="python3 latest.py")
    cody.will_call("write_file", path="summary.csv", text="1")

    assert "in round 2" in closing(await ivy.say("Go")).text
