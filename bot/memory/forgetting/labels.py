"""The line by which a forgetting's card shows each thing."""

from collections.abc import Callable, Collection, Iterator, Mapping
from datetime import datetime

from bot.agent.cards import board
from bot.features.alerts import followups, urgency
from bot.features.mail.writes import SendMail
from bot.features.routines.night import items as night_items
from bot.features.team import reports, tasks
from bot.features.watching import watches
from bot.memory.forgetting import words
from bot.memory.forgetting.catalogue import ids, rows_of
from bot.memory.forgetting.documents import EXCERPT
from bot.memory.forgetting.erasure import PREVIOUS_PROFILE
from bot.memory.forgetting.grouping import NOTES, RESULT, TASK_NOTES
from bot.memory.forgetting.words import Phrase
from bot.memory.forgetting.writes import Item
from bot.memory.kinds import Trust
from config.core import Row, Tx
from config.i18n import _, day
from config.tables import attachments
from guard.payloads import message_of
from guard.text import literal


class Labels:
    def __init__(self, tx: Tx, phrases: Collection[Phrase]) -> None:
        self._tx = tx
        self._phrases = [Phrase(phrase.words, in_compounds=True) for phrase in phrases]

    def items(self, groups: Mapping[str, Collection[str]], *, ticked: bool) -> Iterator[Item]:
        """Yield an item for each group: the owner's own things first, then the conversation."""
        for name, text, outside in self._lines(groups):
            refs = tuple(sorted(groups[name]))
            yield Item(name=name, text=text, refs=refs, ticked=ticked, outside=outside)

    def _lines(self, names: Collection[str]) -> Iterator[tuple[str, str, bool]]:
        for kind, line in self._by_kind().items():
            for row in sorted(rows_of(self._tx, names, kind), key=lambda row: row.id):
                yield f"{kind}:{row.id}", line(row), _is_outside(kind, row)
        for task_id in ids(names, RESULT):
            task = tasks.by_id(self._tx, task_id)
            excerpt = self._excerpt(reports.work_of(self._tx, task))
            text = _("Result of task #{id}: {text}").format(id=task_id, text=excerpt)
            yield f"{RESULT}:{task_id}", text, task.outside
        for task_id in ids(names, TASK_NOTES):
            text = _("My notes for task #{id}, which then stops").format(id=task_id)
            yield f"{TASK_NOTES}:{task_id}", text, False
        if PREVIOUS_PROFILE in names:
            yield PREVIOUS_PROFILE, _("File: {text}").format(text=PREVIOUS_PROFILE), False
        if NOTES in names:
            yield NOTES, _("My working notes and summaries that hold it or rest on it"), False

    def _by_kind(self) -> dict[str, Callable[[Row], str]]:
        def titled(template: str, text: Callable[[Row], str]) -> Callable[[Row], str]:
            return lambda row: template.format(id=row.id, text=text(row))

        def whole(row: Row) -> str:
            return literal(row.text)

        return {
            "memory": _entry,
            "commitment": titled(_("Reminder: {text}"), whole),
            "todo": titled(_("To-do: {text}"), whole),
            "approval": self._card,
            "file": titled(_("File: {text}"), self._file),
            "task_file": titled(_("File: {text}"), self._task_file),
            "invoice": titled(
                _("My record of an invoice: {text}"), lambda row: literal(row.path or f"#{row.id}")
            ),
            "task": titled(_("Task #{id}: {text}"), lambda row: literal(tasks.headline(row))),
            "night_item": lambda row: f"🌙 {night_items.title(row)}",
            "watch": lambda row: f"👁 {watches.line(row)}",
            "prediction": lambda row: f"🔮 P{row.id} {literal(row.statement)}",
            "urgency_rule": lambda row: f"🔔 {urgency.describe(row)}",
            "followup": titled(_("Follow-up: {text}"), followups.whose),
            "inbox": lambda row: self._dated(_("You"), row.sent_at, self._said(row)),
            "passage": lambda row: self._dated(literal(row.speaker), row.at, row.text),
            "outbox": lambda row: self._dated(_("Me"), row.created_at, message_of(row).text),
            "journal": lambda row: self._dated(_("Log"), row.at, row.text),
            "change": lambda row: self._dated(_("Change"), row.at, row.text),
            "gap": lambda row: self._dated(_("Missing ability"), row.at, row.text),
            "seen_event": titled(_("My note of an event: {text}"), lambda row: literal(row.title)),
            "earlier_wording": titled(_("The earlier wording of the reminder: {text}"), whole),
        }

    def _card(self, row: Row) -> str:
        if row.action != SendMail.action:
            return _("Card: {text}").format(text=board.title(row))
        return f"{board.title(row)} – {self._excerpt(board.for_model(row))}"

    def _file(self, row: Row) -> str:
        attached = self._tx.find(attachments, file_id=row.id)
        plain = words.within(bytes(row.content)) if row.media_type.startswith("text/") else ""
        text = (attached and attached.text) or plain
        return f"{literal(row.name)} – {self._excerpt(text)}" if text else literal(row.name)

    def _task_file(self, row: Row) -> str:
        return f"{literal(row.path)} – {self._excerpt(words.within(bytes(row.content or b'')))}"

    def _said(self, row: Row) -> str:
        attached = self._tx.find(attachments, inbox_id=row.id)
        return row.text or (attached and ((attached.spoken and attached.text) or "📎")) or ""

    def _dated(self, who: str, at: datetime, text: str) -> str:
        return f"{who}, {day(self._tx.local(at).date())}: {self._excerpt(text)}"

    def _excerpt(self, text: str) -> str:
        text = " ".join(text.split())
        folded = words.fold(text)
        places = (phrase.place_in(folded) for phrase in self._phrases)
        first = min((place for place in places if place is not None), default=0)
        start = max(0, min(first - EXCERPT // 3, len(text) - EXCERPT))
        end = start + EXCERPT
        return f"“{'…' * bool(start)}{literal(text[start:end])}{'…' * (end < len(text))}”"


def _entry(row: Row) -> str:
    whole = " – ".join(filter(None, (row.text, row.reason, row.alternatives, row.advice)))
    return f"#{row.id} {literal(whole)}"


def _is_outside(kind: str, row: Row) -> bool:
    if kind == "memory":
        return bool(row.trust == Trust.OUTSIDE)
    if kind == "outbox":
        return message_of(row).outside
    return bool(getattr(row, "outside", kind in ("task_file", "invoice", "seen_event")))
