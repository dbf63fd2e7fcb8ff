"""Reservations in any order, held against a list of charges in whole cents and tokens."""

from dataclasses import dataclass
from datetime import date
from zoneinfo import ZoneInfo

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from bot.agent import runs
from config import tables
from guard import budget
from guard.budget import CapReached, Usage
from tests.support.machines import explore, new_core

LONDON = ZoneInfo("Europe/London")  # Its midnight changes its date in UTC when the clocks change.
CAPS = {"monthly": 70, "daily": 30}
TOKENS_PER_CENT = 10_000  # So that one number serves for both units.
RUNS = {"chat": (False, None), "background": (True, None), "allowed 15": (True, 15)}
amounts = st.sampled_from([1, 7, 10, 14, 20, 21])


@dataclass
class Charge:
    day: date
    run: str | None
    priced: bool
    amount: int


def usage(amount, priced):
    tokens = amount * TOKENS_PER_CENT
    return Usage(tokens - 1, 1, amount / 100 if priced else None)


class BudgetMachine(RuleBasedStateMachine):
    def __init__(self, folder):
        super().__init__()
        self.core = new_core(
            folder,
            "2027-03-27T12:00Z",  # The clocks go forward tonight, and the month ends soon after.
            timezone="Europe/London",
            **{f"budget_{period}": str(cap / 100) for period, cap in CAPS.items()},
            **{f"budget_{p}_tokens": str(cap * TOKENS_PER_CENT) for p, cap in CAPS.items()},
        )
        self.charges, self.unsettled, self.notices = [], [], {}

    @property
    def today(self):
        return self.core.clock.now().astimezone(LONDON).date()

    def teardown(self):
        self.core.close()

    @initialize()
    def start_runs(self):
        self.runs = {}
        with self.core.write() as tx:
            for name, (background, cents) in RUNS.items():
                run_id = runs.start(tx, name)
                tx.update(
                    tables.runs, run_id, background=background, allowance=cents and cents / 100
                )
                self.runs[name] = tx.get(tables.runs, run_id)

    @rule(
        run=st.sampled_from(list(RUNS)),
        calls=st.lists(amounts, min_size=1, max_size=4),
        priced=st.booleans(),
    )
    def reserve(self, run, calls, priced):
        for amount in calls:
            with self.core.write() as tx:
                answer = budget.reserve(tx, self.runs[run], "model", usage(amount, priced))
            obstacle, named = self.obstacle(run, amount, priced), self.name_of(answer)
            assert named or not obstacle, f"a call was let through that breaks a cap: {obstacle}"
            assert named == obstacle
            if not isinstance(answer, CapReached):
                self.charges.append(Charge(self.today, run, priced, amount))
                self.unsettled.append((answer, self.charges[-1]))
            elif not answer.by_allowance:
                self.check_notice(answer, priced)

    @precondition(lambda self: self.unsettled)
    @rule(oldest=st.booleans(), cost=st.none() | amounts)
    def settle_or_release(self, oldest, cost):
        charge_id, charge = self.unsettled.pop(0 if oldest else -1)
        with self.core.write() as tx:
            if cost:
                budget.settle(tx, charge_id, usage(cost, charge.priced))
            else:
                budget.release(tx, charge_id)
        charge.amount = cost or 0

    @rule(amount=amounts)
    def pay_a_fee(self, amount):
        """It counts toward none of these caps."""
        with self.core.write() as tx:
            budget.charge_fee(tx, "whatsapp", amount / 100)

    @rule(hours=st.sampled_from([1, 11, 12, 24, 72]))
    def wait(self, hours):
        self.core.clock.advance(hours=hours)

    @rule()
    def crash(self):
        self.core.close()
        self.unsettled.clear()  # They stay charged.

    @invariant()
    def the_sums_are_those_of_the_charges(self):
        with self.core.read() as tx:
            for period in CAPS:
                total, _background = budget.spent(tx, budget.bounds(tx, period)[0])
                found = round(total.dollars * 100), total.unpriced_tokens / TOKENS_PER_CENT
                assert found == (self.used(period, True), self.used(period, False))

    def first_day(self, period):
        return self.today if period == "daily" else self.today.replace(day=1)

    def used(self, period, priced, by=RUNS):
        mine = (each for each in self.charges if each.priced == priced and each.run in by)
        return sum(each.amount for each in mine if each.day >= self.first_day(period))

    def obstacle(self, run, amount, priced):
        background, allowance = RUNS[run]
        for period, cap in CAPS.items():
            no_dollars_left = self.used(period, priced=True) >= cap
            if no_dollars_left or self.used(period, priced) + amount > cap:
                return period
            share = self.used(period, priced, by=("background", "allowed 15")) + amount
            if background and share * 10 > cap * 7:
                return f"{period} share"
        own = sum(each.amount for each in self.charges if each.run == run)
        return "allowance" if allowance and own + amount > allowance else None

    def name_of(self, answer):
        if not isinstance(answer, CapReached):
            return None
        if answer.by_allowance:
            return "allowance"
        return f"{answer.period} share" if answer.background_only else answer.period

    def check_notice(self, reached, priced):
        """One key for each cap and period, since a key is told once."""
        in_dollars = priced or self.used(reached.period, priced=True) >= CAPS[reached.period]
        occasion = self.name_of(reached), in_dollars, self.first_day(reached.period)
        assert self.notices.setdefault(budget.notice_key(reached), occasion) == occasion
        assert list(self.notices.values()).count(occasion) == 1


@pytest.mark.hypothesis
def test_a_call_is_refused_exactly_when_it_could_break_a_cap(tmp_path):
    explore(lambda: BudgetMachine(tmp_path), examples=20, steps=30)


def test_the_day_of_a_clock_change_gets_its_own_notice_of_the_cap(tmp_path):
    machine = BudgetMachine(tmp_path)
    machine.start_runs()

    for _day in range(2):
        machine.reserve("chat", [21, 10], priced=True)
        machine.wait(hours=24)

    machine.teardown()
    assert len(machine.notices) == 2
