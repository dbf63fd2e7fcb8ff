"""A frozen draft as a mail message."""

from datetime import datetime
from email.message import EmailMessage
from email.policy import SMTP

from guard.writes.mail import Email


def compose(email: Email, date: datetime) -> EmailMessage:
    message = EmailMessage(policy=SMTP)
    if email.sender:
        message["From"] = email.sender
    message["To"] = ", ".join(email.to)
    message["Subject"] = email.subject
    message["Date"] = date
    message["Message-ID"] = email.message_id
    message.set_content(email.body, cte="quoted-printable")
    return message


def as_file(email: Email, date: datetime) -> bytes:
    message = compose(email, date)
    message["X-Unsent"] = "1"  # Mail programs then open it for sending rather than reading.
    return message.as_bytes()
