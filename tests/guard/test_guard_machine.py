"""Messages through outages, kills and a wiped Redis, held against docs/guard.md in plain Python."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from bot.agent.incoming import InputKind
from guard import outbox
from guard.payloads import Kind, Message
from tests.support.machines import Mishap, Rig, explore, new_core, redis_in_a_loop

BERLIN = ZoneInfo("Europe/Berlin")
HOUR, DAY = timedelta(hours=1), timedelta(days=1)
LIMITS = {Kind.REPLY: 600, Kind.TIMED: 60, Kind.RESULT: 12, Kind.UNPROMPTED: 2}
mishaps = st.sampled_from([None, None, None, *Mishap])


@dataclass
class Note:
    text: str
    kind: Kind
    urgent: bool
    posted: datetime
    arrived: bool = False


class GuardMachine(RuleBasedStateMachine):
    def __init__(self, folder, runner, redis):
        super().__init__()
        night_before_the_clocks_go_back = "2026-10-24T21:00+02:00"
        core = new_core(
            folder,
            night_before_the_clocks_go_back,
            timezone="Europe/Berlin",
            hourly_limit="2",
            briefing_morning="off",
            briefing_evening="off",
        )
        self.rig = Rig(core, runner, redis)
        self.notes, self.keys = [], []
        self.heard = self.down_since = self.latest = None
        self.tries, self.arrivals = {}, []  # With their times and the kind that they count as.
        self.marks_allowed = 0

    @property
    def now(self):
        return self.rig.clock.now()

    def teardown(self):
        self.rig.kill()

    def add(self, kind, text, *, urgent):
        self.keys.append(f"occasion:{len(self.keys)}")
        with self.rig.core.write() as tx:
            outbox.post(tx, self.keys[-1], kind, Message(text=text, urgent=urgent))
        if not any(note.text == text and self.now - note.posted < DAY for note in self.notes):
            self.notes.append(Note(text, kind, urgent, self.now))

    @initialize(hours=st.sampled_from([0, 4, 15]))
    def begin(self, hours):
        self.rig.clock.advance(hours=hours)
        for mishap in Mishap:  # The suite's few examples could miss one.
            self.post(Kind.REPLY, False, mishap)
            self.all_that_may_go_has_gone_once()

    @rule(kind=st.sampled_from(list(LIMITS)), urgent=st.booleans(), mishap=mishaps)
    def post(self, kind, urgent, mishap):
        if mishap and not self.rig.channel.mishap:
            self.rig.channel.mishap = mishap
            self.marks_allowed += 1
        self.add(kind, f"<{len(self.keys)}>", urgent=urgent)

    @rule(flood=st.sampled_from([(Kind.UNPROMPTED, 2), (Kind.UNPROMPTED, 3), (Kind.RESULT, 7)]))
    def post_many(self, flood):
        kind, count = flood
        for _note in range(count):
            self.add(kind, f"<{len(self.keys)}>", urgent=kind is Kind.UNPROMPTED)

    @rule(urgent=st.booleans())
    def post_the_same_words(self, urgent):
        self.add(Kind.UNPROMPTED, "<disk full>", urgent=urgent)

    @rule(data=st.data())
    def use_a_key_again(self, data):
        key = data.draw(st.sampled_from(self.keys))
        with self.rig.core.write() as tx:
            outbox.post(tx, key, Kind.REPLY, Message(text="<second use of a key>"))

    @rule(minutes=st.sampled_from([1, 29, 30, 59, 60, 8 * 60, 23 * 60, 24 * 60]), up=st.booleans())
    def wait(self, minutes, up):
        self.rig.clock.advance(minutes=minutes)
        if self.down_since and (up or self.now - self.down_since > DAY):  # Short of giving up.
            self.rig.channel.down, self.down_since = False, None

    @rule()
    def the_channel_goes_down(self):
        self.rig.channel.down, self.down_since = True, self.down_since or self.now

    @rule()
    def the_owner_writes(self):
        self.rig.hear(InputKind.TEXT, "hi")
        self.heard = self.now

    @rule(wipe=st.booleans())
    def restart_or_wipe_redis(self, wipe):
        self.rig.wipe_redis() if wipe else self.rig.restart()

    @invariant()
    def all_that_may_go_has_gone_once(self):
        channel = self.rig.channel
        self.rig.settle()
        for part in channel.tried:
            self.tries[part.body] = self.now, self.kind_of(part)
        for part in channel.arrived:
            self.take(part)
        channel.tried.clear()
        channel.arrived.clear()

        for kind, limit in LIMITS.items():
            assert self.this_hour(self.arrivals, kind) <= limit, f"over the limit for {kind}"
        if not channel.down:
            waiting = [note for note in self.notes if not note.arrived]
            lost = [note for note in waiting if self.is_free(note) and self.has_room(note)]
            assert not lost, f"{lost[0].text} may go and has not arrived"

    def take(self, part):
        if "Possible repeat" in part.above:
            self.marks_allowed -= 1
            assert self.marks_allowed >= 0, "a repeat, though no send was in doubt"
            if part.body == self.latest:
                return
        self.latest = part.body
        notes = []
        for text in texts(part):
            due = [note for note in self.notes if note.text == text and not note.arrived]
            assert due, f"{text} came twice unmarked, or should never have come"
            notes.append(min(due, key=lambda note: not self.is_free(note)))
            notes[-1].arrived = True
        assert any(map(self.is_free, notes)), f"{part.body} should have waited"
        self.arrivals.append((self.now, self.kind_of(part)))

    def kind_of(self, part):
        """A digest counts once, as the most generous kind in it."""
        return max((note.kind for note in self.notes if note.text in part.body), key=LIMITS.get)

    def this_hour(self, events, kind):
        return sum(its == kind and self.now - at < HOUR for at, its in events)

    def has_room(self, note):
        """A try that failed keeps its place, and an unprompted note may sit in a results digest."""
        kinds = {note.kind, Kind.RESULT} if note.kind is Kind.UNPROMPTED else {note.kind}
        return all(self.this_hour(self.tries.values(), kind) < LIMITS[kind] for kind in kinds)

    def is_free(self, note):
        if note.urgent or note.kind in (Kind.REPLY, Kind.TIMED):
            return True
        posted = note.posted.astimezone(BERLIN)
        noon = posted.replace(hour=12, minute=0) + (DAY if posted.hour >= 12 else timedelta())
        if note.kind is Kind.UNPROMPTED and self.now < noon:
            return False
        awake = self.heard and self.now - self.heard < HOUR / 2
        return bool(awake) or 7 <= self.now.astimezone(BERLIN).hour < 22


def texts(part):
    return re.findall("<.*?>", part.body)


@pytest.mark.hypothesis
def test_the_guard_keeps_its_rules_whatever_the_order_of_events(redis_installed, home, tmp_path):
    with redis_in_a_loop(home) as (runner, redis):
        explore(lambda: GuardMachine(tmp_path, runner, redis), examples=8, steps=30)
