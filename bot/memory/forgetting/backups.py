"""What a forgetting tells the owner about backups, which `bot.backup.cleaning` then cleans."""

from bot.memory.forgetting.reading import latest_forgetting
from bot.system import backup_folder
from config.core import Tx
from config.i18n import _
from guard.text import literal

CLEANED_UP_TO = "backups_cleaned_up_to"
"""The mark with the id of the latest forgetting that the automatic backups have lost."""


def are_behind(tx: Tx) -> bool:
    return str(latest_forgetting(tx) or "") != (tx.mark(CLEANED_UP_TO) or "")


def warning(tx: Tx) -> str:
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
