"""Twilio's error codes, which come as an answer or later as a callback."""

from config.i18n import _
from guard.outcomes import Failed, TryLater, WindowClosed

# Rate limits, a full queue, and Meta's own errors.
_PASSING = ("20429", "63018", "63038", "30001", "63012")
_BAD_RECIPIENT = ("21211", "63003", "63024")


def refusal(code: str) -> TryLater | WindowClosed | Failed:
    code = code if code.isdecimal() else "unknown"
    if code == "63016":
        return WindowClosed(code)
    if code == "63015":
        advice = _(
            "Your membership of Twilio's WhatsApp sandbox has lapsed, as it does after three days. "
            "Send its `join` code again, then any message."
        )
        return WindowClosed(code, advice)
    if code in _PASSING:
        return TryLater(code)
    if code == "20003":
        advice = _("Twilio does not accept my account SID and token. Run `ivy setup whatsapp`.")
        return TryLater("credentials", advice=advice)
    if code in _BAD_RECIPIENT:
        advice = _("WhatsApp does not know your number. Check `IVY_WHATSAPP_OWNER`.")
        return Failed("recipient", advice)
    advice = _("WhatsApp refused one of my messages (Twilio error {code}). It is in the web chat.")
    return Failed("refused", advice.format(code=code))
