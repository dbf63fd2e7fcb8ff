"""What a feature adds to /status and to the control room's Today page."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple


class Connection(NamedTuple):
    text: str
    """Markdown."""
    is_ready: bool | None
    """None if it is not connected."""


@dataclass(frozen=True)
class FeatureStatus:
    connections: Mapping[str, Connection | None] = field(default_factory=dict)
    """The outside services that it uses, by name. None for one that is not set up."""
    lines: Mapping[str, str] = field(default_factory=dict)
    """Further lines of /status in Markdown, by heading."""
    activity: str = ""
    """What it is busy with, which is shown while no turn runs."""
