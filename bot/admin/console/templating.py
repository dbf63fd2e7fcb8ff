"""What templates can use. Everything is escaped, except what `markdown` has made safe itself."""

import secrets

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from yarl import URL

from bot.admin.console import words
from bot.channels.markup import to_html
from config import i18n
from config.core import Core
from guard.secrets import redact


def environment(core: Core) -> Environment:
    templates = Environment(
        loader=PackageLoader("bot.admin.console"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.policies["json.dumps_kwargs"] = {}  # Keeps the order of keys.
    templates.globals |= {"_": i18n._, "language": i18n.language, "link": _link, "words": words}
    templates.globals["unique"] = lambda: secrets.token_hex(8)
    templates.filters |= {
        "markdown": lambda text: Markup(to_html(text)),
        "screened": lambda text: redact(text, core.settings),
        "moment": lambda at: i18n.moment(at.astimezone(core.settings.timezone)),
        "time": lambda at: f"{at.astimezone(core.settings.timezone):%H:%M}",
        "day": i18n.day,
        "dollars": i18n.dollars,
        "number": i18n.number,
        "agent": lambda code: words.agent(core, code),
        "channel": i18n.channel_name,
    }
    return templates


def _link(page: str, /, **changes: object) -> str:
    """Return `page` with these parameters changed. An empty one is left out."""
    url = URL(page).update_query({name: str(value or "") for name, value in changes.items()})
    return str(url.with_query({name: value for name, value in url.query.items() if value}))
