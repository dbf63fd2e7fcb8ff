"""A recording as text, by a hosted model or on this machine."""

from bot.agent import gateway, loop, runs
from bot.agent.prompt import ModelFailure, Trouble
from bot.agent.runs import Run
from bot.media import whisper
from bot.media.contents import Recording
from config.core import Core
from config.errors import Problem
from config.i18n import _
from config.text import storable
from guard import budget
from guard.budget import CapReached

LONGEST_MINUTES = 20
_LOCAL, _LOCAL_DEFAULT = "local/", "small"
_FEWEST_BYTES_PER_SECOND = 1500  # For a recording that does not state its length.


async def transcribe(core: Core, source: str, recording: Recording, content: bytes) -> str:
    """Raises Problem with the cause, also if nothing was said."""
    if (recording.seconds or 0) > LONGEST_MINUTES * 60:
        text = _("This recording is longer than {count} minutes. Send a shorter one.")
        raise Problem(text.format(count=LONGEST_MINUTES))
    chosen = core.settings.transcription_model or ""
    if chosen.startswith(_LOCAL) or (not chosen and whisper.is_installed()):
        words = await whisper.transcribe(chosen.removeprefix(_LOCAL) or _LOCAL_DEFAULT, content)
    else:
        words = await _hosted(core, source, recording, content)
    if not words.strip():
        raise Problem(_("I heard no speech in this recording. Please try again, or type it."))
    return storable(words.strip())


async def _hosted(core: Core, source: str, recording: Recording, content: bytes) -> str:
    if not (endpoint := core.settings.transcriber()):
        raise Problem(
            _(
                "I have nothing to transcribe voice notes with. Set `IVY_TRANSCRIPTION_MODEL`, or "
                "install the extra `ivy-assistant[voice]` to do it on this machine."
            )
        )
    seconds = recording.seconds or len(content) / _FEWEST_BYTES_PER_SECOND
    with core.write() as tx:
        run = Run(core, runs.start(tx, "transcription"))
        tx.derive(f"run:{run.id}", source)
    outcome = "interrupted"
    try:
        result = await gateway.transcribe(
            run, endpoint, f"note.{recording.extension}", content, seconds
        )
        outcome = "answered" if isinstance(result, str) else loop.outcome(result)
    finally:
        with core.write() as tx:
            runs.end(tx, run.id, outcome)
    if isinstance(result, str):
        return result
    with core.read() as tx:
        cause = budget.notice(tx, result) if isinstance(result, CapReached) else _advice(result)
    raise Problem(f"{_('I could not transcribe this.')} {cause}")


def _advice(failure: ModelFailure) -> str:
    if failure.trouble in (Trouble.UNKNOWN_MODEL, Trouble.REJECTED):
        text = _("`{model}` refused the recording. Check `IVY_TRANSCRIPTION_MODEL`.")
        return text.format(model=failure.model)
    return failure.advice()
