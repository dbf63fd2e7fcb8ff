"""IMAP and SMTP as a kind of mailbox."""

from bot.features.mail.imap import setup
from bot.features.mail.imap.connection import connected
from bot.features.mail.mailbox import MailboxKind
from bot.system.checks import OnlineCheck

IMAP = MailboxKind(
    "imap",
    can_read=lambda settings: settings.mail_imap_url,
    can_send=lambda settings: settings.mail_smtp_url,
    connect=connected,
    setup=setup.step,
    checks=[OnlineCheck("mail.imap", setup.check_imap), OnlineCheck("mail.smtp", setup.check_smtp)],
)
