"""Every step, as it stands with the present settings."""

from bot.admin.setup import basics, memory, model, phones
from bot.features.calendar import setup as calendar
from bot.features.mail import setup as mail
from bot.features.team import setup as team
from bot.features.web import setup as web
from bot.system.setup import Step
from config.home import Home
from config.settings import Settings

_CONNECTING = (
    model.step,
    phones.telegram,
    mail.step,
    calendar.step,
    web.search_step,
    web.feeds_step,
    memory.step,
    phones.whatsapp,
)


def connecting(settings: Settings) -> list[Step]:
    return [step(settings) for step in _CONNECTING]


def preferences(settings: Settings, home: Home) -> list[Step]:
    plain = (basics.language, basics.timezone, basics.budget, basics.times)
    return [*(step(settings) for step in plain), team.step(home)]


def by_name(settings: Settings, home: Home) -> dict[str, Step]:
    return {step.name: step for step in (*connecting(settings), *preferences(settings, home))}
