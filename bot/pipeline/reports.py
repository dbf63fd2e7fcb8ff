"""The answers to /status and /cost. The control room shows parts of them too."""

from datetime import timedelta

from sqlalchemy import func, select

from bot.agent import runs as run_store
from bot.agent.feature import features
from bot.agent.incoming import UNANSWERED, InputState
from bot.agent.models import outages
from bot.agent.runs import agent_title
from bot.agent.status import Connection, FeatureStatus
from bot.scheduler.job_type import job_types
from config.core import Core, Tx
from config.i18n import _, channel_name, dollars, moment, ngettext, number
from config.tables import charges, inbox, outbox, runs
from guard import approvals, budget, pause
from guard.outcomes import Hold, OutboxState


def status(tx: Tx) -> str:
    settings = tx.settings
    models = dict.fromkeys(f"`{endpoint.model}`" for endpoint in settings.tiers().values())
    lines = {
        _("Now"): activity(tx),
        _("Time"): f"{moment(tx.local())} ({settings.timezone.key})",
        _("Model"): ", ".join(models) or _("not connected"),
        **{name: connection.text for name, connection in connections(tx).items()},
        **{name: text for each in _of_features(tx) for name, text in each.lines.items()},
        _("Quiet hours"): quiet_hours(tx),
        _("Waiting for your tap"): str(len(approvals.undecided(tx))),
        _("Outbox"): outbox_summary(tx),
        _("Spent today"): against_cap(tx, "daily"),
    }
    return "\n".join(f"**{name}:** {value}" for name, value in lines.items())


def _of_features(tx: Tx) -> list[FeatureStatus]:
    return [feature.status(tx) for feature in features(tx) if feature.status]


def connections(tx: Tx) -> dict[str, Connection]:
    declared = {name: it for each in _of_features(tx) for name, it in each.connections.items()}
    return {name: each or Connection(_("not connected"), None) for name, each in declared.items()}


def quiet_hours(tx: Tx) -> str:
    hours = tx.settings.quiet_hours
    return f"{hours.start:%H:%M}–{hours.end:%H:%M}" if hours else _("off")


def spender(core_or_tx: Core | Tx, agent: str) -> str:
    """Return what a report of costs calls the runs of this agent or job."""
    labels = {
        run_store.MAIN_AGENT: _("chat"),
        "setup": _("set-up"),
        "transcription": _("voice notes"),
        "embedding": _("embeddings"),
        **{name: job.label() for name, job in job_types(core_or_tx).items() if job.label},
    }
    name = labels.get(agent) or agent_title(agent)
    return name[:1].upper() + name[1:]


def cost(tx: Tx) -> str:
    blocks: list[str] = []
    for period in reversed(budget.PERIODS):
        rows = tx.rows(
            select(
                runs.c.agent,
                charges.c.item,
                func.count(),
                func.sum(charges.c.tokens_in + charges.c.tokens_out),
                func.sum(charges.c.microdollars),
            )
            .outerjoin_from(charges, runs)
            .where(charges.c.at >= budget.bounds(tx, period)[0], charges.c.state != "released")
            .group_by(runs.c.agent, charges.c.item)
            .order_by(runs.c.agent, charges.c.item)
        )
        heading = _("Today") if period == "daily" else _("This month")
        lines = [f"**{heading}:** {against_cap(tx, period)}"]
        for agent, model, calls, tokens, microdollars in rows:
            amount = _amount(
                calls, tokens, None if microdollars is None else int(microdollars) / 1e6
            )
            if agent:
                lines.append(f"- {spender(tx, agent)}, `{model}`: {amount}")
            else:
                text = _("- {channel} fees, estimated: {price} for {count} messages")
                price = dollars(int(microdollars) / 1e6)
                lines.append(text.format(channel=channel_name(model), price=price, count=calls))
        repeats_today = bool(blocks) and blocks[0].splitlines()[1:] == lines[1:]
        blocks.append(lines[0] if repeats_today else "\n".join(lines))
    if budget.fees_today(tx):
        text = _("Fees are counted apart, against a ceiling of {amount} a day.")
        blocks.append(text.format(amount=dollars(tx.settings.budget_daily_fees)))
    if last := tx.value(select(func.max(runs.c.id)).where(runs.c.agent == run_store.MAIN_AGENT)):
        receipt = run_store.receipt(tx, last)
        if receipt.model_calls:
            amount = _amount(receipt.model_calls, receipt.tokens, receipt.dollars)
            tools = "".join(f", `{name}`" for name, _outcome in receipt.tools)
            blocks.append(f"**{_('Last answer')}:** {amount}{tools}")
    return "\n\n".join(blocks)


def activity(tx: Tx) -> str:
    turn = run_store.open_turn(tx)
    if not turn and (since := pause.since(tx)):
        return _("paused since {when}; /resume ends that").format(when=moment(tx.local(since)))
    if not turn and tx.find(inbox, state=InputState.UNREAD):
        return _("reading what you sent")
    if not turn:
        return "; ".join(each.activity for each in _of_features(tx) if each.activity) or _("idle")
    if outages.is_waiting(tx, turn):
        text = _("waiting for the model since {when}; /stop ends it")
        return text.format(when=moment(tx.local(turn.failing_since)))
    queued = tx.value(select(func.count()).where(inbox.c.state.in_(UNANSWERED)))
    text = _("working on an answer for {seconds} s, {count} more queued; /stop ends it")
    return text.format(seconds=int((tx.now - turn.started_at).total_seconds()), count=queued)


def outbox_summary(tx: Tx) -> str:
    labels = {
        Hold.DIGEST: _("held for the next briefing"),
        Hold.QUIET: _("held for quiet hours"),
        Hold.LIMIT: _("held by the hourly limit"),
        Hold.FEES: _("held by the ceiling on fees"),
        Hold.WINDOW: _("held until you write"),
        Hold.PAUSED: _("held by the pause"),
        Hold.REPORT: _("awaiting confirmation"),
        Hold.RETRY: _("being retried"),
        OutboxState.FAILED: _("failed in the last day"),
        OutboxState.UNCERTAIN: _("uncertain in the last day"),
    }
    held = select(outbox.c.reason, func.count()).where(outbox.c.settled_at.is_(None))
    ended = select(outbox.c.state, func.count()).where(
        outbox.c.settled_at > tx.now - timedelta(days=1)
    )
    counts = (*tx.rows(held.group_by(outbox.c.reason)), *tx.rows(ended.group_by(outbox.c.state)))
    words = [f"{count} {labels[what]}" for what, count in counts if what in labels]
    return ", ".join(words) or _("nothing held")


def against_cap(tx: Tx, period: budget.Period) -> str:
    spend, _background = budget.spent(tx, budget.bounds(tx, period)[0])
    cap = budget.cap(tx, period)
    text = _("{spent} of {cap}").format(spent=dollars(spend.dollars), cap=dollars(cap.dollars))
    if spend.unpriced_tokens:
        text += _(", and {spent} of {cap} tokens on models without a known price").format(
            spent=number(spend.unpriced_tokens), cap=number(cap.unpriced_tokens)
        )
    return text


def _amount(calls: int, tokens: int, amount: float | None) -> str:
    price = _("price unknown") if amount is None else dollars(amount)
    if not tokens:  # Speech and pictures are not billed by the token.
        text = ngettext("{price} ({calls} call)", "{price} ({calls} calls)", calls)
        return text.format(price=price, calls=number(calls))
    text = ngettext(
        "{price} ({calls} call, {tokens} tokens)", "{price} ({calls} calls, {tokens} tokens)", calls
    )
    return text.format(price=price, calls=number(calls), tokens=number(int(tokens)))
