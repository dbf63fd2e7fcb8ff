"""What a forgetting tells the owner, before the tap and after."""

from collections.abc import Collection, Iterator

from bot.cards import board
from bot.heartbeat import followups, urgency, watch
from bot.memory.forgetting import words
from bot.memory.forgetting.catalogue import having, kind_of, rows_of
from bot.memory.forgetting.plan import Plan
from bot.memory.forgetting.words import Phrase
from bot.memory.kinds import Trust
from bot.night import items
from bot.pipeline.incoming import InputKind
from bot.team import tasks
from config.core import Row, Tx
from config.home import IDENTITY_FILES, Home
from config.i18n import _, shortened
from config.tables import attachments
from guard.text import literal
from guard.writes.forgetting import GONE, Forget

_MOST_LINES = 8
_EXCERPT = 100
_LARGEST_FILE = 1_000_000
_MOST_FILES = 2000
_MARKED = (
    *("inbox", "passage", "commitment", "todo", "approval", "file", "task"),
    *("night_item", "watch", "prediction", "urgency_rule", "followup"),
)


def details(tx: Tx, plan: Plan, request: Collection[str]) -> str:
    refs = plan.refs - set(request)
    entries = [f"#{row.id} {literal(_whole(row))}" for row in rows_of(tx, refs, "memory")]
    said = [*dict.fromkeys(_excerpt(text, plan.phrases) for text in _said(tx, refs))]
    blocks = [
        _listed(_("From memory:"), entries),
        _listed(_("Messages:"), shortened(said, _MOST_LINES)),
        _listed(_("These go too:"), [*_things(tx, refs)]),
        _("With them go answers, summaries, logs, search data and this request. {counts}").format(
            counts=counts(plan.refs)
        ),
        staying(plan),
        out_of_reach(tx),
        in_own_files(tx.home, plan.phrases),
        _("This cannot be undone."),
    ]
    return "\n\n".join(filter(None, blocks))


def quotes_outside(tx: Tx, refs: Collection[str]) -> bool:
    marked = (rows_of(tx, refs, kind, "outside") for kind in _MARKED)
    return any(row.outside for rows in marked for row in rows) or any(
        row.trust == Trust.OUTSIDE for row in rows_of(tx, refs, "memory", "trust")
    )


def counts(refs: Collection[str]) -> str:
    def count(*kinds: str) -> int:
        return sum(kind_of(ref) in kinds for ref in refs)

    text = _(
        "Entries: {entries}, your messages: {yours}, mine: {mine}, steps of transcripts: {steps}, "
        "summaries and log lines: {lines}."
    )
    return text.format(
        entries=count("memory"),
        yours=count("inbox", "passage"),
        mine=count("outbox"),
        steps=count("message"),
        lines=count("summary", "journal"),
    )


def staying(plan: Plan) -> str:
    shared = sorted(" ".join(phrase.words) for phrase in plan.staying)[:_MOST_LINES]
    text = _("Other things that mention {words} stay. /forget with just that word takes them too.")
    return text.format(words=", ".join(f"“{word}”" for word in shared)) if shared else ""


def out_of_reach(tx: Tx) -> str:
    text = _(
        "I cannot reach your chat app, model and mail providers, backups, or the files you edit."
    )
    if tx.connection.dialect.name != "sqlite":
        text += " " + _("PostgreSQL keeps deleted rows in its own storage for a while.")
    return text


def in_own_files(home: Home, phrases: Collection[Phrase], *, discreetly: bool = False) -> str:
    """`discreetly` gives only the folder of a file whose very name would tell."""
    names = [*IDENTITY_FILES, *home.context_files()]
    for path, _count in zip(home.workspace.rglob("*"), range(_MOST_FILES), strict=False):
        if not path.is_symlink():
            names.append(str(path.relative_to(home.path)))
    found = []
    for name in names:
        tells = words.any_in(phrases, words.fold(name)) and "/" in name
        if tells or file_holds(home, name, phrases):
            found.append(literal(f"{name.partition('/')[0]}/…" if tells and discreetly else name))
    text = _("It also stands in these, for you to edit: {files}")
    return text.format(files=", ".join(shortened(found, _MOST_LINES))) if found else ""


def file_holds(home: Home, name: str, phrases: Collection[Phrase]) -> bool:
    path = home.path / name
    try:
        readable = path.is_file() and path.stat().st_size <= _LARGEST_FILE
        return readable and words.any_in(phrases, words.fold(path.read_text(encoding="utf-8")))
    except (OSError, UnicodeDecodeError):
        return False


def _whole(entry: Row) -> str:
    return " – ".join(filter(None, (entry.text, entry.reason, entry.alternatives, entry.advice)))


def _said(tx: Tx, refs: Collection[str]) -> Iterator[str]:
    inputs = [row for row in rows_of(tx, refs, "inbox") if row.text != GONE]
    yield from (it.text for it in inputs if it.text and it.kind in (InputKind.TEXT, InputKind.EDIT))
    attached = having(tx, attachments.c.inbox_id, (row.id for row in inputs))
    yield from (row.text for row in attached if row.spoken and row.text)
    yield from (row.text for row in rows_of(tx, refs, "passage", "text"))


def _excerpt(text: str, phrases: Collection[Phrase]) -> str:
    text = " ".join(text.split())
    folded = words.fold(text)
    places = [folded.find(word) for phrase in phrases for word in phrase.words]
    first = min((place for place in places if place >= 0), default=0)
    start = max(0, min(first - _EXCERPT // 3, len(text) - _EXCERPT))
    end = start + _EXCERPT
    return f"“{'…' * bool(start)}{literal(text[start:end])}{'…' * (end < len(text))}”"


def _things(tx: Tx, refs: Collection[str]) -> Iterator[str]:
    for row in rows_of(tx, refs, "commitment"):
        yield _("Reminder: {text}").format(text=literal(row.text))
    for row in rows_of(tx, refs, "todo"):
        yield _("To-do: {text}").format(text=literal(row.text))
    for row in rows_of(tx, refs, "approval"):
        if not row.settled_at and row.action != Forget.action:
            yield _("Card: {text}").format(text=board.title(row))
    for row in rows_of(tx, refs, "file", "name"):
        yield _("File: {text}").format(text=literal(row.name))
    for row in rows_of(tx, refs, "invoice"):
        yield _("My record of an invoice: {text}").format(text=literal(row.path or f"#{row.id}"))
    yield from shortened([*_tasks(tx, refs)], _MOST_LINES)
    for row in rows_of(tx, refs, "night_item"):
        yield f"🌙 {items.title(row)}"
    for row in rows_of(tx, refs, "watch"):
        yield f"👁 {watch.line(row)}"
    for row in rows_of(tx, refs, "prediction"):
        yield f"🔮 P{row.id} {literal(row.statement)}"
    for row in rows_of(tx, refs, "urgency_rule"):
        yield f"🔔 {urgency.describe(row)}"
    for row in rows_of(tx, refs, "followup"):
        yield _("Follow-up: {text}").format(text=followups.whose(row))


def _tasks(tx: Tx, refs: Collection[str]) -> Iterator[str]:
    for row in rows_of(tx, refs, "task", "id", "brief"):
        yield _("Task #{id}: {text}").format(id=row.id, text=literal(tasks.headline(row)))


def _listed(heading: str, lines: list[str]) -> str:
    return "\n".join([heading, "", *(f"- {line}" for line in lines)]) if lines else ""
