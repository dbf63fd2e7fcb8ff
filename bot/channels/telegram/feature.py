"""What this channel adds to Ivy."""

from bot.agent.feature import ChannelSpec, Feature
from bot.channels.telegram import setup
from bot.channels.telegram.updates import NAME
from bot.system.checks import OnlineCheck

_SPEC = ChannelSpec(
    NAME,
    is_paired=lambda settings: bool(settings.telegram_token and settings.telegram_owner),
    is_owner=lambda core, account: account.id == str(core.settings.telegram_owner),
    swaps_buttons=True,
)

FEATURE = Feature(channels=[_SPEC], setup=[setup.step], checks=[OnlineCheck(NAME, setup.check)])
