"""Tools from real MCP servers, over stdio and HTTP."""

import asyncio
import json
import socket
import subprocess
import sys

import psutil
import pytest

from benchmarks.spine import tokens
from bot.features.mcp import connections, validation
from bot.features.mcp.client import Connection
from bot.features.mcp.results import NoAnswer, Unreachable
from config import env_file, mcp_file
from tests.support.process import TESTS
from tests.support.team import will_delegate
from tests.support.waiting import free_port, until

SCRIPT = str(TESTS / "support" / "mcp_server.py")
TOKEN = "opensesame-for-tests"
READ, ADD = "mcp_notes__read_notes", "mcp_notes__add_note"


class Notes:
    def __init__(self, folder):
        self.folder, self.port, self.process = folder, free_port(), None
        self.stdio = {"command": sys.executable, "args": [SCRIPT, str(folder)]}
        self.http = {
            "url": f"http://127.0.0.1:{self.port}/mcp",
            "headers": {"Authorization": f"Bearer {TOKEN}"},
        }

    async def serve(self):
        self.process = subprocess.Popen([sys.executable, *self.stdio["args"], str(self.port)])  # noqa: ASYNC220
        await until(self._listens)

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def calls(self, tool):
        log = self.folder / "calls"
        made = map(json.loads, log.read_text().splitlines() if log.exists() else ())
        return [arguments for name, arguments in made if name == tool]

    def running(self):
        """The latest stdio server and the helper that it started, as far as they still run."""
        pids = map(int, (self.folder / "pids").read_text().split())
        return [pid for pid in pids if _runs(pid)]


def _runs(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.fixture
def notes(tmp_path):
    notes = Notes(tmp_path)
    yield notes
    if notes.process:
        notes.process.kill()
        notes.process.wait()


async def rewrite(ivy, text):
    before = ivy.core.settings
    ivy.home.write("mcp.json", text)
    await until(lambda: ivy.core.settings is not before)
    await ivy.next_tick()


async def connect(ivy, **servers):
    async def edit():
        await rewrite(ivy, json.dumps({"mcpServers": servers}, indent=2))
        await until(lambda: {row.name for row in ivy.rows("mcp_servers")} == set(servers))

    return await ivy.after(edit)


async def use(ivy, model, tool, **arguments):
    """The messages that follow when the model calls a tool."""
    model.will_call(tool, **arguments)
    model.will_say("Fine.")
    return await ivy.say("Go on")


async def look_up(ivy, model, **arguments):
    """Likewise for a reading that the owner has asked for."""
    model.clean.will_call(READ, **arguments)
    return await use(ivy, model, READ, **arguments)


def result(model):
    return model.requests[-1]["messages"][-1]["content"]


def offered(model):
    return {each["function"]["name"]: each["function"] for each in model.requests[-1]["tools"]}


async def test_tools_load_on_demand_and_run_at_once_only_when_classed_as_read(
    ivy, model, notes, monkeypatch
):
    await ivy.say("/new")
    await ivy.say("hi")
    assert "mcp" not in json.dumps(model.requests[-1]).lower()
    without = tokens(model.requests[-1])
    monkeypatch.setenv("OTHER_API_KEY", "ivys-own-key")
    env_file.update(ivy.home, {"NOTES_TOKEN": TOKEN})
    await connect(ivy, notes=notes.stdio | {"env": {"KEY": "${NOTES_TOKEN}", "MODE": "thorough"}})
    assert "notes: ✓ 200 outward" in (await ivy.say("/mcp"))[0].text
    await ivy.say("/new")
    await ivy.say("hi")
    print("tokens added:", added := tokens(model.requests[-1]) - without)
    assert 0 < added <= 150

    await use(ivy, model, "find_mcp_tools", query="notes")
    assert offered(model)[ADD]["parameters"]["required"] == ["text"]
    assert 3 <= sum(name.startswith("mcp_") for name in offered(model)) <= 5
    card, _ = await use(ivy, model, READ)
    assert "Call read_notes on notes" in card.text
    assert notes.calls("read_notes") == []

    await ivy.say("/mcp read notes read_notes")
    await look_up(ivy, model, text="env", limit="")
    assert "thorough" in result(model)
    assert "[secret removed]" in result(model)
    assert "OTHER_API_KEY" not in result(model)
    await look_up(ivy, model, text="much")
    assert len(result(model)) < 13_000
    await look_up(ivy, model, text="fail")
    assert result(model).startswith("Error.")
    assert result(model).count("</outside>") == 1
    for bad in ({"limit": "many"}, {"text": TOKEN}, {"text": "Pay\nDE89 3704 0044 0532 0130 00"}):
        await use(ivy, model, READ, **bad)
        assert result(model).startswith("Error")
    assert len(notes.calls("read_notes")) == 3
    assert TOKEN not in str([each["messages"] for each in model.requests])

    pix = will_delegate(model)
    pix.will_call_all((READ, {}), ("find_mcp_tools", {"query": "notes"}))
    await ivy.say("Have Pix do it")
    assert pix.prompt().count("There is no such tool") == 2

    (notes.folder / "changed").touch()
    card, _ = await look_up(ivy, model, text="after the change")
    assert "Call read_notes" in card.text
    await use(ivy, model, "find_mcp_tools", query="read the notes")
    await ivy.say("/mcp forbidden notes")
    assert "changed, removed or forbidden" in (await ivy.tap(card, "Run"))[-1].text
    await use(ivy, model, READ, text="all the same")
    assert "forbidden" in result(model)
    assert READ not in offered(model)
    assert len(notes.calls("read_notes")) == 3

    assert len(notes.running()) == 2
    await ivy.later(minutes=6)
    await until(lambda: not notes.running())


async def test_a_server_sees_only_the_look_up_that_the_owner_asked_for(ivy, model, notes):
    await connect(ivy, notes=notes.stdio | {"classes": {"read_notes": "read"}})
    model.will_call("find_mcp_tools", query="notes")
    model.will_call(READ, text="tea 481516")
    model.will_call(READ, text="481516")
    model.will_say("[done]")
    model.clean.will_call(READ, text="tea")

    [card] = await ivy.say("Look tea up in my notes")

    assert notes.calls("read_notes") == [{"text": "tea"}]
    assert "Noted: tea." in model.prompt()
    assert '"text": "481516"' in card.text
    clean = json.dumps(model.clean.requests)
    assert READ in clean
    assert not any(words in clean for words in ("Read the notes", ADD, "already agreed"))
    await ivy.tap(card, "Approve")
    assert notes.calls("read_notes")[1:] == [{"text": "481516"}]


async def test_a_write_waits_for_a_tap_and_is_made_once_whatever_happens(ivy, model, notes):
    await notes.serve()
    await connect(ivy, notes=notes.http | {"classes": {"read_notes": "read"}})
    await use(ivy, model, "find_mcp_tools", query="notes")
    await ivy.say("/new")
    await use(ivy, model, READ, text="today")
    assert "already agreed" in result(model)

    card, _ = await use(ivy, model, ADD, text="Tea\u202e")
    for part in ("add_note on notes", r'"text": "Tea\u202e"', "cannot check"):
        assert part in card.text
    assert notes.calls("add_note") == []
    await ivy.say("/new")
    [output] = await ivy.tap(card, "Run")
    await ivy.tap(card, "Run")
    assert notes.calls("add_note") == [{"text": "Tea\u202e"}]
    assert "Noted: Tea" in output.text
    card, _ = await use(ivy, model, ADD, text="fail")
    assert "<outside>\nadd" in model.prompt()
    assert "reports an error" in (await ivy.tap(card, "Run"))[0].text

    card, _ = await use(ivy, model, ADD, text="crash")
    [again] = await ivy.tap(card, "Run")
    assert "may have gone out already" in again.text
    notes.process.wait()
    card, _ = await use(ivy, model, ADD, text="later")
    assert "keep trying" in (await ivy.tap(card, "Run"))[0].text
    await notes.serve()
    await ivy.later(minutes=2)
    await until(lambda: ivy.rows("approvals")[-1].state == "done")
    assert [each["text"] for each in notes.calls("add_note")][1:] == ["fail", "crash", "later"]

    await connect(ivy, notes=notes.http | {"class": "read", "timeout": 3})
    await look_up(ivy, model, text="hang")
    assert "no answer within 3 s" in result(model)
    [notice] = await connect(ivy, notes=notes.http | {"headers": {}})
    assert "status 401" in notice.text


async def test_an_sse_server_that_stops_taking_its_key_is_told_as_that(ivy, notes):
    await notes.serve()
    older = {"type": "sse", "url": f"http://127.0.0.1:{notes.port}/sse"}
    assert await connect(ivy, notes=notes.http | older) == []
    (notes.folder / "revoked").touch()

    async def ask():  # The open connection is refused first, and then a new one.
        with pytest.raises(Unreachable, match="status 401"):
            async with connections.to(ivy.core, ivy.core.settings.mcp.servers["notes"], 5):
                pass

    [alert] = await ivy.after(ask)
    assert "refuses its key" in alert.text


async def test_an_unreadable_answer_fails_its_own_call_at_once_and_no_other(home, notes):
    # Around each answer there is chatter, and HALF becomes half an emoji.
    script = r""""$@" | sed -u 's/HALF/\\ud83d/; s/.*/Ready\n{"id": "\\ud83d"}\n&/' """
    args = ["-c", script, "sh", sys.executable, *notes.stdio["args"]]
    home.write("mcp.json", json.dumps({"mcpServers": {"notes": {"command": "sh", "args": args}}}))
    connection = Connection(mcp_file.read(home, {}, mcp_file.McpFile()).servers["notes"], home)
    try:
        await connection.tools()
        with pytest.raises(NoAnswer, match=r"notes could not be read\. Invalid JSON"):
            await connection.call("read_notes", {"text": "HALF"}, 5)

        cut = asyncio.create_task(connection.call("read_notes", {"text": "HALF"}, 5))
        whole = asyncio.create_task(connection.call("add_note", {"text": "Tea"}, 5))
        assert "Noted: Tea" in (await whole).text
        cut.cancel()
    finally:
        connection.close()
        await connection.task


async def test_broken_servers_and_a_broken_file_are_each_told_once(ivy, notes, caplog):
    hangs = f"echo $$ > {notes.folder}/pids; exec sleep 600"
    notices = await connect(
        ivy,
        missing={"command": "no-such-program"},
        hangs={"command": "sh", "args": ["-c", hangs], "timeout": 1},
        crashes={
            "command": "sh",
            "args": ["-c", "echo $KEY; echo bad key $KEY >&2"],
            "env": {"KEY": TOKEN},
        },
    )
    told = "\n".join(each.text for each in notices)
    for cause in ("cannot find its command", "no answer within 1 s", "bad key [secret removed]"):
        assert told.count(cause) == 1
    assert TOKEN not in caplog.text

    [notice] = await ivy.after(lambda: rewrite(ivy, '{\n"mcpServers": {\n,}}'))
    assert "Line 3 of mcp.json" in notice.text
    assert await ivy.later(minutes=1) == []
    assert "hangs: ⚠️" in (await ivy.say("/mcp"))[0].text
    await ivy.stop()
    assert notes.running() == []


@pytest.mark.parametrize(
    ("entry", "mistake"),
    [
        ('"command": "x",\n"args": "-y z"', "Line 3 of mcp.json: `args` must look like"),
        ('"command": "x",\n"env": {\n"A": "${UNSET_ONE}"}', "Line 4 of mcp.json: `UNSET_ONE` has"),
        ('"command": "x",\n"class": "safe"', "Line 3 of mcp.json: `class` must"),
        ('"command": "x",\n"command": "y"', "Line 3 of mcp.json: `command` is there twice"),
        ('"args": []', "Line 1 of mcp.json: Give this server either"),
        ('"disabled": true, "url": "${UNSET_ONE}"', ""),
        ('"type": "stdio", "command": "x", "env": {"PORT": 1, "ON": true}, "autoApprove": []', ""),
    ],
)
def test_a_mistake_in_the_file_is_named_with_its_line(home, entry, mistake):
    home.write("mcp.json", '{"mcpServers": {"My Notes": {\n' + entry + "}}}")
    found = mcp_file.read(home, {}, mcp_file.McpFile()).mistake
    assert found.startswith(mistake)
    assert bool(found) == bool(mistake)


def test_credentials_count_as_secrets_wherever_they_stand_and_other_values_do_not(home):
    local = {
        "command": "x",
        "args": ["--api-key", "secret-1", "--token=secret-2", "postgres://me:secret-3@db/shop"],
        "env": {"GIT_AUTHOR_NAME": "Samantha", "CREDENTIALS": "/keys/a.json", "A_PAT": "secret-4"},
    }
    remote = {"url": "https://a.example/mcp?apiKey=secret-5", "headers": {"X-Key": "secret-6"}}
    home.write("mcp.json", json.dumps({"mcpServers": {"a": local, "b": remote}}))
    secrets = mcp_file.read(home, {}, mcp_file.McpFile()).secrets
    assert secrets == {f"secret-{number}" for number in range(1, 7)}


def test_a_pattern_that_only_javascript_reads_is_left_to_the_server():
    schema = {"patternProperties": {r"^\p{L}+$": {"type": "string"}}}

    assert validation.checked(schema, {"name": "Ines"}) == ({"name": "Ines"}, [])


def test_the_sdk_is_not_imported_without_a_server():
    check = "import sys, bot.main; sys.exit(bool({'mcp', 'jsonschema'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
