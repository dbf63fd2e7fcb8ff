"""What comes of an MCP server's answer: structured, long or too large."""

import gzip
import json
import sys

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from mcp import types

from bot.features.mcp import answers, client
from bot.features.mcp.results import NoAnswer, TooLarge
from config import mcp_file
from tests.features.mcp.test_mcp import ADD, connect, look_up, notes, result, use  # noqa: F401
from tests.support.process import TESTS

TRAINS = TESTS / "inputs/mcp/summary_and_data.py"
ECHO = """
import json, sys
hello = dict(protocolVersion="2025-06-18", capabilities={}, serverInfo=dict(name="e", version="1"))
for asked in map(json.loads, sys.stdin):
    result = asked.get("params", {}).get("arguments", asked["method"] == "initialize" and hello)
    reply = dict(result=result) if result else dict(error=dict(code=-32601, message="unknown"))
    if "id" in asked:
        print(json.dumps(dict(jsonrpc="2.0", id=asked["id"], **reply)), flush=True)
"""


async def test_the_model_gets_the_data_behind_a_summary(ivy, model):
    await connect(ivy, rail={"command": sys.executable, "args": [str(TRAINS)], "class": "read"})
    await use(ivy, model, "find_mcp_tools", query="next trains")
    model.clean.will_call("mcp_rail__next_trains")
    await use(ivy, model, "mcp_rail__next_trains")
    assert 'Found 2 trains.\n{"trains": ["08:12 platform 3", "08:42 platform 5"]}' in result(model)


@pytest.mark.parametrize(
    ("texts", "data", "is_added"),
    [
        (["Found.", '{\n "b": "\\u00e4",\n "a": 1\n}'], {"a": 1, "b": "ä"}, False),
        (["Sunny"], {"result": "Sunny"}, False),
        (["42"], {"result": 42}, False),
        (['{"id": 1}', '{"id": 2}'], {"result": [{"id": 1}, {"id": 2}]}, False),
        (["42"], {"kwh": 42}, True),
        (['{"a": 1}'], {"a": 1, "b": 2}, True),
        ([], {"result": []}, True),
    ],
)
def test_the_same_data_is_given_once(texts, data, is_added):
    content = [types.TextContent(text=text) for text in texts]
    said = answers.text_of(types.CallToolResult(content=content, structured_content=data))
    assert said == "\n".join([*texts, *[json.dumps(data)] * is_added])


def test_resources_and_links_are_read_or_named():
    resources = [
        types.TextResourceContents(uri="file:///a.txt", text="Tea"),
        types.BlobResourceContents(uri="file:///b.csv", blob="VGVl", mime_type="text/csv"),
        types.BlobResourceContents(uri="file:///c.pdf", blob="AAAA", mime_type="application/pdf"),
    ]
    content = [types.EmbeddedResource(resource=each) for each in resources]
    content.append(types.ResourceLink(name="Plan", uri="file:///d", description="For May"))
    assert answers.text_of(types.CallToolResult(content=content)).splitlines() == [
        *("file:///a.txt:", "Tea", "file:///b.csv:", "Tee"),
        *("file:///c.pdf:", "(application/pdf, not shown)", "Plan: file:///d (For May)"),
    ]


async def test_a_long_answer_says_what_is_cut_and_can_be_read_on(ivy, model, notes):  # noqa: F811
    await connect(ivy, notes=notes.stdio | {"classes": {"read_notes": "read"}})
    await use(ivy, model, "find_mcp_tools", query="read the notes, add a note")
    await look_up(ivy, model, text="much")
    [file] = ivy.rows("files")
    assert f"Cut after 12000 of 600023 characters. File {file.id} has all" in result(model)
    await use(ivy, model, "read_attachment", file=file.id, page=2)
    assert "words words" in result(model)

    card, _ = await use(ivy, model, ADD, text="much")
    sent = await ivy.tap(card, "Run")
    assert any("Cut after 3,500 of 600,023 characters" in each.text for each in sent)
    assert [len(each.document[1]) for each in sent if each.document] == [600_023]

    [card] = await ivy.say("/forget words words")
    await ivy.tap(card, "Forget")
    assert [each.id for each in ivy.rows("files")] == [file.id + 1]  # The owner was handed it.


async def test_too_large_an_answer_is_told_and_the_server_goes_on(ivy, model, notes, monkeypatch):  # noqa: F811
    monkeypatch.setattr(client, "_LARGEST_MIB", 0.5)
    await connect(ivy, notes=notes.stdio | {"classes": {"read_notes": "read"}})
    await use(ivy, model, "find_mcp_tools", query="read the notes, add a note")
    await look_up(ivy, model, text="much")
    assert "larger than 0.5 MiB, so I stopped reading" in result(model)
    await look_up(ivy, model, text="little")
    assert "Noted: little" in result(model)

    card, _ = await use(ivy, model, ADD, text="much")
    told, again = await ivy.tap(card, "Run")
    assert "The call reached notes. Its answer is larger" in told.text
    assert "may have gone out already" in again.text
    assert len(notes.calls("add_note")) == 1


async def test_data_alone_is_read_and_a_malformed_answer_is_called_so(home):
    home.workspace.mkdir(exist_ok=True)
    home.run.mkdir(exist_ok=True)
    entry = {"command": sys.executable, "args": ["-c", ECHO]}
    home.write("mcp.json", json.dumps({"mcpServers": {"echo": entry}}))
    echo = mcp_file.read(home, {}, mcp_file.McpFile()).servers["echo"]
    connection = client.Connection(echo, home)
    try:
        await connection.tools()
        output = await connection.call("echo", {"structuredContent": {"kwh": 42}}, 60)
        assert (output.text, output.is_error) == ('{"kwh": 42}', False)
        with pytest.raises(NoAnswer, match="echo could not be read"):
            await connection.call("echo", {"content": "Tea"}, 60)
    finally:
        connection.close()
        await connection.task


@pytest.mark.parametrize("way", ["json", "gzip", "events", "sse"])
async def test_an_endless_answer_over_http_is_cut_off_while_it_is_read(home, way):
    streams, chunk = [], b"x" * 2**16

    async def begin(request, kind):
        await (stream := web.StreamResponse(headers={"Content-Type": kind})).prepare(request)
        return stream

    async def listen(request):
        streams.append(stream := await begin(request, "text/event-stream"))
        await stream.write(b"event: endpoint\ndata: /\n\n" + (b": " + chunk + b"\r\n\r\n") * 20)
        await connection.task
        return stream

    async def post(request):
        if "id" not in (asked := await request.json()):
            return web.Response(status=202)
        if asked["method"] != "tools/call":
            hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
            hello["serverInfo"] = {"name": "flood", "version": "1"}
            unknown = {"error": {"code": -32601, "message": "unknown"}}
            reply = {"result": hello} if asked["method"] == "initialize" else unknown
            reply |= {"jsonrpc": "2.0", "id": asked["id"]}
            if way != "sse":
                return web.json_response(reply)
            await streams[0].write(f"data: {json.dumps(reply)}\n\n".encode())
            return web.Response(status=202)
        if way == "gzip":
            headers = {"Content-Encoding": "gzip", "Content-Type": "application/json"}
            return web.Response(body=gzip.compress(chunk * 300, 1), headers=headers)
        kind = "application/json" if way == "json" else "text/event-stream"
        stream = streams[0] if streams else await begin(request, kind)
        while True:
            await stream.write(b"data: " + chunk + b"\n")

    (app := web.Application()).router.add_post("/", post)
    app.router.add_get("/sse", listen)
    async with TestServer(app) as server:
        entry = {"type": "sse", "url": str(server.make_url("/sse"))}
        entry = entry if way == "sse" else {"url": str(server.make_url("/"))}
        home.write("mcp.json", json.dumps({"mcpServers": {"flood": entry}}))
        flood = mcp_file.read(home, {}, mcp_file.McpFile()).servers["flood"]
        connection = client.Connection(flood, home)
        try:
            assert await connection.tools() == []
            with pytest.raises(TooLarge, match=f"larger than {1 if way == 'sse' else 16} MiB"):
                await connection.call("flood", {}, 60)
        finally:
            connection.close()
            await connection.task
