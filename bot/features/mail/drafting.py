"""What every draft has to pass, whether a model wrote it or the owner typed it."""

import uuid

from bot.agent.outside.rewriting import checked_text
from bot.features.mail.outgoing import Email
from config.addresses import bare, parse_addresses
from config.errors import UserError
from config.i18n import _
from config.settings import Settings
from config.text import header_text

MOST_RECIPIENTS = 50
LONGEST_SUBJECT = 300
_LONGEST_RECIPIENT = 400


class NotAnAddress(UserError):
    pass


def new_email(settings: Settings, to: str, cc: str, subject: str, body: str) -> Email:
    """Without thread or attachments. Raises UserError, in plain text."""
    too_many = _("At most {count} recipients. Take some out.").format(count=MOST_RECIPIENTS)
    if len(to) + len(cc) > MOST_RECIPIENTS * _LONGEST_RECIPIENT:
        raise UserError(too_many)
    recipients, copied = _addresses(to), _addresses(cc) if cc.strip() else {}
    if len(recipients | copied) > MOST_RECIPIENTS:
        raise UserError(too_many)
    if len(subject) > LONGEST_SUBJECT:
        text = _("At most {count} characters in the subject. Shorten it.")
        raise UserError(text.format(count=LONGEST_SUBJECT))
    sender = settings.mail_address
    domain = bare(sender).rpartition("@")[2] if sender else "ivy.invalid"
    return Email(
        message_id=f"<{uuid.uuid4().hex}@{domain}>",
        sender=sender,
        to=tuple(recipients.values()),
        cc=tuple(full for address, full in copied.items() if address not in recipients),
        subject=header_text(subject),
        body=checked_text(body),
    )


def _addresses(text: str) -> dict[str, str]:
    try:
        return {each.addr_spec.lower(): str(each) for each in parse_addresses(text)}
    except ValueError as error:
        raise NotAnAddress(f"{error}.") from error
    except RecursionError:  # The parser takes each open bracket for a comment within a comment.
        raise NotAnAddress(_("That is not a mail address like name@example.com.")) from None
