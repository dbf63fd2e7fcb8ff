"""Set-up: the steps of `ivy setup` as forms."""

import os
import re
from collections.abc import Mapping
from functools import partial
from typing import Any

from aiohttp import web

from bot.admin.console import routes
from bot.admin.console.routes import Form, Notice, Query
from bot.admin.setup import steps
from bot.system.checks import SetupCalls
from bot.system.setup import Connection, Dialog, Step
from config.core import Tx
from config.errors import UserError
from config.i18n import _, number
from config.settings import Settings
from guard import secrets
from guard.payloads import fingerprint
from guard.text import literal

LONGEST_ANSWER = 4000
_PASSWORD_IN_ADDRESS = re.compile(r"(://[^/\s:]{0,200}:)[^/\s]{1,200}@")


def masked(text: str, settings: Settings) -> str:
    return secrets.redact(_PASSWORD_IN_ADDRESS.sub(r"\1…@", text), settings)


class FormDialog(Dialog):
    def __init__(self, form: Form, calls: SetupCalls, step: Step) -> None:
        super().__init__(form.core, calls, step)
        self._form = form
        self.said: list[str] = []
        """Markdown."""

    def ask(self, name: str, usual: str = "", *, afresh: bool = False) -> str:
        field, typed = self.fields[name], self._typed(name)
        if field.options and typed not in field.options:
            raise UserError(_("This page is out of date. Reload it and try again."))
        untouched = typed == masked(field.text, self.core.settings)
        return (field.text if untouched else typed) or usual

    def ask_secret(self, name: str) -> str:
        return self._typed(name)

    def confirm(self, name: str) -> bool:
        return bool(self._form[name])

    def pick(self, name: str, found: Mapping[str, str]) -> str:
        typed = self._typed(name).lower()
        exact = [key for key in found if typed in ("", found[key].lower())]
        partly = [key for key in found if typed in found[key].lower()]
        if exact or len(partly) == 1:
            return (exact or partly)[0]
        text = _("{question} Choose one of these: {names}")
        names = literal(", ".join(found.values()))
        raise UserError(text.format(question=self.fields[name].label, names=names))

    def say(self, text: str) -> None:
        self.said.append(literal(masked(text, self.core.settings)))

    async def show_pairing(self, channel: str, link: str) -> None:
        text = _("Open this link on your phone and start the chat. It works once, for an hour:")
        self.said.append(f"{text} [{literal(link)}]({link})")

    def explained(self, error: UserError) -> str:
        """Return an error as Markdown, with field labels in place of variable names."""
        lines = masked(str(error), self.core.settings).splitlines()
        for index, line in enumerate(lines):
            name, _space, rest = line.partition(" ")
            if name in self.fields:  # The rest may quote what was typed.
                lines[index] = f"*{literal(self.fields[name].label)}* {literal(rest)}"
        if "`ivy setup" in str(error):
            lines.append(_("You need no terminal for that: the form below does the same."))
        return "\n\n".join(lines)

    def _typed(self, name: str) -> str:
        typed = self._form[name].strip()
        if len(typed) > LONGEST_ANSWER or re.search(r"[\x00-\x1f\x7f]", typed):
            text = _("{name} has to be one line of at most {limit} characters.")
            raise UserError(text.format(name=name, limit=number(LONGEST_ANSWER)))
        return typed


def _view(tx: Tx, query: Query) -> dict[str, Any]:
    name, every = query.get("step"), steps.every(tx)
    connecting = [step for step in every if not step.is_preference]
    return {
        "step": _step(tx, name) if name else None,
        "connecting": sorted(connecting, key=lambda step: bool(step.consent)),
        "preferences": [step for step in every if step.is_preference],
        "masked": partial(masked, settings=tx.settings),
        "handle": _handle,
        "overridden": _overridden,
    }


def _step(tx: Tx, name: str) -> Step:
    if not (step := next((each for each in steps.every(tx) if each.name == name), None)):
        raise UserError(_("There is no such step. Set-up, in the menu, lists them all."))
    return step


def _handle(connection: Connection) -> str:
    """Return an id for a connection. Its position may have changed since the page was shown."""
    return fingerprint([connection.label, dict(connection.removal)])[:8]


def _overridden(step: Step) -> list[str]:
    names = [field.name for field in step.fields if field.name.isupper()]
    names += [name for each in step.connections for name in each.removal]
    return [name for name in dict.fromkeys(names) if os.environ.get(name)]


def _dialog(calls: SetupCalls, form: Form) -> FormDialog:
    with form.core.read() as tx:
        return FormDialog(form, calls, _step(tx, form["step"]))


async def _save(calls: SetupCalls, form: Form) -> str:
    dialog = _dialog(calls, form)
    try:
        await dialog.step.run(dialog)
    except UserError as error:
        shown = (field.name for field in dialog.step.fields if field.kind != "secret")
        typed = {name: form[name] for name in ("step", *shown)}
        form.notice, form.back = Notice(is_problem=True, typed=typed), f"setup?step={form['step']}"
        return "\n\n".join([*dialog.said, dialog.explained(error)])
    form.back = "setup"
    return "\n\n".join([*dialog.said, _("Saved. It applies from now on.")])


async def _disconnect(calls: SetupCalls, form: Form) -> str:
    dialog = _dialog(calls, form)
    for connection in dialog.step.connections:
        if _handle(connection) == form["connection"]:
            dialog.save(connection.removal, "disconnected")
            return "\n\n".join(dialog.said or [_("Disconnected.")])
    raise UserError(_("That connection has changed meanwhile, so I left it alone."))


def actions(calls: SetupCalls) -> list[web.RouteDef]:
    return [
        routes.action("setup", partial(_save, calls)),
        routes.action("disconnect", partial(_disconnect, calls)),
    ]


ROUTES = [routes.page("setup", _view)]
