"""Tools for following feeds, pages and topics."""

from typing import Any

from bot.agent import actions
from bot.agent.cards.changes import Undo
from bot.agent.fence import as_outside
from bot.agent.handles import Handle
from bot.agent.promises import REPORTS_BACK
from bot.agent.tool import Agents, Call, Reading, Risk, tool
from bot.features.watching import commands, predictions
from bot.features.watching import watches as watch
from bot.features.web import typed
from config.core import Tx
from config.i18n import _
from config.tables.watching import PredictionRow, WatchRow, watches
from guard.text import verbatim


class RestoreWatch(Undo):
    action = "restore_watch"

    id: int
    hours: int | None
    """None: it was not followed."""

    def apply(self, tx: Tx) -> None:
        row = watch.by_id(tx, self.id, even_removed=True)
        if self.hours:
            watch.resume(tx, row, self.hours, actor="owner")
        else:
            watch.remove(tx, row, actor="owner")


class RestorePrediction(Undo):
    action = "restore_prediction"

    id: int
    standing: bool

    def apply(self, tx: Tx) -> None:
        row = predictions.by_id(tx, self.id, even_removed=True)
        (predictions.resume if self.standing else predictions.remove)(tx, row, actor="owner")


@tool(risk=Risk.LOCAL, topic="watching", proves=REPORTS_BACK)
async def add_watch(call: Call, address_or_topic: str, every_hours: int = 0) -> None:
    """Follow a feed or page (hourly at most) or a search topic (6 h); news comes with briefings."""

    def same(other: Any) -> bool:
        if watch.is_address(address_or_topic):
            return typed.is_same_page(other.address_or_topic, address_or_topic)
        return not watch.is_address(other.address_or_topic)

    with call.run.write() as tx:
        own_words = address_or_topic in call.owners_words(tx)
        wanted = watch.checked(tx, address_or_topic, every_hours or None, own_words=own_words)
        title = _("👁 Look this up every {hours} h?").format(hours=wanted.hours)
        call.tap_if_tainted(title, verbatim(wanted.target), same=same)
        before = tx.find(watches, target=wanted.target, removed_at=None)
        row = watch.follow(tx, wanted, source=call.source, outside=call.tainted)
        undo = RestoreWatch(id=row.id, hours=before.hours if before else None)
        text = watch.confirmation(tx, row)
        actions.announce(tx, call, text, undo, f"watch:{row.id}", outside=row.outside)


@tool(risk=Risk.LOCAL, topic="watching")
async def add_prediction(call: Call, watch_id: int, statement: str, percent: int = 0) -> None:
    """Attach the owner's statement to a watch, whose news then moves its probability."""
    call.prefer_clean(same=lambda other: other.watch_id == watch_id)
    with call.run.write() as tx:
        odds = percent or predictions.EVEN_ODDS
        outside = call.is_outside(tx, statement)
        row = predictions.add(tx, watch_id, statement, odds, source=call.source, outside=outside)
        undo, text = RestorePrediction(id=row.id, standing=False), predictions.confirmation(tx, row)
        actions.announce(tx, call, text, undo, f"prediction:{row.id}", outside=row.outside)


@tool(risk=Risk.LOCAL, topic="watching")
async def remove_watch(call: Call, watch_id: int = 0, prediction_id: int = 0) -> None:
    """Stop following, or drop only a prediction."""
    undo: Undo
    row: PredictionRow | WatchRow

    def same(other: Any) -> bool:
        is_same_watch = prediction_id or other.watch_id == watch_id
        return bool(is_same_watch and other.prediction_id == prediction_id)

    with call.run.write() as tx:
        if prediction_id:
            row = predictions.by_id(tx, prediction_id)
            call.tap_if_tainted(_("Drop this prediction?"), predictions.line(tx, row), same=same)
            predictions.remove(tx, row, actor=call.source)
            undo, ref = RestorePrediction(id=row.id, standing=True), f"prediction:{row.id}"
            text = predictions.removal_notice(tx, row)
        else:
            row = watch.by_id(tx, watch_id)
            call.tap_if_tainted(_("Stop following this?"), watch.line(row), same=same)
            watch.remove(tx, row, actor=call.source)
            undo, ref = RestoreWatch(id=row.id, hours=row.hours), f"watch:{row.id}"
            text = watch.removal_notice(row)
        actions.announce(tx, call, text, undo, ref, outside=row.outside)


@tool(risk=Risk.READ, topic="watching", agents=Agents.CHAT | Agents.ROUTINE)
async def list_watches(call: Call) -> Reading:
    """List watches and predictions."""
    with call.run.core.read() as tx:
        listed = commands.listing(tx)
        handles = []
        for row in watch.followed(tx):
            handles.append(Handle(f"watch id {row.id}, {row.kind}", row.target))
            handles += [
                Handle(f"prediction id {each.id}, of watch {row.id}", each.statement)
                for each in predictions.of(tx, row.id)
            ]
    text = as_outside(listed.text) if listed.outside else listed.text
    return Reading(text, listed.outside, handles=handles)
