"""Finding mail, threads and people. Blocking."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from bot.features.mail.imap.mailbox import (
    INBOX,
    LARGEST_MB,
    PEOPLE,
    START,
    SUMMARY,
    Account,
    Mail,
    Role,
    Term,
)
from bot.features.mail.query import Mark, Query
from bot.readers import planted
from bot.readers.mail.message import Person
from config.addresses import bare
from config.errors import UserError

USUALLY_LISTED, MOST_LISTED = 20, 100
LONGEST_THREAD = 12
_BATCH, _MOST_CHECKED = 250, 2000


@dataclass(frozen=True)
class Contact:
    person: Person
    written_to: int
    heard_from: int


@dataclass(frozen=True)
class Page:
    mails: list[Mail]
    """Newest first."""
    total: int
    """The matches on all pages, as far as they were counted."""
    counted_all: bool


def find(account: Account, query: Query, page: int = 1, size: int = USUALLY_LISTED) -> Page:
    folders, end = _folders(account, query), page * size
    # Otherwise a hit may be a copy of another, or fail a check that the server cannot make.
    each_hit_counts = len(folders) == 1 and not (query.marks or query.since)
    found: list[Mail] = []
    unseen, searched_all = 0, True
    for folder in folders:
        account.open(folder)
        mails, left, reached_end = _scan(account, query, end)
        found, unseen, searched_all = found + mails, unseen + left, searched_all and reached_end
    found = sorted(_once(found), key=lambda each: (each.at, each.uid), reverse=True)
    return Page(
        _with_text(account, found[end - size : end]),
        total=len(found) + (unseen if each_hit_counts else 0),
        counted_all=searched_all and (each_hit_counts or not unseen),
    )


def thread(account: Account, mail: Mail) -> list[Mail]:
    """Oldest first. The last ones are loaded whole, up to `LARGEST_MB` together."""
    known = mail.message.ids("References", "In-Reply-To", "Message-ID")
    quotable = [each for each in known if not {'"', "\\"} & set(each)]
    keys = [
        f'HEADER {header} "{message_id}"'
        for message_id in dict.fromkeys(quotable[:1] + quotable[-LONGEST_THREAD:])
        for header in ("Message-ID", "In-Reply-To", "References")
    ]
    found = [mail]
    for folder in account.everyday_folders() if keys else ():
        account.open(folder)
        uids = account.search("OR " * (len(keys) - 1) + " ".join(keys))
        found += account.fetch(uids[-LONGEST_THREAD - 1 :], START)
    found, room = sorted(_once(found), key=lambda each: each.at), LARGEST_MB * 10**6
    for position, each in reversed(list(enumerate(found))[-LONGEST_THREAD:]):
        if each.message.is_cut and each.size <= room:
            account.open(each.folder)
            found[position], room = account.whole(each), room - each.size
    return found


def contacts(account: Account, name: str) -> list[Contact]:
    """People whose name or address has every word of `name`, those written to first."""
    words, sent = name.lower().replace(",", " ").split()[:5], account.folder(Role.SENT)
    written: Counter[str] = Counter()
    heard: Counter[str] = Counter()
    people: dict[str, Person] = {}
    for folder in account.everyday_folders():
        for header in ("To", "Cc") if folder == sent else ("From",):
            uids = _newest(account, folder, [(header.upper(), word) for word in words], 200)
            for person in (
                p for m in account.fetch(uids, PEOPLE) for p in m.message.people(header)
            ):
                if all(word in str(person).lower() for word in words):
                    address = person.address.lower()
                    (written if folder == sent else heard)[address] += 1
                    if person.name or address not in people:
                        people[address] = person
    ranked = sorted(people, key=lambda address: (written[address], heard[address]), reverse=True)
    return [Contact(people[address], written[address], heard[address]) for address in ranked]


def sent_by(account: Account, address: str) -> list[Mail]:
    """The latest mails from this address, oldest first, with the headers of a `SUMMARY`."""
    found: list[Mail] = []
    for folder in account.everyday_folders():
        found += account.fetch(_newest(account, folder, [("FROM", address)], 30), SUMMARY)
    theirs = (mail for mail in found if address in mail.message.addresses("From"))
    return sorted(theirs, key=lambda mail: mail.at)


def never_written_to(account: Account, recipients: Sequence[str]) -> tuple[str, ...]:
    if not (sent := account.folder(Role.SENT)):
        return tuple(recipients)
    account.open(sent)

    def is_known(address: str) -> bool:
        # The server matches parts of addresses and names too, so each hit is checked.
        return any(
            address in mail.message.addresses(header)
            for header in ("To", "Cc", "Bcc")
            for mail in account.fetch(account.search(terms=[(header, address)])[-30:], PEOPLE)
        )

    return tuple(each for each in recipients if not is_known(bare(each).lower()))


def _scan(account: Account, query: Query, needed: int) -> tuple[list[Mail], int, bool]:
    """Look at the open folder's newest hits until more than `needed` match.

    Returns the matches, the number of hits left, and whether the whole folder was searched.
    """
    stretches = list(account.stretches()) if query.terms else ["ALL"]
    most = _BATCH if "suspicious" in query.marks else needed + _MOST_CHECKED  # It loads each mail.
    found: list[Mail] = []
    hits: list[int] = []
    while (hits or stretches) and len(found) <= needed and most > 0:
        hits = hits or account.search(" ".join([stretches.pop(0), *query.keys]), query.terms)
        hits, batch = hits[:-_BATCH], account.fetch(hits[-_BATCH:], SUMMARY)
        most -= len(batch)
        batch = [mail for mail in batch if not query.since or mail.at >= query.since]
        for mark, wanted in query.marks.items():
            marked = _marked(account, batch, mark) if batch else set()
            batch = [mail for mail in batch if (mail.uid in marked) == wanted]
        found += batch
    return found, len(hits), not stretches


def _marked(account: Account, mails: Sequence[Mail], mark: Mark) -> set[int]:
    """The UIDs of those of these mails in the open folder that have the mark."""
    uids = [mail.uid for mail in mails]
    match mark:
        case "bulk":
            return {mail.uid for mail in mails if mail.message.is_bulk}
        case "attachments":
            return account.with_files(uids)
        case "suspicious":
            return {
                mail.uid for mail in account.fetch(uids, START) if planted.warning(mail.message)
            }


def _with_text(account: Account, mails: Sequence[Mail]) -> list[Mail]:
    """The same mails with the start of their text, but for any that have gone meanwhile."""
    loaded: dict[tuple[str, int], Mail] = {}
    for folder in {mail.folder for mail in mails}:
        account.open(folder)
        uids = [mail.uid for mail in mails if mail.folder == folder]
        loaded |= {(folder, mail.uid): mail for mail in account.fetch(uids, START)}
    return [loaded[key] for mail in mails if (key := (mail.folder, mail.uid)) in loaded]


def _newest(account: Account, folder: str, terms: list[Term], most: int) -> list[int]:
    account.open(folder)
    uids: list[int] = []
    for older in account.search_backwards("", terms):
        uids = older + uids
        if len(uids) >= most:
            break
    return uids[-most:]


def _folders(account: Account, query: Query) -> list[str]:
    name = query.folder.lower()
    if name in ("anywhere", "all") or (query.terms and not name):
        return account.everyday_folders()
    if name in ("", "inbox"):
        return [INBOX]
    special = (account.folder(role) for role in Role if role == name.replace("spam", "junk"))
    named = (each.name for each in account.folders if each.name.lower() == name)
    if folder := next(special, None) or next(named, None):
        return [folder]
    raise UserError("There is no such folder. Leave out in: to search all of them.")


def _once(mails: Iterable[Mail]) -> list[Mail]:
    """Gmail shows one mail in several folders."""
    first: dict[str, Mail] = {}
    for mail in mails:
        first.setdefault(mail.fingerprint, mail)
    return list(first.values())
