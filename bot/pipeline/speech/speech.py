"""A recording as text, by a hosted model or on this machine."""

from bot.agent import loop, runs
from bot.agent.models import gateway, outages
from bot.agent.models.prompt import FailureCause, ModelFailure
from bot.agent.runs import Run
from bot.pipeline.speech import whisper
from bot.readers.contents import Recording
from config.core import Core
from config.errors import UserError
from config.i18n import _
from config.tables import InboxRow
from config.tables import runs as runs_table
from config.text import storable
from guard import budget
from guard.budget import CapReached

LONGEST_MINUTES = 20
_LOCAL, _LOCAL_DEFAULT = "local/", "small"
_FEWEST_BYTES_PER_SECOND = 1500  # For a recording that does not state its length.


async def transcribe(core: Core, row: InboxRow, recording: Recording, content: bytes) -> str:
    """Transcribe an inbox row's recording. Raises UserError with the cause, also for silence."""
    if (recording.seconds or 0) > LONGEST_MINUTES * 60:
        text = _("This recording is longer than {count} minutes. Send a shorter one.")
        raise UserError(text.format(count=LONGEST_MINUTES))
    chosen = core.settings.transcription_model or ""
    if chosen.startswith(_LOCAL) or (not chosen and whisper.is_installed()):
        words = await whisper.transcribe(chosen.removeprefix(_LOCAL) or _LOCAL_DEFAULT, content)
    else:
        words = await _hosted(core, row, recording, content)
    if not words.strip():
        raise UserError(_("I heard no speech in this recording. Please try again, or type it."))
    return storable(words.strip())


async def _hosted(core: Core, row: InboxRow, recording: Recording, content: bytes) -> str:
    if not (endpoint := core.settings.transcriber()):
        raise UserError(
            _(
                "I have nothing to transcribe voice notes with. Set `IVY_TRANSCRIPTION_MODEL`, or "
                "install the extra `ivy-assistant[voice]` to do it on this machine."
            )
        )
    seconds = recording.seconds or len(content) / _FEWEST_BYTES_PER_SECOND
    with core.write() as tx:
        run = Run(core, runs.start(tx, "transcription"))
        tx.derive(f"run:{run.id}", f"inbox:{row.id}")
    outcome = "interrupted"
    try:
        while True:
            result = await gateway.transcribe(
                run, endpoint, f"note.{recording.extension}", content, seconds
            )
            if not (isinstance(result, ModelFailure) and await _waited(run, row, result)):
                break
        outcome = "answered" if isinstance(result, str) else loop.outcome(result)
    finally:
        with core.write() as tx:
            runs.end(tx, run.id, outcome)
    if isinstance(result, str):
        return result
    with core.read() as tx:
        cause = budget.notice(tx, result) if isinstance(result, CapReached) else _advice(result)
    raise UserError(f"{_('I could not transcribe this.')} {cause}")


async def _waited(run: Run, row: InboxRow, failure: ModelFailure) -> bool:
    """Wait for the next try, if there is to be one."""
    with run.write() as tx:
        if not outages.postpone(tx, run.id, failure):
            return False
        outages.tell_in_chat(tx, run.id, f"waiting:inbox:{row.id}", failure, row.channel)
    async for _tick in run.core.ticks():
        with run.core.read() as tx:
            if not outages.is_waiting(tx, tx.get(runs_table, run.id)):
                break
    return True


def _advice(failure: ModelFailure) -> str:
    if failure.cause in (FailureCause.UNKNOWN_MODEL, FailureCause.REJECTED):
        text = _("`{model}` refused the recording. Check `IVY_TRANSCRIPTION_MODEL`.")
        return text.format(model=failure.model)
    return failure.advice()
