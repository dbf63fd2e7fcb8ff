"""What each kind of card has to say for itself."""

from enum import StrEnum
from typing import Protocol, TypeVar

from config.core import Row, Tx
from guard.approvals import Stage

W_contra = TypeVar("W_contra", contravariant=True)


class Choice(StrEnum):
    APPROVE = "yes"
    EDIT = "edit"
    UNEDIT = "back"
    KEEP = "keep"
    DISCARD = "no"


class CardView(Protocol[W_contra]):
    ask_again_after_failure: bool

    def title(self, write: W_contra) -> str:
        """One line of Markdown."""

    def text(self, tx: Tx, write: W_contra) -> str:
        """Markdown that shows the whole payload."""

    def body(self, write: W_contra) -> str:
        """The part that an edit would reword."""

    def choices(self, tx: Tx, write: W_contra) -> dict[Choice, str]:
        """The buttons of the open card. A choice that is not among them is refused."""

    def attachment(self, tx: Tx, approval: Row, write: W_contra) -> int | None:
        """A stored file to hand over with the card."""

    def entered(self, tx: Tx, approval: Row, write: W_contra, stage: Stage) -> str | None:
        """Do what follows from a stage. Returns a status line, if the usual one will not do."""
