"""Memory as the owner reads it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from bot.agent import answering
from bot.memory.kinds import EntryState, Kind, Lifetime, Progress, Trust
from bot.memory.search import finding
from config.core import Tx
from config.i18n import _, day, moment, number
from config.refs import parse_ref
from config.tables import InboxRow, MessageRow
from config.tables.memory import JournalRow, MemoryRow, memories
from guard.payloads import Message
from guard.text import literal

_LONGEST_LINE = 300


def heading(kind: str) -> str:
    headings: dict[str, str] = {
        Kind.FACT: _("Facts"),
        Kind.RULE: _("Standing rules"),
        Kind.DECISION: _("Decisions"),
        Kind.STYLE: _("Working style"),
        Kind.THREAD: _("Open threads"),
        Kind.EPISODE: _("Episodes"),
        Kind.PATTERN: _("Patterns"),
        Kind.ANTIPATTERN: _("Mistakes to avoid"),
    }
    return headings[kind]


def label(value: str) -> str:
    """Return the word for a kind, lifetime, trust, state or progress, or for a line of the log."""
    labels: dict[str, str] = {
        Kind.FACT: _("fact"),
        Kind.RULE: _("standing rule"),
        Kind.DECISION: _("decision"),
        Kind.STYLE: _("working style"),
        Kind.THREAD: _("thread"),
        Kind.EPISODE: _("episode"),
        Kind.PATTERN: _("pattern"),
        Kind.ANTIPATTERN: _("mistake to avoid"),
        Lifetime.PERMANENT: _("permanent"),
        Lifetime.STRATEGIC: _("strategic"),
        Lifetime.OPERATIONAL: _("operational"),
        Trust.OWNER: _("your word"),
        Trust.INFERRED: _("inferred"),
        Trust.OUTSIDE: _("outside text"),
        EntryState.ACTIVE: _("active"),
        EntryState.SUPERSEDED: _("replaced"),
        EntryState.CONDENSED: _("condensed"),
        EntryState.FADED: _("faded"),
        EntryState.CLOSED: _("closed"),
        EntryState.RETRACTED: _("dropped"),
        Progress.DONE: _("done"),
        Progress.OPEN: _("open"),
        Progress.STUCK: _("stuck"),
        "handover": _("handover"),
        "settings": _("settings"),
    }
    return labels[value]


def details(entry: MemoryRow) -> list[tuple[str, str, str]]:
    """Return the column, label and text of whatever an entry holds besides its text."""
    labels = {"reason": _("Reason"), "alternatives": _("Alternatives"), "advice": _("Advice")}
    return [(name, word, text) for name, word in labels.items() if (text := getattr(entry, name))]


def log_labels(line: JournalRow) -> str:
    labels = [label(line.kind), line.agent, line.progress and label(line.progress)]
    return ", ".join(each for each in [*labels, line.outside and label(Trust.OUTSIDE)] if each)


def excerpt(text: str, longest: int = _LONGEST_LINE) -> str:
    return literal(text if len(text) <= longest else f"{text[:longest]}…")


@dataclass
class MemoryReply:
    """A reply that notes the origin of each text in it, so that forgetting and taint follow."""

    tx: Tx
    blocks: list[str] = field(default_factory=list)
    refs: list[str] = field(default_factory=list)
    outside: bool = False

    def add(self, *blocks: str) -> None:
        self.blocks += filter(None, blocks)

    def section(self, title: str, lines: Sequence[str], total: int = 0) -> None:
        if lines:
            self.add(f"**{title}**", "\n".join(f"- {line}" for line in lines))
        if (rest := total - len(lines)) > 0:
            self.add(_("…and {count} more.").format(count=number(rest)))

    def shows(self, ref: str, outside: bool) -> None:
        self.refs.append(ref)
        self.outside |= outside

    def entry(self, entry: MemoryRow) -> str:
        self.shows(f"memory:{entry.id}", entry.trust == Trust.OUTSIDE)
        notes = [
            f"#{entry.id}",
            entry.state != EntryState.ACTIVE and label(entry.state),
            entry.trust != Trust.OWNER and label(entry.trust),
            day(self.tx.local(entry.created_at).date()),
        ]
        return f"{excerpt(entry.text)} ({', '.join(note for note in notes if note)})"

    def log_line(self, line: JournalRow) -> str:
        self.shows(f"journal:{line.id}", line.outside)
        when = moment(self.tx.local(line.at))
        return f"{excerpt(line.text)} ({literal(log_labels(line))}, {when})"

    def message(self, ref: str, message: MessageRow | finding.Hit, speaker: str = "") -> str:
        self.shows(ref, message.outside)
        notes = [literal(speaker), label(Trust.OUTSIDE) if message.outside else ""]
        when = moment(self.tx.local(message.at))
        return f"“{excerpt(message.text)}” ({', '.join(filter(None, [*notes, when]))})"

    def hit(self, hit: finding.Hit) -> str:
        if entry := entry_of(self.tx, hit):
            return self.entry(entry)
        return self.message(hit.ref, hit, hit.speaker)

    @property
    def text(self) -> str:
        return "\n\n".join(self.blocks)

    def post(self, to: InboxRow) -> None:
        answering.post(self.tx, to, Message(text=self.text, outside=self.outside), self.refs)


def entry_of(tx: Tx, hit: finding.Hit) -> MemoryRow | None:
    name, row_id = parse_ref(hit.ref)
    return tx.find(memories, id=int(row_id)) if name == "memory" else None
