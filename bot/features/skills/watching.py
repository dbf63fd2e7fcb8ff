"""Following the skills folder. While nothing changes, that takes only file times."""

import asyncio

from sqlalchemy import select

from bot.features.skills import disk, packages, scan, store, switching, unmet_needs
from bot.features.skills.disk import Stamp
from bot.system import folders
from config.core import Core, Tx
from config.errors import UserError
from config.i18n import _
from config.tables.skills import skills
from config.text import storable
from guard import isolation, outbox
from guard.payloads import Kind, Message, fingerprint
from guard.text import literal

_FILES_PER_TICK = 200
_BULLET = "\n- "


async def keep_up(core: Core) -> None:
    with core.read() as tx:
        packages.remove_orphans(tx)
        there_before = tx.rows(select(skills.c.name).where(skills.c.seen.is_not(None)))
    handled: dict[str, Stamp | None] = {name: None for (name,) in there_before}
    previous = disk.stamps(core.home)
    async for alarm in folders.watch(core, disk.root(core.home), recursive=True):
        if ticks := sum(map(len, previous.values())) // _FILES_PER_TICK:
            await asyncio.sleep(ticks * core.clock.tick)  # Without inotify, it yields on each tick.
        now = disk.stamps(core.home)
        if now != previous:  # Somebody may still be copying or saving.
            handled = dict.fromkeys(now) | handled
            previous = now
            alarm.set_next_tick()
        elif now != handled:
            changed = [name for name in {*now, *handled} if now.get(name, ()) != handled.get(name)]
            news = {}
            for name in sorted(changed):
                with isolation.contained(core, __name__):
                    news[name] = await _follow(core, name, now.get(name, ()))
            handled = dict(now)
            if text := "\n".join(filter(None, news.values())):
                with core.write() as tx:
                    key = f"skills:{fingerprint([tx.now.isoformat(), text, repr(now)])}"
                    # The lines on what a skill lacks quote it.
                    message = Message(text=text, outside=_BULLET in text)
                    outbox.post(tx, key, Kind.RESULT, message)
                    for name in filter(news.get, news):
                        if skill := store.named(tx, name):
                            packages.offer(tx, skill, Kind.RESULT)


async def _follow(core: Core, name: str, stamp: Stamp) -> str:
    """Deal with one folder, and return what there is to tell."""
    folder, shown = disk.root(core.home) / name, storable(name)
    try:
        skill = (
            await asyncio.to_thread(disk.read, folder, f"skills/{shown}", shown) if stamp else None
        )
    except UserError as problem:
        with core.write() as tx:
            text = _("⚠️ I have not taken this skill over. {problem}")
            message = Message(text=text.format(problem=literal(str(problem))), outside=True)
            outbox.post(tx, f"skills:{fingerprint([shown, stamp])}", Kind.RESULT, message)
        return ""
    with core.read() as tx:
        known = tx.find(skills, name=shown)
    if (known and known.seen) == (skill.hash if skill else None):
        return ""
    report = await asyncio.to_thread(scan.scan, skill) if skill else None
    with core.write() as tx:
        if disk.stamp(folder) != stamp:  # The next look finds it changed again.
            return ""
        if not (skill and report):
            return _deleted(tx, name)
        if (entry := store.entry(tx, name)).seen == skill.hash:
            return ""
        tx.update(skills, entry.id, seen=skill.hash)
        if not (version := switching.admit(tx, skill, report, "folder", Kind.RESULT)):
            return ""
        store.switch(tx, name, version, "folder")
    text = _("🧩 The skill `{name}` is in use.").format(name=name) + f" {report.verdict}"
    lacking = await asyncio.to_thread(unmet_needs.of, core.home, skill)
    return _BULLET.join([text, *lacking]) + ("\n" if lacking else "")


def _deleted(tx: Tx, name: str) -> str:
    was_in_use = store.entry(tx, name).version_id
    store.switch(tx, name, None, "folder")
    text = _("🧩 The folder of `{name}` is gone. `/skills rollback {name}` brings the skill back.")
    return text.format(name=name) if was_in_use else ""
