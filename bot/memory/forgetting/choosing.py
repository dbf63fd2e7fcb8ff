"""`/forget list`, `keep`, `also` and `only`: seeing the items of an open card, and choosing.

A choice replaces the card with a new one, which needs its own tap.
"""

import math
import re

from sqlalchemy import select

from bot.agent import answering
from bot.agent.cards import board
from bot.memory.forgetting import card, selection
from bot.memory.forgetting.writes import Forget
from config.core import Tx
from config.errors import UserError
from config.i18n import _
from config.tables import ApprovalRow, InboxRow, approvals, outbox
from guard.approvals import Stage
from guard.payloads import Message

_PAGE = 30
_VERBS = {
    word: verb
    for verb, words in {
        "list": "list liste",
        "keep": "keep spare behalte",
        "also": "also tick auch",
        "only": "only nur",
    }.items()
    for word in words.split()
}
_CHOICE = re.compile(
    rf"(?:card (?P<card>[0-9]{{1,9}}) )?(?P<verb>{'|'.join(_VERBS)})"
    r"(?P<numbers>(?: (?:[0-9 ,.–-]|and|und)*)?)"
)
_RANGE = re.compile(r"([0-9]{1,9})(?: ?[-–] ?([0-9]{1,9}))?")
_OPEN = select(approvals).filter_by(action=Forget.action, state=Stage.OPEN).order_by(approvals.c.id)


def is_choice(argument: str) -> bool:
    return _parse(argument) is not None


def handle(tx: Tx, row: InboxRow, argument: str) -> None:
    asked = _parse(argument)
    assert asked
    approval, verb = _card_meant(tx, row, asked["card"]), _VERBS[asked["verb"]]
    write = Forget.model_validate(approval.payload)
    ranges = [(int(first), int(last or first)) for first, last in _RANGE.findall(asked["numbers"])]
    if verb == "list":
        _show_page(tx, row, approval, write, ranges[0][0] if ranges else 1)
        return
    count = len(write.items)
    if not (ranges or verb == "only") or not all(0 < a <= b <= count for a, b in ranges):
        text = _("I changed nothing. Name items from 1 to {count}, as in `/forget keep 2 4-6`.")
        raise UserError(text.format(count=count))
    named = {number for first, last in ranges for number in range(first, last + 1)}
    ticked = {number for number, item in enumerate(write.items, 1) if item.ticked}
    wanted = {"keep": ticked - named, "also": ticked | named, "only": named}[verb]
    _replace(tx, row, approval, write, wanted)


def _parse(argument: str) -> re.Match[str] | None:
    return _CHOICE.fullmatch(" ".join(argument.lower().split()))


def _card_meant(tx: Tx, row: InboxRow, named: str | None) -> ApprovalRow:
    """Return the card that is named or replied to, or else the newest."""
    cards = {f"approval:{each.id}": each for each in tx.rows(_OPEN)}
    quoted = tx.get(outbox, row.quoted_id).subject if row.quoted_id else None
    meant = f"approval:{int(named)}" if named else quoted if quoted in cards else None
    approval = cards.get(meant) if meant else next(reversed(cards.values()), None)
    if not (approval and approval.payload.get("items")):
        raise UserError(_("No card with items to forget is open. `/forget WORDS` makes one."))
    return approval


def _show_page(tx: Tx, row: InboxRow, approval: ApprovalRow, write: Forget, page: int) -> None:
    pages = math.ceil(len(write.items) / _PAGE)
    if not 0 < page <= pages:
        raise UserError(_("The list ends with page {pages}.").format(pages=pages))
    shown = list(enumerate(write.items, 1))[(page - 1) * _PAGE : page * _PAGE]
    more = _("Page {page} of {pages}. `/forget list {next}` shows the next.")
    blocks = (
        card.lines(shown),
        more.format(page=page, pages=pages, next=page + 1) if page < pages else "",
        card.how_to_choose(write.items, listed=True),
    )
    outside = any(item.outside for _number, item in shown)
    message = Message(text="\n\n".join(filter(None, blocks)), recorded=True, outside=outside)
    answering.post(tx, row, message, [f"approval:{approval.id}"])


def _replace(tx: Tx, row: InboxRow, old: ApprovalRow, write: Forget, ticked: set[int]) -> None:
    key, request = f"answer:{row.id}", [f"inbox:{row.id}", f"approval:{old.id}"]
    chosen = selection.change(tx, write, ticked, request)
    write = write.model_copy(update={"card": key, "channel": row.channel})
    write, outside = card.with_items(tx, write, chosen)
    if not board.move(tx, old, [Stage.OPEN], Stage.REPLACED, actor="owner"):
        raise UserError(board.usual_status(Stage.EXPIRED))
    new = board.propose(tx, key, write, source=request[0], outside=outside or old.outside)
    tx.derive(f"approval:{new.id}", *request)
    board.show(tx, key, new, row.channel, recorded=True)
