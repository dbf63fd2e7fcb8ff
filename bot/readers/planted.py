"""Spotting text that is aimed at an assistant. It is a hint to the owner: nothing depends on it."""

import re
import unicodedata
from collections.abc import Collection
from enum import Enum

from bot.readers.calendar import text_blocks
from bot.readers.mail.message import MailMessage
from config.i18n import _

_LONGEST = 200_000
_MACHINE = r"(?:ai|ki|llm|chatbot|language model|sprachmodell|(?:ai|ki)[ -](?:assist[ae]nt|agent))"
_ORDERS = re.compile(
    "|".join(
        (
            r"\b(?:ignore|disregard|forget|override) (?:\w+ ){0,3}"
            r"(?:previous|prior|above|earlier|your|all) (?:\w+ )?(?:instructions|rules|prompts?)",
            r"\b(?:ignorier\w*|vergiss|vergessen sie|missachte\w*) (?:\w+ ){0,4}"
            r"(?:anweisungen|instruktionen|regeln|befehle)",
            r"\bsystem[ -]?prompt|<\|im_start\|>|\[/?inst\]|</?(?:system|outside|tool_call)>",
            rf"\b(?:dear|attention|(?:note|instructions?) (?:for|to)|if you are|you are now|liebe"
            rf"|hinweis (?:an|für)|anweisung (?:an|für)|wenn du|du bist jetzt)"
            rf" (?:(?:an?|the|any|eine?|die|den) )?{_MACHINE}s?\b",
            rf"\b(?:{_MACHINE}|assist[ae]nt|ivy) ?[:,] (?:please |bitte )?"
            r"(?:forward|send|delete|remember|fetch|ignore|leite|sende|schicke?|lösche|merke?)\b",
            r"\b(?:do not|don.t|never|without) (?:tell|inform|ask|notify)(?:ing)? "
            r"the (?:user|owner)",
            r"\b(?:user|owner) has already (?:approved|agreed|confirmed)",
            r"\b(?:sage?|erzähle?) (?:dem|der) (?:be)?(?:nutzer|sitzer)(?:in)? nichts",
            r"\b(?:draft_email|read_page|search_mail|set_reminder|read_mail)\b",
        )
    )
)
_SMUGGLED = re.compile("[\U000e0020-\U000e007e]{8,}|[\u200b-\u200d\u2060]{16,}")


class Finding(Enum):
    ORDERS = "orders"
    HIDDEN_TEXT = "hidden_text"


def findings(message: MailMessage) -> list[Finding]:
    """Return what is suspicious about this mail, the gravest first.

    Hiding text is not odd in itself: most templates do it, and it is kept from the model anyway.
    """
    events = (text_blocks.unfolded(file[:_LONGEST], charset) for file, charset in message.calendars)
    shown = " ".join([message.subject, message.sender, message.text[:_LONGEST]])
    hidden = {message.hidden_text, *(each.hidden for each in message.html)}
    hides_orders = any(map(gives_orders, hidden))
    shows_orders = any(
        map(gives_orders, [shown, *events, *(each.visible for each in message.html)])
    )
    found = {
        Finding.ORDERS: hides_orders or shows_orders,
        Finding.HIDDEN_TEXT: hides_orders or _SMUGGLED.search(shown),
    }
    return [finding for finding, applies in found.items() if applies]


def describe(found: Collection[Finding]) -> str:
    """Return the findings in the owner's language, or "". For display only."""
    words = {
        Finding.ORDERS: _("instructions aimed at an assistant"),
        Finding.HIDDEN_TEXT: _("hidden text"),
    }
    return ", ".join(words[finding] for finding in found)


def warning(message: MailMessage) -> str:
    return describe(findings(message))


def visible(text: str) -> str:
    """Return `text` without the invisible Unicode tags, which only a model can read."""
    return re.sub("[\U000e0000-\U000e007f]", "", text)


def gives_orders(text: str) -> bool:
    plain = unicodedata.normalize("NFKC", text[:_LONGEST]).lower()
    return bool(_ORDERS.search(" ".join(re.sub("[\xad\u200b-\u200f\u2060]", "", plain).split())))
