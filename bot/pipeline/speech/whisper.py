"""Speech to text on this machine, with the optional package faster-whisper."""

from importlib import import_module
from importlib.util import find_spec
from io import BytesIO

from bot.readers import child
from config.errors import UserError
from config.i18n import _

SECONDS = 600

# What the download of a model needs.
_VARIABLES = ("HF_*", "XDG_CACHE_HOME", "SSL_CERT_*", "*_CA_BUNDLE", "*_PROXY")


def is_installed() -> bool:
    return find_spec("faster_whisper") is not None


async def transcribe(model: str, content: bytes) -> str:
    """What was said, or "" for silence. Raises UserError.

    `model` is a size such as "small", a Hugging Face name or a folder. The first two are
    downloaded on first use.
    """
    if not is_installed():
        raise _not_installed()
    text: str = await child.run(
        "bot.pipeline.speech.whisper",
        [model],
        content,
        seconds=SECONDS,
        memory=None,
        variables=_VARIABLES,
    )
    return text


def _transcribe(model: str, content: bytes) -> str:
    try:
        library = import_module("faster_whisper")  # By name, so that mypy does not need it.
    except ImportError as error:
        raise _not_installed() from error
    try:
        audio = library.decode_audio(BytesIO(content))
    except Exception as error:
        raise UserError(
            _("I cannot decode this recording. Record it again, or send it as MP3 or WAV.")
        ) from error
    try:
        whisper = library.WhisperModel(model, device="cpu", compute_type="int8")
    except Exception as error:
        raise UserError(
            _(
                "I cannot load the speech model `{model}`. Name a size such as `small` or a "
                "folder with a faster-whisper model. The first use of a size needs the internet."
            ).format(model=model)
        ) from error
    # Without the filter, Whisper makes up words for silence.
    segments, _info = whisper.transcribe(audio, vad_filter=True)
    return "".join(segment.text for segment in segments).strip()


def _not_installed() -> UserError:
    return UserError(
        _(
            "Transcribing on this machine needs the package faster-whisper. "
            "Install Ivy with the extra `ivy-assistant[voice]`."
        )
    )


if __name__ == "__main__":
    child.serve(_transcribe)
