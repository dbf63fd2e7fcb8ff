"""What this channel adds to Ivy."""

from bot.agent.feature import ChannelSpec, Feature
from bot.channels.whatsapp import owner, setup
from bot.channels.whatsapp.inputs import NAME, WINDOW
from bot.system.checks import OnlineCheck

_SPEC = ChannelSpec(
    NAME,
    is_paired=lambda settings: bool(settings.whatsapp_from and settings.whatsapp_owner),
    is_owner=owner.is_owner,
    window=WINDOW,
)

FEATURE = Feature(channels=[_SPEC], setup=[setup.step], checks=[OnlineCheck(NAME, setup.check)])
