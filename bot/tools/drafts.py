"""Tools that propose. None of them sends or saves: that takes the owner's tap."""

import uuid

from bot.agent import actions
from bot.agent.tool import Call, Risk, tool
from config.addresses import bare, parse_addresses
from config.core import Row, Tx
from config.errors import Problem
from config.tables import approvals as approvals_table
from config.text import header_text
from guard import approvals
from guard.approvals import UNDECIDED, Stage
from guard.payloads import SaveProfile, fingerprint
from guard.writes.mail import Email, SendMail

MOST_RECIPIENTS = 50
LONGEST_SUBJECT = 300
LONGEST_TEXT = 50_000


@tool(risk=Risk.LOCAL)
async def draft_email(
    call: Call, to: str, subject: str, body: str, replaces: int | None = None
) -> None:
    """Draft a plain-text mail; only the owner's tap sends it. to: addresses, comma-separated,
    never guessed. To revise a draft, give its card number as replaces."""
    try:
        recipients = tuple(dict.fromkeys(map(str, parse_addresses(to))))
    except ValueError as error:
        raise Problem(f"{error}. Ask the owner for the address.") from error
    if len(recipients) > MOST_RECIPIENTS or len(subject) > LONGEST_SUBJECT:
        raise Problem(f"At most {MOST_RECIPIENTS} recipients, {LONGEST_SUBJECT} in the subject.")
    with call.run.write() as tx:
        sender = tx.settings.mail_address
        domain = bare(sender).rpartition("@")[2] if sender else "ivy.invalid"
        email = Email(
            message_id=f"<{uuid.uuid4().hex}@{domain}>",
            sender=sender,
            to=recipients,
            subject=header_text(subject),
            body=_checked(body),
        )
        earlier = _named_draft(tx, replaces or 0) or _drafts_being_edited(tx, email)
        actions.propose(tx, call, SendMail(email=email), earlier)


@tool(risk=Risk.LOCAL)
async def propose_profile(call: Call, text: str) -> None:
    """Offer a new USER.md (lasting facts the owner told you about themselves). Give the whole
    file, keeping what still holds; their tap saves it."""
    with call.run.write() as tx:
        write = SaveProfile(text=_checked(text), replaces=fingerprint(tx.home.read("USER.md")))
        earlier = [row for row in approvals.undecided(tx) if row.action == write.action]
        actions.propose(tx, call, write, earlier)


def _checked(text: str) -> str:
    if not 0 < len(text.strip()) <= LONGEST_TEXT:
        raise Problem(f"The text must have 1 to {LONGEST_TEXT} characters.")
    return "\n".join(text.strip().splitlines())


def _named_draft(tx: Tx, card: int) -> list[Row]:
    """A number that names no draft is ignored: small models fill in every argument."""
    draft = 0 < card < 2**31 and tx.find(approvals_table, id=card, action=SendMail.action)
    if draft and draft.state not in UNDECIDED:
        raise Problem(f"Card {card} is {draft.state}. Leave out replaces to make a new draft.")
    return [draft] if draft else []


def _drafts_being_edited(tx: Tx, email: Email) -> list[Row]:
    """After a tap on Edit the next similar draft is its revision, even if the model forgets."""
    edited = (
        (row, SendMail.model_validate(row.payload).email)
        for row in approvals.undecided(tx)
        if row.action == SendMail.action and row.state == Stage.EDITING
    )
    return [row for row, old in edited if old.to == email.to or old.subject == email.subject][-1:]
