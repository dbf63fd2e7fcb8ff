"""Finding the mail that a stored write is meant for. Blocking."""

from collections.abc import Sequence

from bot.features.mail.imap.mailbox import HEADERS, Account, Mail
from bot.features.mail.writes import Place
from config.errors import UserError
from config.i18n import _


def of(account: Account, mail: Mail) -> Place:
    return Place(
        folder=mail.folder,
        validity=account.validities[mail.folder],
        uid=mail.uid,
        message_id=mail.message.message_id,
        size=mail.size,
        account=account.name,
        received=mail.received,
        fingerprint=mail.fingerprint,
    )


def untouched(account: Account, places: Sequence[Place]) -> dict[Place, Mail]:
    """Return those of the mails that still have their folder and UID, with one fetch a folder."""
    found = {}
    for folder in {place.folder for place in places}:
        here = [place for place in places if place.folder == folder]
        if _open(account, here[0], folder):
            by_uid = {mail.uid: mail for mail in account.fetch([p.uid for p in here], HEADERS)}
            for place in here:
                mail = by_uid.get(place.uid)
                if mail and "deleted" not in mail.flags and of(account, mail) == place:
                    found[place] = mail
    return found


def by_arrival(account: Account, places: Sequence[Place], folder: str) -> dict[Place, Mail]:
    """Return the newest copy in `folder` of each mail that one search by arrival finds."""
    arrivals = [place.received for place in places if place.received]
    found: dict[str, Mail] = {}
    if arrivals and _open(account, places[0], folder):
        for uids in account.arrived_at(*arrivals):
            found = {mail.fingerprint: mail for mail in account.fetch(uids, HEADERS)} | found
    return {place: found[place.fingerprint] for place in places if place.fingerprint in found}


def in_its_folder(account: Account, place: Place, *, deleted_too: bool = False) -> Mail | None:
    """The mail if it is where it was, also after renumbering, or after it left and came back."""
    if not _open(account, place, place.folder):
        return None
    first_uid = 0
    if account.validities[place.folder] == place.validity:
        first_uid = place.uid  # An older duplicate must not go too when a move is repeated.
        for mail in _matching(account, place, [place.uid]):
            if deleted_too or "deleted" not in mail.flags:
                return mail
    found = copies(account, place, place.folder, deleted_too=deleted_too)
    return next((mail for mail in found if mail.uid >= first_uid), None)


def anywhere(account: Account, place: Place) -> Mail | None:
    others = (folder for folder in account.search_order() if folder != place.folder)
    moved = (mail for folder in others for mail in reversed(copies(account, place, folder)))
    return in_its_folder(account, place) or next(moved, None)


def copies(account: Account, place: Place, folder: str, *, deleted_too: bool = False) -> list[Mail]:
    """The newest copies of the mail in `folder`, by UID."""
    if not _open(account, place, folder):
        return []
    for uids in (
        account.arrived_at(place.received, deleted_too=deleted_too) if place.received else ()
    ):
        if found := _matching(account, place, uids):
            return found
    if not place.message_id:
        return []
    # A server need not keep the time of arrival in a move.
    uids = account.with_message_id(place.message_id, deleted_too=deleted_too)
    return _matching(account, place, uids)


def _open(account: Account, place: Place, folder: str) -> bool:
    """False if the folder is gone. Raises UserError if the account has changed."""
    if place.account not in ("", account.name):
        raise UserError(_("That was meant for another mailbox, so I changed nothing in this one."))
    if exists := account.has(folder):
        account.open(folder)
    return exists


def _matching(account: Account, place: Place, uids: list[int]) -> list[Mail]:
    mails = account.fetch(uids, HEADERS)
    if place.fingerprint:
        return [mail for mail in mails if mail.fingerprint == place.fingerprint]
    return [m for m in mails if (m.message.message_id, m.size) == (place.message_id, place.size)]
