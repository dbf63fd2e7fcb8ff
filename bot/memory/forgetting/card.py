"""What a forgetting tells the owner, before the tap and after."""

from collections.abc import Collection, Sequence

from bot.memory.forgetting import catalogue, words
from bot.memory.forgetting.catalogue import kind_of
from bot.memory.forgetting.selection import Selection
from bot.memory.forgetting.words import Phrase
from bot.memory.forgetting.writes import CardLine, Forget
from bot.system import backup_folder
from config.core import Tx
from config.home import IDENTITY_FILES, Home
from config.i18n import _, shortened
from config.text import searchable
from guard.text import literal

_MOST_LINES = 8
_MOST_TICKED = 20
_LARGEST_FILE = 1_000_000
_MOST_FILES = 2000

Numbered = Sequence[tuple[int, CardLine]]


def with_items(tx: Tx, write: Forget, selection: Selection) -> tuple[Forget, bool]:
    """Return the card with this selection, and whether it quotes outside text."""
    numbered = list(enumerate(selection.items, 1))
    ticked = [(number, item) for number, item in numbered if item.ticked]
    others = [(number, item) for number, item in numbered if not item.ticked]
    just_spared = {item.name for item in write.items if item.ticked}
    documents = ["file", *catalogue.kinds(tx, lambda record: record.file or record.results)]
    notable = [
        (number, item)
        for number, item in others
        if not ticked or item.name in just_spared or kind_of(item.name) in documents
    ]
    going, staying = ticked[:_MOST_TICKED], notable[:_MOST_LINES]
    counted = _("Not shown here: {going} more that go, and {staying} that stay unless ticked.")
    if len(ticked) == len(going):
        counted = _("Possibly related, and not ticked: {staying} more.")
    hidden = {"going": len(ticked) - len(going), "staying": len(others) - len(staying)}
    blocks = (
        lines(going) or _("Nothing is ticked, so only requests to forget it would go."),
        f"{_('These stay:')}\n{lines(staying)}" if staying else "",
        counted.format(**hidden) if any(hidden.values()) else "",
        how_to_choose(selection.items, listed=not any(hidden.values())),
        write.remarks,
    )
    changes = {
        "details": "\n\n".join(filter(None, blocks)),
        "items": selection.items,
        "refs": tuple(sorted(selection.refs)),
    }
    return write.model_copy(update=changes), any(item.outside for _n, item in (*going, *staying))


def lines(numbered: Numbered) -> str:
    return "\n".join(f"{'☑' if it.ticked else '☐'} {number}. {it.text}" for number, it in numbered)


def how_to_choose(items: Sequence[CardLine], *, listed: bool) -> str:
    """Return the commands that apply, with numbers from this very card as examples."""
    hints = [] if listed else [_("`/forget list` shows all.")]
    for ticked, hint in (
        (True, _("`/forget keep {number}` spares an item.")),
        (False, _("`/forget also {number}` ticks one.")),
    ):
        if numbers := [number for number, it in enumerate(items, 1) if it.ticked == ticked]:
            hints.append(hint.format(number=numbers[0]))
    return " ".join(hints)


def remarks(tx: Tx, phrases: Collection[Phrase], shared: Collection[Phrase]) -> str:
    """Reads the owner's files, so call it in a thread."""
    blocks = (
        _("This request goes too, as do search data, later copies and cards that quote any of it."),
        _shared(shared),
        _about_backups(tx),
        out_of_reach(tx),
        in_own_files(tx.home, phrases),
        _("This cannot be undone."),
    )
    return "\n\n".join(filter(None, blocks))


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


def _shared(phrases: Collection[Phrase]) -> str:
    shared = sorted(" ".join(phrase.words) for phrase in phrases)[:_MOST_LINES]
    text = _("Other things that mention {words} stay. /forget with just that word takes them too.")
    return text.format(words=", ".join(f"“{word}”" for word in shared)) if shared else ""


def out_of_reach(tx: Tx) -> str:
    text = _(
        "I cannot reach your chat app, model and mail providers, backups that you made yourself, "
        "or the files you edit."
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
        return readable and words.any_in(phrases, words.fold(searchable(path.read_bytes())))
    except OSError:
        return False


def _about_backups(tx: Tx) -> str:
    """Return, for the card, what goes in backups although no item can show it."""
    saved = any(backup_folder.path(tx.home, tx.settings).glob("*.zip"))
    cleaned = _("My automatic backups lose it too, and mentions that only they still hold.")
    damaged = backup_folder.damaged(tx.home, tx.settings, tx.now)
    names = ", ".join(literal(it.name) for it in damaged)
    text = _(
        "I also delete the damaged database that a restore set aside, unless you first move it "
        "out of the backups' folder: {names}"
    )
    return " ".join(filter(None, (cleaned * saved, names and text.format(names=names))))
