"""A change whose announcement offers a next step."""

from guard.payloads import Button, Write


class Offering(Write):
    buttons: tuple[Button, ...] = ()
    """Shown beside Undo once the change is made."""
