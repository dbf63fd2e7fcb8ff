"""Every channel behind one interface, for the tests that all of them have to pass."""

from dataclasses import dataclass

from tests.support.web import WebClient


@dataclass
class Shown:
    text: str
    buttons: list
    file: bytes | None


class PhoneChat:
    def __init__(self, ivy, phone):
        self._ivy, self._phone = ivy, phone
        self._last = None

    async def shown(self):
        return [Shown(m.text, m.buttons, m.document and m.document[1]) for m in self._phone.sent]

    async def tap(self, label):
        """The first button that ever had this label."""
        await self._ivy.tap(self._with_button(label), label)


class TelegramChat(PhoneChat):
    async def say(self, text, **fields):
        self._last = self._phone.write(text, **fields)
        await self._ivy.settle()

    async def deliver_again(self):
        await self._ivy.after(lambda: self._phone.push(self._last))

    async def say_as_stranger(self, text):
        await self.say(text, sender=666)

    async def attach(self, name, media_type, content, *, spoken=False):
        file = {**self._phone.upload(content), "mime_type": media_type, "file_name": name}
        await self.say(None, **{"voice" if spoken else "document": file})

    def _with_button(self, label):
        return next(m for m in self._phone.sent if label in str([m.keyboard, m.old_keyboards]))


class WhatsAppChat(PhoneChat):
    async def say(self, text, **fields):
        self._last = await self._phone.write(text, **fields)
        await self._ivy.settle()

    async def deliver_again(self):
        await self._ivy.after(lambda: self._phone.post(self._last.form))

    async def say_as_stranger(self, text):
        await self.say(text, sender="whatsapp:+4917612345678")

    async def attach(self, name, media_type, content, *, spoken=False):
        await self.say(None, media=("audio/ogg" if spoken else media_type, content, name))

    def _with_button(self, label):
        return next(message for message in self._phone.sent if label in message.buttons)


class ApiChat:
    """The web chat and the terminal, at the API beneath their own tests."""

    def __init__(self, ivy, channel):
        self._ivy, self._channel = ivy, channel
        self._buttons = {}
        self._count = 0

    async def _call(self, action):
        async with WebClient(self._ivy.address) as web:
            await action(web)
        await self._ivy.settle()
        await self.shown()

    async def say(self, text):
        self._count += 1
        self._last = {"text": text, "id": f"m{self._count}", "channel": self._channel}
        await self.deliver_again()

    async def deliver_again(self):
        await self._call(lambda web: web.send(**self._last))

    async def say_as_stranger(self, text):
        async with WebClient(self._ivy.address) as web:
            web.session.headers["Authorization"] = "Bearer guess"
            await web.send(text, channel=self._channel)

    async def attach(self, name, media_type, content, *, spoken=False):
        details = {"channel": self._channel, "spoken": str(spoken)}
        await self._call(lambda web: web.upload(name, content, **details))

    async def tap(self, label):
        await self._call(
            lambda web: web.send(self._buttons[label], kind="tap", channel=self._channel)
        )

    async def shown(self):
        shown = []
        async with WebClient(self._ivy.address) as web:
            for entry in await web.history():
                if entry["from"] != "ivy" or entry["channel"] != self._channel:
                    continue
                self._buttons = {b["label"]: b["data"] for b in entry["buttons"]} | self._buttons
                file = entry["file"] and await (await web.session.get(entry["file"]["url"])).read()
                text = f"{entry['content']}\n{entry['status']}".strip()
                shown.append(Shown(text, [button["label"] for button in entry["buttons"]], file))
        return shown
