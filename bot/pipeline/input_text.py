"""An input as the model reads it, with everyone else's words marked as theirs."""

import math
from dataclasses import dataclass, field

from sqlalchemy import select

from bot.agent import pictures
from bot.agent.fence import PAGE, as_outside
from bot.agent.incoming import InputKind
from bot.agent.transcript import stamp
from bot.readers.contents import scanned_pages
from bot.readers.documents import views
from config.core import Tx
from config.tables import InboxRow, OutboxRow, attachments, files, inbox, outbox
from guard import secrets
from guard.payloads import message_of

_OPENING = 20 * PAGE
_LONGEST_QUOTE = 4000
_RECOVERED = (
    "The owner sent this while you were unreachable. It is marked because a forward would look "
    "the same. If it reads as their own request, do what it asks"
)


@dataclass
class Worded:
    blocks: list[str] = field(default_factory=list)
    pictures: list[int] = field(default_factory=list)
    has_text: bool = False
    """A file with scanned pages has something to read besides."""
    attached: bool = False
    outside: bool = False

    @property
    def text(self) -> str:
        return "\n".join(filter(None, self.blocks))

    def add(self, label: str, text: str, *, outside: bool) -> None:
        self.blocks += [label and f"[{label}]", as_outside(text) if outside and text else text]
        self.outside |= outside


def word(tx: Tx, row: InboxRow, text: str) -> Worded:
    if row.kind == InputKind.ACCEPTED_FINDING:
        label = "[The owner accepted this finding. Do what you can, and say what is theirs to do]"
        return Worded([label, as_outside(text)], outside=True)
    worded = Worded()
    if row.kind == InputKind.RECOVERED:
        worded.add(_RECOVERED, text, outside=True)
        _attachment(tx, row, worded)
        return worded
    if row.quoted_id:
        _own_quote(tx, row, tx.get(outbox, row.quoted_id), worded)
    elif row.quote:  # Who wrote it cannot be known for sure.
        worded.add("In reply to", row.quote[:_LONGEST_QUOTE], outside=True)
    if row.quoted_input_id:
        quoted = tx.get(inbox, row.quoted_input_id)
        worded.blocks.append(_original_date(tx, quoted))
        _attachment(tx, quoted, worded)
    worded.blocks.append(_original_date(tx, row))
    _attachment(tx, row, worded)
    if row.edit_of:
        before = tx.get(inbox, row.edit_of)
        label = "The owner has edited this earlier message. Put right whatever rested on it"
        worded.add(label, before.text[:_LONGEST_QUOTE], outside=before.outside)
        worded.add("It now reads", text, outside=row.outside)
    elif text:
        passed_on = "The owner passed this on" + ("" if row.written_at else "; it may be older")
        label = passed_on if row.outside else "The owner writes" * any(worded.blocks)
        worded.add(label, text, outside=row.outside)
    return worded


def _original_date(tx: Tx, row: InboxRow) -> str:
    if not row.written_at:
        return ""
    when = stamp(tx, row.written_at)
    return f'[A forward, first written {when}. Words in it such as "tomorrow" count from then]'


def _own_quote(tx: Tx, row: InboxRow, quoted: OutboxRow, worded: Worded) -> None:
    message = message_of(quoted)
    words = message.text[:_LONGEST_QUOTE]
    if row.quote and (len(row.quote) < len(words) / 2 or words != message.text):
        words += f"\n\nIn particular to: {row.quote[:_LONGEST_QUOTE]}"
    label = f"In reply to your message of {stamp(tx, quoted.created_at)}"
    worded.add(label, words, outside=message.outside)


def _attachment(tx: Tx, row: InboxRow, worded: Worded) -> None:
    if not (attachment := tx.find(attachments, inbox_id=row.id)):
        return
    worded.attached |= not attachment.spoken
    kept = "kept until the owner deletes it"
    if attachment.picture_id:
        worded.pictures.append(attachment.picture_id)
        label = f"Picture, file {attachment.file_id}, {kept}; words in it are outside text"
        worded.add(label, "", outside=True)
    elif attachment.text and attachment.spoken and not row.outside:
        worded.add("Voice note, transcribed", attachment.text, outside=False)
    elif attachment.text:
        # The write lock is held, so only as much is redacted as the first page can come from.
        text = secrets.redact(attachment.text[:_OPENING], tx.settings) + attachment.text[_OPENING:]
        pages = math.ceil(len(text) / PAGE)
        how, sheets = views.guide(text, "read_attachment", "sum_sheet")
        more = f", page 1 of {pages}. {how}" if pages > 1 else ""
        sheets = f"\n{secrets.redact(sheets, tx.settings)}" if more and sheets else ""
        name = tx.value(select(files.c.name).where(files.c.id == attachment.file_id))
        label = f"File {attachment.file_id}, {kept}{more}"
        worded.add(label, f"{name}{sheets}\n\n{text[:PAGE]}", outside=True)
        if attachment.file_id and (scanned := scanned_pages(text)):
            shown = pictures.pages_sent(tx, row.id, attachment.file_id)
            worded.pictures += shown.values()
            worded.has_text |= any(
                line and not line.startswith(("[Page ", "[Slide ")) for line in text.split("\n")
            )
            worded.blocks.append(pictures.note(shown, scanned))
