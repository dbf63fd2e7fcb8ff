"""The ever simpler forms in which a prompt is put again after a provider has refused it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from bot.agent.models.prompt import Entry, FailureCause, ToolCall

OUT_OF_VIEW = "[The pictures are no longer in view.]"
_SMALLER_SHARE: dict[float, float] = {1: 0.2, 0.2: 0}
_CALL_PROPERLY = (
    "[Your last tool call was invalid and was not carried out. Call only the tools that are "
    "offered, with arguments that fit their schema.]"
)
_FEW_PICTURES = 5  # What the strictest providers take in one request.
_CUT = (
    "[This model takes few pictures at once, so only the first {shown} of these {all} are shown. "
    "Note what you need from them. Read further pages with part, {most} at a time, or else tell "
    "the owner what you have not seen.]"
)
_UNSEEN = "[No model here can see pictures, so these are NOT shown. The owner is told the fix.]"


@dataclass(frozen=True)
class Form:
    share: float = 1
    """Of the usual room for history."""
    as_text: bool = False
    """Without what providers have rules about: tool calls, reasoning and earlier pictures."""
    few_pictures: bool = False
    """With no more pictures than any provider takes."""
    history_rejected: bool = False
    """The history is left out because the provider rejected it."""
    corrected: bool = False
    """The model is told that its call was invalid."""
    blind: bool = False
    """Without any pictures, as no model takes them."""

    def after(self, cause: FailureCause) -> Self | None:
        """Return the next form to try, if one could help."""
        match cause:
            case FailureCause.TOO_LONG | FailureCause.PLAN_TOO_SMALL if self.share:
                return replace(self, share=_SMALLER_SHARE[self.share])
            case FailureCause.REJECTED if not self.as_text:
                return replace(self, as_text=True)
            case FailureCause.REJECTED | FailureCause.TOO_LONG if not self.few_pictures:
                return replace(self, few_pictures=True)
            case FailureCause.REJECTED if self.share:
                return replace(self, share=0, history_rejected=True)
            case FailureCause.BAD_CALL if not self.corrected:
                return replace(self, corrected=True)
        return None

    def of(self, entries: Sequence[Entry]) -> list[Entry]:
        if self.blind:
            entries = [_unseen(entry) if entry.pictures else entry for entry in entries]
        prompt = list(_as_text(entries) if self.as_text else entries)
        if self.few_pictures:
            prompt = _with_few_pictures(prompt)
        return [*prompt, Entry("user", _CALL_PROPERLY)] if self.corrected else prompt


def _unseen(entry: Entry) -> Entry:
    return replace(entry, text=f"{entry.text}\n{_UNSEEN}", pictures=(), must_be_seen=False)


def _with_few_pictures(entries: Sequence[Entry]) -> list[Entry]:
    """Return the entries with only the latest few pictures."""
    room, kept = _FEW_PICTURES, []
    for entry in reversed(entries):
        shown = entry.pictures[:room]
        room -= len(shown)
        cut = _CUT.format(shown=len(shown), all=len(entry.pictures), most=_FEW_PICTURES)
        text = f"{entry.text}\n{cut if shown else OUT_OF_VIEW}"
        kept.append(entry if shown == entry.pictures else replace(entry, text=text, pictures=shown))
    return kept[::-1]


def _as_text(entries: Sequence[Entry]) -> Iterator[Entry]:
    """Yield calls as text from the program. As its own text, a model would imitate them."""
    calls: dict[str, ToolCall] = {}
    for entry in entries:
        calls |= {call.id: call for call in entry.calls}
        if entry.answers is not None:
            call = calls[entry.answers]
            lead = f"[You called {call.name} with {call.arguments}. Its result:]"
            yield Entry("user", f"{lead}\n{entry.text}", ends_prefix=entry.ends_prefix)
        elif entry.text:
            pictures = entry.pictures if entry.must_be_seen else ()
            yield replace(entry, calls=(), reasoning=None, pictures=pictures)
