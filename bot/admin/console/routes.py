"""Building the routes of pages and actions. Paths are one level deep, so relative links work."""

import re
import secrets
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from aiohttp import web
from sqlalchemy import func, select
from yarl import URL

from bot.admin.console import auth
from bot.agent.incoming import Incoming, InputKind, Proof
from bot.pipeline import intake, slow_commands
from bot.system import rendering
from config.core import Core, Tx
from config.errors import UserError
from config.i18n import _
from config.tables import outbox
from config.text import storable
from guard import approvals, pause
from guard.payloads import Message, fingerprint, message_of

if TYPE_CHECKING:
    from jinja2 import Environment

Query = Mapping[str, str]
View = Callable[[Tx, Query], Mapping[str, Any]]
"""Gives the template its values. Raises UserError for what is not there."""

_OWN_PAGE = re.compile(r"[a-z-]*(\?[!-~]*)?")
_MOST_UNSEEN_NOTICES = 20


@dataclass
class Notice:
    """The result of an action, which the next page shows once."""

    text: str = ""
    """Markdown."""
    is_problem: bool = False
    answers: list[int] = field(default_factory=list)
    """Outbox rows."""
    typed: Query = field(default_factory=dict)
    """The fields of a refused form, so that nothing typed is lost."""


class Console:
    def __init__(self, core: Core) -> None:
        self.core = core
        self.notices: dict[str, Notice] = {}

    @cached_property
    def _templates(self) -> "Environment":
        from bot.admin.console import templating  # Many owners never open a page.

        return templating.environment(self.core)

    def render(self, template: str, /, **values: object) -> str:
        return self._templates.get_template(template).render(values)


CONSOLE = web.AppKey("console", Console)


class Form:
    def __init__(self, core: Core, fields: Query) -> None:
        self.core = core
        self.fields = fields
        self.notice = Notice()
        self.back = self["back"] if _OWN_PAGE.fullmatch(self["back"]) else ""
        """The page to show next."""

    def __getitem__(self, name: str) -> str:
        return self.fields.get(name, "")

    async def say(self, text: str) -> None:
        """Hand in text as if it were typed in the web chat. The answer becomes the notice."""
        await self._hand_in(InputKind.TEXT, text)

    async def tap(self, data: str) -> None:
        await self._hand_in(InputKind.TAP, data)

    async def _hand_in(self, kind: InputKind, text: str) -> None:
        with self.core.read() as tx:
            before = tx.value(select(func.max(outbox.c.id))) or 0
        # The same form, sent twice, is the same input.
        sent_as = f"form-{fingerprint([self['once'] or secrets.token_hex(), text])[:32]}"
        intake.receive(self.core, Incoming("web", sent_as, Proof.WEB_TOKEN, kind, text))
        await slow_commands.answered(self.core, "web", sent_as)
        answers = select(outbox.c.id).where(outbox.c.id > before, outbox.c.target == "web")
        with self.core.read() as tx:
            found = tx.rows(answers.where(outbox.c.action == Message.action).order_by(outbox.c.id))
        self.notice.answers += [row.id for row in found]


def page(path: str, view: View, *, template: str = "", section: str = "") -> web.RouteDef:
    """Return the route that renders `path.html`. `section` is its menu entry, if not `path`."""

    async def show(request: web.Request) -> web.Response:
        console = request.app[CONSOLE]
        notice = console.notices.pop(request.query.get("notice", ""), None) or Notice()
        here = request.rel_url.without_query_params("notice")
        return await rendering.in_thread(console.core, partial(render, console, here, notice))

    def render(console: Console, here: URL, notice: Notice, tx: Tx) -> web.Response:
        name, status = template or f"{path}.html", 200
        try:
            values = view(tx, here.query)
        except UserError as error:
            name, status, values = "base.html", 404, {}
            notice = Notice(str(error), is_problem=True)
        answers = filter(None, (tx.find(outbox, id=row_id) for row_id in notice.answers))
        text = console.render(
            name,
            section=section or path,
            here=str(here).removeprefix("/"),
            query=here.query,
            form_key=auth.form_key(console.core),
            paused=pause.since(tx),
            open_cards=len(approvals.undecided(tx)),
            notice=notice,
            answers=[message_of(row) for row in answers],
            **values,
        )
        return web.Response(text=text, status=status, content_type="text/html")

    return web.get(f"/{path}", show)


def action(path: str, act: Callable[[Form], Awaitable[str | None]]) -> web.RouteDef:
    """Return a form's POST route. `act` returns Markdown to show, or raises UserError."""

    async def submit(request: web.Request) -> web.Response:
        console = request.app[CONSOLE]
        fields = await fields_of(request)
        if not auth.is_form_key(console.core, fields.get("key", "")):
            raise web.HTTPForbidden(text=_("This page is out of date. Reload it and try again."))
        form = Form(console.core, fields)
        try:
            form.notice.text = await act(form) or ""
        except UserError as problem:
            form.notice = Notice(str(problem), is_problem=True, typed=fields)
        name = secrets.token_hex(8)
        console.notices[name] = form.notice
        for unseen in list(console.notices)[:-_MOST_UNSEEN_NOTICES]:
            del console.notices[unseen]
        following = URL(f"/{form.back}").update_query(notice=name)
        return web.Response(status=303, headers={"Location": f".{following}"})

    return web.post(f"/{path}", submit)


async def fields_of(request: web.Request) -> Query:
    try:
        sent = (await request.post()).items()
    except (ValueError, LookupError):
        raise web.HTTPBadRequest(text="Send the form URL-encoded, in UTF-8.") from None
    return {name: storable(str(value)).replace("\r\n", "\n") for name, value in sent}
