"""What this channel adds to Ivy."""

from datetime import datetime, timedelta

from bot.agent.feature import ChannelSpec, Feature
from bot.agent.status import Connection, FeatureStatus
from bot.channels.telegram import setup
from bot.channels.telegram.updates import NAME
from bot.system.checks import OnlineCheck
from config import mark_names
from config.core import Tx
from config.i18n import _
from guard.exits import Traits

SPEC = ChannelSpec(
    NAME,
    is_paired=lambda settings: bool(settings.telegram_token and settings.telegram_owner),
    is_owner=lambda core, account: account.id == str(core.settings.telegram_owner),
    traits=Traits(reaches_phone=True),
    swaps_buttons=True,
)


def _connection(tx: Tx) -> Connection | None:
    if not tx.settings.telegram_token:
        return None
    if not tx.settings.telegram_owner:
        return Connection(_("not paired yet"), False)
    mark = tx.mark(mark_names.LISTENING + NAME)
    heard = mark and tx.now - datetime.fromisoformat(mark) < timedelta(minutes=2)
    return Connection(_("connected") if heard else _("not answering"), bool(heard))


FEATURE = Feature(
    channels=[SPEC],
    setup=[setup.step],
    checks=[OnlineCheck(NAME, setup.check)],
    status=lambda tx: FeatureStatus({"Telegram": _connection(tx)}),
)
