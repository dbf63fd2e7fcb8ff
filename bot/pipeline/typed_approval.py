"""A typed "send it" approves nothing and needs no model: the card is shown again for the tap."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import takewhile

from sqlalchemy import select

from bot.agent import answering, runs
from bot.agent.cards import board
from bot.agent.cards.proposal import Choice
from bot.agent.handlers import InputHandler
from bot.agent.incoming import UNANSWERED, InputKind
from bot.agent.tool import parse_call_key
from config.core import Tx
from config.i18n import _
from config.refs import parse_ref
from config.tables import ApprovalRow, InboxRow, OutboxRow, approvals, inbox, messages, outbox
from guard.approvals import Stage
from guard.outcomes import OutboxState
from guard.payloads import Message, message_of

_YES = (
    "yes|yeah|yep|ok|okay|sure|good|fine|great|perfect|looks good|👍|go ahead|do it"
    "|ja|jo|jep|gut|passt|super|perfekt|einverstanden|sieht gut aus|mach das"
)
_SEND = (
    "send|approve|approved|confirm|confirmed|senden|absenden|abschicken|verschicken|schicken"
    "|versenden|schick|schicke|sende|kann raus|raus damit|ab damit|freigeben|bestätigen"
)
_FILLER = (
    "please|now|just|it|them|all|that|this|the|mail|email|draft|reply|off|out|i|you can"
    "|bitte|jetzt|so|es|sie|ihn|die|das|den|alle|entwurf|antwort|ab|raus|los|kannst du"
)
_THANKS = "thanks|thank you|danke"
_PHRASE = re.compile(
    rf"(?:(?:(?P<yes>{_YES})|(?P<send>{_SEND})|(?P<thanks>{_THANKS})|{_FILLER}) )+"
)
_LONGEST = 40
_LATEST = (
    select(outbox)
    .where(outbox.c.action == Message.action, outbox.c.carrier_id.is_(None))
    .where(
        outbox.c.settled_at.is_not(None),
        outbox.c.state.in_([OutboxState.DELIVERED, OutboxState.UNCERTAIN]),
    )
    .order_by(outbox.c.settled_at.desc(), outbox.c.id.desc())
    .limit(25)
)


def handler(tx: Tx, row: InboxRow) -> InputHandler | None:
    """Return what answers the input, if it only says yes to open cards."""
    if row.kind != InputKind.TEXT or row.outside or len(row.text) > _LONGEST:
        return None
    words = re.findall(r"\w+|[?👍]", row.text.lower())
    said = _PHRASE.fullmatch("".join(f"{word} " for word in words))
    # "Ok, thanks" only takes note of a card.
    if not (said and (said["send"] or (said["yes"] and not said["thanks"]))) or _is_busy(tx, row):
        return None
    answered = _answered(tx, row)
    after_card = list(takewhile(lambda sent: not _open_card(tx, sent), answered))
    # A yes may be meant for whatever Ivy said after the card.
    asked = any("?" in message_of(sent).text for sent in after_card)
    if said["yes"] and (asked or (after_card and not said["send"])):
        return None
    cards = [card for sent in answered if (card := _open_card(tx, sent))]
    return partial(_point_to, cards) if cards else None


def _is_busy(tx: Tx, row: InboxRow) -> bool:
    """True if the input may belong to one that has not been answered yet."""
    others = select(inbox.c.id).where(inbox.c.state.in_(UNANSWERED), inbox.c.id != row.id)
    return bool(tx.first(others) or runs.open_turn(tx))


def _answered(tx: Tx, row: InboxRow) -> list[OutboxRow]:
    """Return the message that is quoted, or else Ivy's last messages of one turn, newest first."""
    if row.quoted_id:
        return [tx.get(outbox, row.quoted_id)]
    if row.quote or row.quoted_input_id:
        return []
    latest = [sent for sent in tx.rows(_LATEST) if not message_of(sent).aside]
    last_turn = latest and _occasion(tx, latest[0])
    return list(takewhile(lambda sent: _occasion(tx, sent) == last_turn, latest))


def _occasion(tx: Tx, sent: OutboxRow) -> str:
    """Return a name that the messages of one turn, or of one command, have in common."""
    place = parse_call_key(sent.key)
    step = place and tx.find(messages, id=place[0])
    if step and step.in_chat:
        return f"reply:{step.run_id}"
    kind, name = parse_ref(sent.key)  # A command's further messages are `answer:INPUT:CARD`.
    return f"answer:{parse_ref(name).kind}" if kind == "answer" else str(sent.key)


def _open_card(tx: Tx, sent: OutboxRow) -> ApprovalRow | None:
    kind, number = parse_ref(sent.subject or "")
    card = tx.find(approvals, id=int(number), state=Stage.OPEN) if kind == "approval" else None
    return card if card and Choice.APPROVE in board.choices(tx, card) else None


def _point_to(cards: Sequence[ApprovalRow], tx: Tx, row: InboxRow) -> None:
    if len(cards) > 1:  # Showing them all again would only push them out of sight.
        text = _("Only your tap does that, on each of the {count} cards above.")
        answering.post(tx, row, Message(text=text.format(count=len(cards)), recorded=True))
        return
    label = board.choices(tx, cards[0])[Choice.APPROVE]
    status = _("Only your tap on “{button}” does that.").format(button=label)
    key = f"answer:{row.id}:{cards[0].id}"
    board.show(tx, key, cards[0], row.channel, recorded=True, status=status)
