"""The stand-ins, with what nanobot needs beyond Ivy: streaming, reactions and HTML."""

import json

from aiohttp import web

from tests.support.model import Model
from tests.support.script import Reply
from tests.support.telegram import Telegram


class StreamingModel(Model):
    async def _openai(self, request):
        body = await request.json()
        if not body.get("stream"):
            return await super()._openai(request)
        self.requests.append(body)
        chunk = self._completion(body, Reply(self.default)) | {"object": "chat.completion.chunk"}
        [choice] = chunk["choices"]
        choice["delta"] = choice.pop("message")  # All at once, so the first message is complete.
        events = f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n"
        return web.Response(text=events, content_type="text/event-stream")


class LenientTelegram(Telegram):
    async def _perform(self, method, params):
        params.pop("parse_mode", None)
        return method == "setMessageReaction" or await super()._perform(method, params)
