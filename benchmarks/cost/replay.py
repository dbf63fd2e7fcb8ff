"""The day, lived by the real Ivy with real Redis, workers, IMAP, SMTP and CalDAV."""

from contextlib import AsyncExitStack
from datetime import datetime, time, timedelta
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from zoneinfo import ZoneInfo

import yaml

from benchmarks.cost.actor import Actor
from benchmarks.cost.prose import prose
from bot.agent.models import gateway
from bot.features.alerts import urgency
from bot.features.todos import todos
from bot.memory.kinds import Kind, Progress, Trust
from config import env_file
from tests.support.caldav import Radicale, vevent
from tests.support.clock import SettableClock
from tests.support.ivy import Ivy
from tests.support.mail import Mail, letter
from tests.support.search import Search
from tests.support.site import Site
from tests.support.telegram import Telegram
from tests.support.upkeep import keep

# Only libyaml takes a question mark in an unquoted item of a list.
DAY = yaml.load(Path(__file__).with_name("day.yaml").read_bytes(), yaml.CSafeLoader)
_ZONE = ZoneInfo("Europe/Berlin")
_MIDNIGHT = datetime.combine(DAY["date"], time(), _ZONE)
_EVE = _MIDNIGHT - timedelta(days=1)


async def replay(home):
    """The day's calls. Raises unless every line of the day was played and every tool worked."""
    clock = SettableClock(_MIDNIGHT - timedelta(days=4))
    async with AsyncExitStack() as stack:
        servers = Actor(DAY), Telegram(now=clock.now), Mail(), Radicale(), Search(), Site()
        actor, telegram, mail, calendar, search, site = [
            await stack.enter_async_context(each) for each in servers
        ]
        stack.push_async_callback(gateway.close)
        _configure(home, actor, telegram, mail, calendar, search, site)
        await _fill_the_world(actor, calendar, search, site)
        ivy = Ivy(home, clock, telegram)
        stack.push_async_callback(ivy.stop)
        await _move_in(ivy)
        for moment, happening in _timetable(ivy, actor, mail):
            actor.second = (moment - _MIDNIGHT).total_seconds()
            clock.set(moment)
            await ivy.settle()
            if happening:
                await ivy.after(happening)
            assert not actor.rejected, f"{moment}: {actor.rejected}"
            assert not actor.lines["chat"], f"{moment}: the turn ended early"
        assert not any(actor.lines.values()), "a task ended early"
        failed = [row for row in ivy.rows("tool_calls") if row.outcome not in ("read", "changed")]
        assert not failed, failed
    return _of_the_day(actor.calls)


def _of_the_day(everything):
    """Ivy times her own jobs. Extra ones are priced; missing ones too, as like earlier ones."""
    calls = [call for call in everything if call.second >= 0]
    for kind, written in DAY["background"].items():
        made = [call for call in reversed(everything) if call.kind == kind]
        assert made, f"no {kind} took place"
        missing = written["calls"] - sum(call.second >= 0 for call in made)
        calls += islice(cycle(made), max(0, missing))
    return calls


def _configure(home, actor, telegram, mail, *others):
    home.prepare()
    home.write("USER.md", DAY["owner"])
    settings = {
        "timezone": _ZONE.key,
        "web_port": "0",
        "budget_daily": "100",  # A cap would cut the day short, and not make it cheaper.
        "budget_monthly": "100",
        "backup_time": "off",
        "telegram_token": telegram.token,
        "telegram_owner": str(telegram.OWNER),
        "telegram_api_url": telegram.url,
    }
    for server in others:
        settings |= server.settings
    provider = {"ANTHROPIC_API_KEY": actor.key, "ANTHROPIC_API_BASE": actor.anthropic_url}
    named = {f"IVY_{name.upper()}": value for name, value in settings.items()}
    env_file.update(home, named | provider | mail.settings)


async def _fill_the_world(actor, calendar, search, site):
    for title, day, start, end in DAY["events"]:
        await calendar.put(vevent(title, *(f"{_MIDNIGHT:%Y%m}{day}T{at}" for at in (start, end))))
    for name, tokens in DAY["pages"].items():
        actor.names[f"@page:{name}"] = url = site.page(f"/{name}", prose(tokens, name))
        search.results.append((prose(10, url), url, prose(40, f"{name} snippet")))


async def _move_in(ivy):
    """Memory from four days ago; then, on the eve, the rule, the to-dos and the reminders."""
    await ivy.start()
    memory = dict(DAY["memory"])
    for number in range(memory.pop("episode")):
        keep(ivy.core, prose(60, number), Kind.EPISODE, progress=Progress.DONE)
    for kind, texts in memory.items():
        for text in texts:
            keep(ivy.core, text, Kind(kind), Trust.OWNER)
    await ivy.at(_EVE + timedelta(hours=16))
    with ivy.core.write() as tx:
        urgency.add(
            tx, urgency.NewRule("", "", DAY["urgent"], False), source="owner", outside=False
        )
        for text in DAY["todos"]:
            todos.add(tx, text, source="owner", outside=False)
    for text in DAY["reminders"]:
        await ivy.say(f"/remind {text}")


def _timetable(ivy, actor, mail):
    """What happens when. The clock also stops at each half hour, for Ivy's own work."""

    def chat(words, *steps):
        if isinstance(words, dict):
            card = next(m for m in reversed(ivy.phone.sent) if words["tap"] in str(m.buttons))
            ivy.phone.tap(card, next(label for label in card.buttons if words["tap"] in label))
        else:
            actor.lines["chat"] += steps
            ivy.phone.write(words)

    def deliver(letters):
        now = ivy.clock.now()
        for name, sender, subject, tokens in letters:
            address = sender.lower().replace("'", "").replace(" ", ".")
            headers = {"From": f"{sender} <{address}@example.com>", "Date": now}
            if name[0] == "n" and name[1:].isdigit():
                headers["List_Unsubscribe"] = "<mailto:leave@example.com>"
            message = letter(subject, prose(tokens, name), **headers)
            actor.names[f"@mail:{name}"] = mail.deliver(message, at=now)

    events = [(_at(_EVE, at), partial(chat, *line)) for at, *line in DAY["eve"]]
    events += [(_at(_MIDNIGHT, at), partial(deliver, each)) for at, each in DAY["mail"].items()]
    events += [(_at(_MIDNIGHT, at), partial(chat, *line)) for at, *line in DAY["chat"]]
    events += [(_at(_EVE, at), None) for at in ("18:00", "19:00", "21:30")]
    events += [(_MIDNIGHT + timedelta(minutes=30 * number), None) for number in range(48)]
    return sorted(events, key=lambda event: event[0])


def _at(midnight, clock_time):
    return datetime.combine(midnight, time.fromisoformat(clock_time), _ZONE)
