"""What this channel adds to Ivy."""

from datetime import timedelta

from sqlalchemy import select

from bot.agent.feature import ChannelSpec, Feature
from bot.agent.status import Connection, FeatureStatus
from bot.channels.whatsapp import owner, setup
from bot.channels.whatsapp.inputs import NAME
from bot.system.checks import OnlineCheck
from config.core import Tx
from config.i18n import _, moment
from config.tables import outbox
from guard import windows
from guard.exits import Traits
from guard.outcomes import Hold
from guard.payloads import message_of

_WINDOW = timedelta(hours=24)

SPEC = ChannelSpec(
    NAME,
    is_paired=lambda settings: bool(settings.whatsapp_from and settings.whatsapp_owner),
    is_owner=owner.is_owner,
    traits=Traits(reaches_phone=True, can_edit=False, reports_back=True, window=_WINDOW),
)


def _connection(tx: Tx) -> Connection | None:
    if not tx.settings.whatsapp_from:
        return None
    if not tx.settings.whatsapp_owner:
        return Connection(_("not paired yet"), False)
    if shuts_at := windows.shuts_at(tx, NAME, _WINDOW):
        text = _("window open until {when}").format(when=moment(tx.local(shuts_at)))
        return Connection(text, True)
    held = select(outbox).where(
        outbox.c.settled_at.is_(None), outbox.c.reason == Hold.WINDOW, outbox.c.carrier_id.is_(None)
    )
    waiting = [message_of(row).heading for row in tx.rows(held.order_by(outbox.c.id).limit(5))]
    text = _("window shut until you write there")
    return Connection(f"{text}; {_('waiting')}: {'; '.join(waiting)}" if waiting else text, False)


FEATURE = Feature(
    channels=[SPEC],
    setup=[setup.step],
    checks=[OnlineCheck(NAME, setup.check)],
    status=lambda tx: FeatureStatus({"WhatsApp": _connection(tx)}),
)
