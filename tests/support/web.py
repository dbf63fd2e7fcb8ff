"""A client for the web chat's API."""

import io
import uuid

import aiohttp


class WebClient:
    def __init__(self, address):
        headers = {"Authorization": f"Bearer {address.token}"}
        self.session = aiohttp.ClientSession(address.url, headers=headers)

    async def __aenter__(self):
        return self

    async def __aexit__(self, *error):
        await self.session.close()

    async def send(self, text, **fields):
        body = {"id": uuid.uuid4().hex, "text": text, **fields}
        async with self.session.post("api/input", json=body) as response:
            return response.status

    async def upload(self, name, content, **details):
        query = {"id": uuid.uuid4().hex, "name": name, **details}
        async with self.session.post(
            "api/upload", params=query, data=io.BytesIO(content)
        ) as response:
            return response.status

    async def tap(self, entry, label):
        [data] = [button["data"] for button in entry["buttons"] if button["label"] == label]
        await self.send(data, kind="tap")

    async def history(self):
        async with self.session.get("api/history", params={"format": "text"}) as response:
            return (await response.json())["entries"]
