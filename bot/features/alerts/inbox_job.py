"""The inbox pass: new mail and changed events. Nothing new means no model and no message."""

from bot.agent.job import Job
from bot.agent.models.outages import Postponed
from bot.features.alerts import inbox_events, inbox_mail, inbox_news, urgency
from bot.features.mail.connection import has_mailbox, look
from bot.scheduler import jobs
from bot.scheduler.jobs import JobState
from config.core import Tx
from config.errors import UserError
from config.mark_names import INBOX_CURSOR


async def make(job: Job) -> None:
    with job.core.read() as tx:
        now, settings = tx.now, tx.settings
        cursor, rules = tx.mark(INBOX_CURSOR), urgency.in_force(tx)
    calendars = await inbox_events.read(job.core, now)
    arrivals: list[inbox_mail.Arrival] = []
    mail_trouble = ""
    if has_mailbox(settings):
        try:
            cursor, arrivals = await look(
                settings, lambda mailbox: inbox_mail.fetch(mailbox, cursor, rules, now)
            )
        except UserError as problem:
            mail_trouble = str(problem)

    def tell(tx: Tx, mails: list[inbox_mail.Arrival]) -> None:
        key, news = f"news:{job.row.id}:{job.row.attempt}", []
        troubles = {}
        for source, found in calendars.items():
            troubles[source] = "" if found.answered else " ".join(found.gaps)
            if found.answered:
                news += inbox_events.changes(tx, source, found, now)
        inbox_news.note_health(tx, key, troubles | {"mail": mail_trouble})
        inbox_news.tell(tx, key, news + inbox_mail.news(tx, mails))

    try:
        all_judged = await inbox_mail.judge(job, arrivals)
    except Postponed:
        # A mail is raised only once, so one that may yet prove more urgent waits, unless a rule
        # fits it already. The next try fetches all of them again.
        with job.write() as tx:
            tell(tx, [each for each in arrivals if each.fitting or not each.undecided])
        raise
    # The cursors move in the transaction that tells, so a crash neither loses nor doubles.
    with job.write() as tx:
        tell(tx, arrivals)
        tx.set_mark(INBOX_CURSOR, cursor)
        if not all_judged:
            inbox_mail.admit_unjudged(tx)
        jobs.end(tx, job.row, JobState.DONE)
