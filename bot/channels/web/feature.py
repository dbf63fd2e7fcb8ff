"""What this channel adds to Ivy. The web token proves who the owner is, so nothing is paired."""

from bot.agent.feature import ChannelSpec, Feature

SPEC = ChannelSpec("web")

FEATURE = Feature(channels=[SPEC, ChannelSpec("terminal")])
