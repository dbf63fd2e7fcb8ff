"""A job's transcript: the chat, and the model's calls between its messages."""

from bot.agent.transcript import Role

_LONGEST_RESULT = 1500


class Log:
    def __init__(self, ivy, write):
        self._ivy, self._write = ivy, write
        self._rows = self._messages = 0

    def owner(self, text):
        self._add("OWNER", text)

    def catch_up(self):
        rows, messages = self._ivy.rows("messages"), self._ivy.telegram.sent
        for row in (row for row in rows if row.id > self._rows):
            label = f"    run {row.run_id}"
            if row.role in (Role.MODEL, Role.RESULT, Role.NOTE) and row.text:
                self._add(f"{label} {row.role}", row.text[:_LONGEST_RESULT])
            for call in (row.data or {}).get("calls", ()):
                self._add(f"{label} calls", f"{call['name']} {call['arguments']}")
        for message in messages[self._messages :]:
            buttons = "".join(f" [{label}]" for label in message.buttons)
            self._add("IVY", message.text + buttons)
        self._rows, self._messages = max((row.id for row in rows), default=0), len(messages)

    def _add(self, label, text):
        self._write(f"{label}: " + text.strip().replace("\n", "\n        ") + "\n")
