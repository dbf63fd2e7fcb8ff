"""The files that go with every model call, edited in place."""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from yarl import URL

from bot.admin.console import routes
from bot.admin.console.routes import Form, Query
from bot.features.team import setup, templates
from bot.pipeline.context import LONGEST_IDENTITY
from config.core import Tx
from config.errors import UserError
from config.home import IDENTITY_FILES, STANCES, Home, template
from config.i18n import _, number
from guard import audit
from guard.payloads import fingerprint

_NEW_NAME = re.compile(r"context/\w[\w -]{0,49}\.md")


@dataclass(frozen=True)
class IdentityFile:
    name: str
    text: str = ""
    trouble: str = ""

    @property
    def version(self) -> str:
        return fingerprint(self.text)

    @property
    def beginning(self) -> str:
        return re.sub(r"(?m)^#.*", "", self.text[:600]).strip()


def _view(tx: Tx, query: Query) -> dict[str, Any]:
    home, files, stance = tx.home, _files(tx.home), None
    with suppress(UserError):  # SOUL.md is gone or unreadable, which its own row says.
        stance = setup.present_stance(home)
    name = _checked(home, query["file"]) if "file" in query else None
    return {
        "file": name and IdentityFile(name, home.read(name)),
        "files": files.values(),
        "used": _length(files),
        "limit": LONGEST_IDENTITY,
        "stance": stance,
        "stances": [(key, label, template(STANCES[key])) for key, label in setup.stances().items()],
    }


def _files(home: Home) -> dict[str, IdentityFile]:
    found = {}
    for name in (*IDENTITY_FILES, *home.context_files()):
        try:
            found[name] = IdentityFile(name, home.read(name))
        except UserError as problem:
            found[name] = IdentityFile(name, trouble=str(problem))
    return found


def _length(files: dict[str, IdentityFile]) -> int:
    """Return the files' total length as the prompt counts it."""
    return len("\n\n".join(filter(None, (file.text.strip() for file in files.values()))))


def _checked(home: Home, name: str) -> str:
    if name in IDENTITY_FILES or name in home.context_files() or _NEW_NAME.fullmatch(name):
        return name
    raise UserError(_("A file's name can have up to 50 letters, digits, spaces and hyphens."))


def _require_fit(home: Home, file: IdentityFile) -> None:
    """Raise UserError if the files would grow past the limit. Shortening is always allowed."""
    files = _files(home)
    if (length := _length(files | {file.name: file})) > max(LONGEST_IDENTITY, _length(files)):
        text = _(
            "Not saved: together the files would have {length} characters, and {limit} is the "
            "most. They go with every model call, so please shorten them."
        )
        raise UserError(text.format(length=number(length), limit=number(LONGEST_IDENTITY)))


def _record(form: Form, event: str, name: str) -> None:
    with form.core.write() as tx:  # The name of a file in context/ is the owner's text too.
        audit.record(tx, "owner", event, f"identity:{name.partition('/')[0]}")


async def _begin(form: Form) -> None:
    name = _checked(form.core.home, f"context/{form['name'].strip().removesuffix('.md')}.md")
    form.back = str(URL("identity").with_query(file=name))


async def _save(form: Form) -> str:
    home = form.core.home
    name, text = _checked(home, form["file"]), form["text"].rstrip()
    present = IdentityFile(name, home.read(name))
    if present.version != form["version"] and present.text.rstrip() != text:
        raise UserError(
            _(
                "Not saved: the file has changed since you opened it. Your text is still here, "
                "with the file's below it. Saving again replaces the file's."
            )
        )
    _require_fit(home, IdentityFile(name, text))
    is_removal = not text and name not in IDENTITY_FILES
    try:
        if is_removal:
            (home.path / name).unlink(missing_ok=True)
        else:
            home.write(name, f"{text}\n")
    except OSError as error:
        advice = _("I cannot use {path} ({cause}).")
        raise UserError(advice.format(path=home.path / name, cause=error.strerror)) from None
    _record(form, "identity_removed" if is_removal else "identity_edited", name)
    form.back = "identity"
    return _("The file is removed.") if is_removal else _("Saved. It applies from now on.")


async def _take_stance(form: Form) -> str:
    home, name = form.core.home, form["stance"]
    if name not in STANCES:
        raise UserError(_("This page is out of date. Reload it and try again."))
    update = await asyncio.to_thread(setup.plan_stance, home, name)  # Git joins it with edits.
    if update.merged is None:
        raise UserError(
            _(
                "I cannot join that stance with your edits to SOUL.md, so I left the file alone. "
                "Copy what you like from its wording below."
            )
        )
    _require_fit(home, IdentityFile("SOUL.md", update.merged))
    templates.apply(home, update)
    _record(form, "stance_chosen", "SOUL.md")
    return _("Saved. It applies from now on.")


ROUTES = [
    routes.page("identity", _view),
    routes.action("identity", _save),
    routes.action("identity-new", _begin),
    routes.action("stance", _take_stance),
]
