"""Which model serves which tier."""

from dataclasses import dataclass, field
from enum import StrEnum


class Tier(StrEnum):
    FAST = "fast"
    STANDARD = "standard"
    DEEP = "deep"


@dataclass(frozen=True)
class Endpoint:
    """A model by its litellm name, and how to reach it."""

    model: str
    api_key: str | None = field(default=None, repr=False)
    api_base: str | None = None


# Fast, standard and deep for each provider whose key alone is enough. The first key found wins.
PRESETS = {
    "anthropic": ("claude-haiku-5-5", "claude-sonnet-5-5", "claude-opus-5-5"),
    "openai": ("gpt-6-luna", "gpt-6.2-sol", "gpt-6.2-astra"),
    "gemini": ("gemini-flash-lite-latest", "gemini-flash-latest", "gemini-pro-latest"),
    "mistral": ("mistral-small-latest", "mistral-medium-latest", "mistral-large-latest"),
    "deepseek": ("deepseek-flash", "deepseek-v4-pro", "deepseek-v4-pro"),
    "groq": ("openai/gpt-oss-20b", "openai/gpt-oss-120b", "openai/gpt-oss-120b"),
    "xai": ("grok-4.3", "grok-4.7", "grok-4.7"),
}

TRANSCRIBERS = {
    "openai": "gpt-transcribe",
    "groq": "whisper-large-v3-turbo",
    "mistral": "voxtral-mini-transcribe-latest",
    "gemini": "gemini-3.5-transcribe",
    "xai": "grok-voice-transcribe-2.0",
}


def preset(provider: str) -> dict[Tier, str]:
    return {tier: f"{provider}/{name}" for tier, name in zip(Tier, PRESETS[provider], strict=True)}


def key_variable(provider: str) -> str:
    return f"{provider.upper()}_API_KEY"


def provider_of(model: str) -> str:
    """Return the prefix of a litellm name. OpenAI's and Anthropic's models may go without one."""
    if "/" in model:
        return model.partition("/")[0]
    return "anthropic" if model.startswith("claude") else "openai"
