"""Holding a model's answer against what is stored."""

import re
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import select

from bot.agenda import reminders
from bot.agenda.phrases import parse_reminder
from bot.agenda.schedule import Once, ScheduleError
from bot.agent import runs, transcript
from bot.agent.tool import CallOutcome
from bot.agent.transcript import Role
from bot.heartbeat import followups
from bot.pipeline import promises
from bot.team import tasks
from config.core import Tx
from config.i18n import _
from config.tables import approvals, messages
from guard.approvals import Stage
from guard.text import verbatim
from guard.writes.mail import SendMail

_STORING_TOOLS = ("set_reminder", "change_reminder", "follow_up")
# What these set going keeps "I'll get back to you" and "I'll let you know".
_REPORTING_TOOLS = ("delegate", "set_urgency_rule", "add_watch", "save_routine", "add_to_night")
_ASKS_FOR_REMINDER = re.compile(
    r"^(?:please |bitte )?(?:remind|erinnere?) (?=(?:me|mich) .*\Z)", re.I | re.M
)
_ADDRESSEE = re.compile(r"\b(?:to|an) ([A-ZÄÖÜ]\w+|\w+(?=[\w.+-]*@))")
_REMINDING = re.compile("remind|erinner", re.IGNORECASE)
_TIMED = re.compile(
    r"\b(?:(?:at|by|um|in) \d|\d:\d\d|tomorrow|tonight|morgen|next week"
    r"|\w{3,6}(?:day|tag)\b|mittwoch)",
    re.IGNORECASE,
)
_MAILS_LOOKED_AT = 50
_REPAIR = (
    "[Your last answer was not sent: it promises or claims something that nothing stored backs, "
    "or leaves a reminder unset. Make the tool call now, or answer again without the claim.]"
)


@dataclass(frozen=True)
class Untruth:
    sentences: list[str]
    correction: str


def untruths(tx: Tx, run_id: int, text: str) -> list[Untruth]:
    found = []
    empty, unmet = _empty_promises(tx, run_id, text), _unmet_request(tx, run_id, text)
    if empty or unmet:
        found.append(Untruth(empty, _nothing_stored(unmet)))
    if claims := [claim for claim in promises.claims_of_sending(text) if not _went(tx, claim)]:
        correction = _("⚠️ I have sent no mail. Only your tap on a card sends one; see /approvals.")
        found.append(Untruth(claims, correction))
    return found


def ask_for_repair(tx: Tx, run_id: int, text: str) -> bool:
    """Give the model one chance to back its words. True if it now has that chance."""
    if not untruths(tx, run_id, text) or tx.find(messages, run_id=run_id, role=Role.NOTE):
        return False
    transcript.add(tx, run_id, Role.NOTE, _REPAIR)
    return True


def _nothing_stored(request: str | None) -> str:
    admission = _(
        "⚠️ I have stored no reminder or follow-up for this, so I will not come back to it "
        "by myself."
    )
    if request:
        return f"{admission} {_('To be reminded, send me this:')}\n{verbatim(f'/remind {request}')}"
    return f"{admission} {_('To be reminded, use for example `/remind in 2 hours tea`.')}"


def _empty_promises(tx: Tx, run_id: int, text: str) -> list[str]:
    if not promises.unbacked(text, []):  # Nearly always, and then nothing needs reading.
        return []
    existing = [(row.text, tx.local(row.due_at)) for row in reminders.upcoming(tx)]
    existing += [
        (f"{row.who} {row.subject}", tx.local(row.due_at)) for row in followups.waiting(tx)
    ]
    empty = promises.unbacked(text, existing, just_stored=_stored_one(tx, run_id))
    if _changed_by(tx, run_id, _REPORTING_TOOLS):
        return [sentence for sentence in empty if _REMINDING.search(sentence)]
    if tasks.open_ones(tx):  # Its closing message comes, but at no set time.
        return [each for each in empty if _REMINDING.search(each) or _TIMED.search(each)]
    return empty


def _stored_one(tx: Tx, run_id: int) -> bool:
    return _changed_by(tx, run_id, _STORING_TOOLS)


def _changed_by(tx: Tx, run_id: int, tools: tuple[str, ...]) -> bool:
    calls = runs.receipt(tx, run_id).tools
    return any(tool in tools and result == CallOutcome.CHANGED for tool, result in calls)


def _unmet_request(tx: Tx, run_id: int, text: str) -> str | None:
    """Whatever the model's words: a plain "remind me …" ends in a reminder or a question."""
    for step in transcript.of_run(tx, run_id):
        asks = step.head.role == Role.INPUT and _ASKS_FOR_REMINDER.search(step.head.text)
        if not asks or "?" in text + step.head.text or _stored_one(tx, run_id):
            continue
        request: str = step.head.text[asks.end() :]
        try:
            schedule, _subject = parse_reminder(request, tx.local(step.head.at))
        except ScheduleError:
            continue
        known = [row.cron or row.due_at for row in reminders.upcoming(tx)]
        wanted = schedule.at if isinstance(schedule, Once) else schedule.cron
        return None if wanted in known else request
    return None


def _went(tx: Tx, claim: str) -> bool:
    """Judged by the latest mail to whoever the claim names, or else by the latest of all."""
    mails = select(approvals).where(approvals.c.action == SendMail.action)
    recent = tx.rows(mails.order_by(approvals.c.id.desc()).limit(_MAILS_LOOKED_AT))
    if named := _ADDRESSEE.search(claim):
        recent = [row for row in recent if named[1].lower() in str(row.payload).lower()]
    if not recent or recent[0].state not in (Stage.APPROVED, Stage.DONE):
        return False
    return bool(named) or tx.now - (recent[0].settled_at or tx.now) < timedelta(days=1)
