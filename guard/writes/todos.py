"""Taking back a change to the to-do list."""

from guard.payloads import Write


class RestoreTodos(Write):
    action, target, needs_approval, repeatable = "restore_todos", "todos", False, True

    before: tuple[tuple[int, str, int | None], ...]
    """Id, state and rank."""
