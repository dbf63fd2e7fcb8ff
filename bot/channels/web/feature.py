"""What this channel adds to Ivy. The web token proves who the owner is, so nothing is paired."""

from bot.agent.feature import ChannelSpec, Feature

FEATURE = Feature(channels=[ChannelSpec("web"), ChannelSpec("terminal")])
