"""The fixed steps for a file: spot a duplicate, read it, then ask the owner or file it."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from enum import StrEnum

from bot.agent.cards import changes
from bot.agent.handlers import stale_button
from bot.agent.job import Job
from bot.features.invoices import display, due, reading, records
from bot.features.invoices.fields import Figures
from bot.features.invoices.records import FileInvoice, Stage, UnfileInvoice
from bot.features.invoices.text_search import Support, support
from bot.scheduler import jobs
from bot.scheduler.jobs import JobState
from config import tables
from config.core import Row, Tx
from config.errors import UserError
from config.i18n import _
from config.tables import files, invoices
from config.tables import outbox as outbox_table
from guard import audit, outbox
from guard.payloads import Button, Kind, Message
from guard.text import literal


class Result(StrEnum):
    """In words for the model."""

    FILING = "is accepted for filing. The owner is shown"
    ASKED = "is not filed. The owner is asked"
    DUPLICATE = "is a duplicate, not filed again. The owner is shown"
    UNCHANGED = "is filed already and was not corrected. The owner is shown"
    UNREADABLE = "cannot be read as an invoice. The owner is shown"
    OTHER_FORM = "is the same invoice in another form, and was skipped"
    OTHER_DOCUMENT = "does not look like an invoice, and was skipped. To file it, give it as file"


@dataclass(frozen=True)
class Outcome:
    result: Result
    shown: str = ""
    """What the owner is told, if anything. It is outside text."""
    buttons: Sequence[str] = ()


@dataclass(frozen=True)
class Occasion:
    key: str
    """The same when interrupted work resumes."""
    channel: str | None
    """None for the watched folder, whose messages are results of background work."""
    others: Sequence[str] = ()
    """The keys of the other files in the same mail, so that one invoice gets one message."""
    recorded: bool = False
    """A tool's result quotes the message, so the conversation needs no second copy."""


@dataclass(frozen=True)
class Correction:
    given: Figures
    """A due date that is given as None is struck out."""
    owners_words: str


async def take(
    write: Callable[[], AbstractContextManager[Tx]],
    file: Row,
    ask: reading.Ask,
    on: Occasion,
    correction: Correction | None = None,
) -> Outcome:
    """Safe to repeat. Bytes that have been read before are not read again."""
    digest = records.digest(file.content)
    with write() as tx:
        known = tx.find(invoices, hash=digest)
        from_inbox = on.channel is None or bool(known and known.from_inbox)
        if known and known.key != on.key and not correction and records.figures_of(known).blank:
            _retire_question(tx, known)  # A model may answer this time.
            records.drop(tx, known)
        elif known:
            return _seen_before(tx, known, file, on, correction)
    try:
        read = await reading.read(file.content, ask)
    except UserError as problem:
        with write() as tx:
            return Outcome(Result.UNREADABLE, _tell(tx, file, str(problem), on))
    if on.others and not read.is_invoice:  # Such as terms and conditions.
        return Outcome(Result.OTHER_DOCUMENT)
    with write() as tx:
        if known := tx.find(invoices, hash=digest):
            return _seen_before(tx, known, file, on, correction)
        invoice_id = tx.insert(
            invoices,
            at=tx.now,
            key=on.key,
            file_id=file.id,
            hash=digest,
            extension=read.extension,
            from_inbox=from_inbox,
            state=Stage.ASKED,
            reading=read.figures.model_dump(mode="json"),
        )
        tx.derive(f"invoice:{invoice_id}", f"file:{file.id}")
        return _decide(tx, tx.get(invoices, invoice_id), _corrected(read.figures, correction), on)


def confirm(tx: Tx, invoice: Row, figures: Figures, on: Occasion) -> None:
    """A tap settles the doubts that were shown, not a namesake that has been filed since."""
    if _new_namesakes(tx, figures):
        _decide(tx, invoice, figures, on)
        return
    subject = question_subject(invoice.id, invoice.version)
    outbox.revise(tx, subject, _("✓ Approved."), in_passing=True)
    _file(tx, invoice, figures, on)


def _corrected(figures: Figures, correction: Correction | None) -> Figures:
    """A value settles a doubt only if the owner wrote it. Any other needs their tap."""
    if not correction:
        return figures
    given = correction.given
    for name in given.model_fields_set:
        if getattr(given, name) is None:
            settled = name in figures.doubts
        elif name == "self_billed":  # No wording proves it, so a change of it takes a tap.
            settled = False
        else:
            settled = support(given, name, correction.owners_words) is Support.CLEAR
        if settled:
            figures.doubts.pop(name, None)
        elif getattr(given, name) != getattr(figures, name):
            figures.doubts[name] = _("Changed, but I do not find it like this in your message.")
        setattr(figures, name, getattr(given, name))
    if figures.complete:
        figures.doubts.pop("file", None)
    return figures


def _file(tx: Tx, invoice: Row, figures: Figures, on: Occasion) -> Outcome:
    """The figures are settled. They are announced once the guard has put the file in place."""
    if twin := records.twin(tx, figures):
        records.drop(tx, invoice)
        return _duplicate(tx, twin, tx.get(files, invoice.file_id), on)
    path, subject = records.free_path(tx, figures, invoice.extension), f"invoice:{invoice.id}"
    settled = figures.model_dump(mode="json", exclude={"doubts", "namesakes"})
    columns = {"reading": settled, "identity": figures.identity, "path": path}
    tx.update(invoices, invoice.id, state=Stage.FILING, **columns)
    audit.record(tx, on.key, "invoice_recorded", subject)
    done = _("🧾 Filed: {invoice}").format(invoice=_with_path(figures, path))
    offer = due.offer(tx, invoice.id, figures)
    changes.begin(
        tx,
        subject,
        FileInvoice(invoice_id=invoice.id, buttons=offer),
        done=done,
        undo=UnfileInvoice(invoice_id=invoice.id),
        channel=on.channel,
        source=subject,
        outside=True,
    )
    return Outcome(Result.FILING, done, [*(button.label for button in offer), _("Undo")])


def question_subject(invoice_id: int, version: int) -> str:
    return f"invoice:{invoice_id}:question:{version}"


def _retire_question(tx: Tx, invoice: Row) -> None:
    subject = question_subject(invoice.id, invoice.version)
    outbox.revise(tx, subject, _("Replaced by a newer version."), in_passing=True)


def _new_namesakes(tx: Tx, figures: Figures) -> list[Row]:
    if not figures.complete or records.twin(tx, figures):
        return []
    return [other for other in records.namesakes(tx, figures) if other.id not in figures.namesakes]


def _decide(tx: Tx, invoice: Row, figures: Figures, on: Occasion) -> Outcome:
    _retire_question(tx, invoice)
    if "number" not in figures.doubts:  # A correction has taken the warnings away with the doubt.
        figures.namesakes = []
    for other in _new_namesakes(tx, figures):
        text = _("I have this seller and number already, with other figures: {invoice}")
        warning = text.format(invoice=display.summary(records.figures_of(other)))
        figures.doubts["number"] = f"{figures.doubts.get('number', '')} {warning}".strip()
        figures.namesakes.append(other.id)
    if figures.complete and not figures.doubts:
        return _file(tx, invoice, figures, on)
    version, subject = invoice.version + 1, f"invoice:{invoice.id}"
    tx.update(invoices, invoice.id, version=version, reading=figures.model_dump(mode="json"))
    accept = Button(label=_("File it"), data=f"{subject}:file:{version}")
    discard = Button(label=_("Discard"), data=f"{subject}:discard:{version}")
    message = Message(
        text=display.question(tx.get(files, invoice.file_id).name, invoice.file_id, figures),
        buttons=(accept, discard) if figures.complete else (discard,),
        alone=True,
        recorded=on.recorded,
        outside=True,
    )
    about = question_subject(invoice.id, version)
    outbox.post(tx, about, _kind(on), message, channel=on.channel, subject=about, sources=[subject])
    return Outcome(Result.ASKED, message.text, [button.label for button in message.buttons])


def _seen_before(
    tx: Tx, known: Row, file: Row, on: Occasion, correction: Correction | None
) -> Outcome:
    if known.key == on.key:  # Resumed after a crash, with nothing left to do.
        result = Result.ASKED if known.state == Stage.ASKED else Result.FILING
        return Outcome(result, display.summary(records.figures_of(known)))
    if known.state != Stage.ASKED and correction:
        text = _(
            "This is filed already, so I changed nothing. Tap Undo where I announced it, "
            "then tell me the correction again."
        )
        return Outcome(Result.UNCHANGED, _tell(tx, file, text, on))
    if known.state != Stage.ASKED:
        return _duplicate(tx, known, file, on)
    tx.update(invoices, known.id, key=on.key, from_inbox=known.from_inbox or on.channel is None)
    return _decide(tx, known, _corrected(records.figures_of(known), correction), on)


def _duplicate(tx: Tx, original: Row, file: Row, on: Occasion) -> Outcome:
    if original.key in on.others or _was_named(tx, original, on.others):
        return Outcome(Result.OTHER_FORM)
    text = _("A duplicate, so I did not file it. I already have {invoice}")
    described = _with_path(records.figures_of(original), original.path)
    told = _tell(tx, file, text.format(invoice=described), on, f"invoice:{original.id}")
    return Outcome(Result.DUPLICATE, told)


def _was_named(tx: Tx, invoice: Row, keys: Sequence[str]) -> bool:
    """Whether a message with one of these keys has spoken of the invoice."""
    sent = filter(None, (tx.find(tables.outbox, key=key) for key in keys))
    source = f"invoice:{invoice.id}"
    return any(tx.find(tables.sources, derived=f"outbox:{row.id}", source=source) for row in sent)


def _with_path(figures: Figures, path: str) -> str:
    return f"{display.summary(figures)}\n`{path}`"


def _tell(tx: Tx, file: Row, text: str, on: Occasion, *sources: str) -> str:
    message = Message(
        text=f"🧾 **{literal(file.name)}**: {text}", recorded=on.recorded, outside=True
    )
    origins = [f"file:{file.id}", *sources]
    outbox.post(tx, on.key, _kind(on), message, channel=on.channel, sources=origins)
    return message.text


def _kind(on: Occasion) -> Kind:
    return Kind.REPLY if on.channel else Kind.RESULT


async def read_invoice(job: Job) -> None:
    """The job for a file from the watched folder."""
    with job.core.read() as tx:
        file = tx.get(files, job.row.arguments["file_id"])

    async def ask(instructions: str, material: str, pictures: Sequence[bytes]) -> str | None:
        sources = [f"file:{file.id}"]
        answer = await job.ask(
            instructions, material, sources=sources, outside=True, can_wait=True, pictures=pictures
        )
        return answer.text if answer else None

    await take(job.write, file, ask, Occasion(job.row.key, channel=None))
    with job.write() as tx:
        jobs.end(tx, job.row, JobState.DONE)


def tap(tx: Tx, invoice_id: int, choice: str) -> str | None:
    """Returns what to tell the owner, if the changed message does not say it all."""
    invoice = tx.find(invoices, id=invoice_id)
    try:
        if invoice and _acted(tx, invoice, choice):
            return None
    except UserError as problem:
        return str(problem)
    return stale_button(tx)


def _acted(tx: Tx, invoice: Row, choice: str) -> bool:
    if choice == "remind":
        return due.remind(tx, invoice)
    if invoice.state != Stage.ASKED:
        return False
    subject = question_subject(invoice.id, invoice.version)
    figures = records.figures_of(invoice)
    if choice == f"discard:{invoice.version}":
        records.drop(tx, invoice)
        audit.record(tx, "owner", "invoice_discarded", f"invoice:{invoice.id}")
        outbox.revise(tx, subject, _("Discarded."))
        return True
    if choice == f"file:{invoice.version}" and figures.complete:
        confirm(tx, invoice, figures, Occasion(f"{subject}:tap", _channel(tx, subject)))
        return True
    return False


def _channel(tx: Tx, subject: str) -> str | None:
    """Where the button was shown."""
    shown = tx.find(outbox_table, subject=subject)
    return shown.target if shown else None
