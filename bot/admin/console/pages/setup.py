"""Set-up: the steps of `ivy setup` as forms."""

import os
from functools import partial
from typing import Any

from aiohttp import web

from bot.admin.console import frame
from bot.admin.console.frame import Form, Notice, Query
from bot.admin.console.setup_form import FormDialog, masked
from bot.admin.setup import steps
from bot.system.checks import SetupCalls
from bot.system.setup import Connection, Step
from config.core import Tx
from config.errors import UserError
from config.i18n import _
from guard.payloads import fingerprint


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
    """Not its place in a list, which may have changed since the page was shown."""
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
        frame.action("setup", partial(_save, calls)),
        frame.action("disconnect", partial(_disconnect, calls)),
    ]


ROUTES = [frame.page("setup", _view)]
