"""Changes to the skills folder, and the start of a build."""

from bot.agent.cards.proposal import Described
from config.i18n import _
from guard.payloads import Write


class InstallSkill(Described):
    action, target, needs_approval, repeatable = "install_skill", "skills", True, True
    reaches_out = False

    name: str
    hash: str
    """Of the content that was scanned."""


class InstallPackages(Described):
    """It has a target of its own, so that a download holds up no other change to skills."""

    action, target, needs_approval, repeatable = "install_packages", "packages", True, True
    time_limit = None  # The download has a longer one of its own.

    key: str
    name: str
    requirements: tuple[str, ...]
    channel: str | None = None

    def quotes_others(self) -> bool:
        return True  # A failed installation names packages that were not on the card.


class SwitchSkill(Write):
    """To a version that has been accepted before or, without one, to none."""

    action, target, needs_approval, repeatable = "switch_skill", "skills", False, True
    label = staticmethod(lambda: _("Switch a skill"))
    reaches_out = False

    name: str
    version_id: int | None = None
    back: bool = False
    """A step back in its history, rather than a new step."""


class BuildSkill(Described):
    action, target, needs_approval, repeatable = "build_skill", "skills", True, True
    reaches_out = False

    key: str
    gap_id: int
    brief: str
    budget: float
    outside: bool
    channel: str | None = None
