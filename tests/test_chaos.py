"""The short form of `benchmarks.chaos`, and proof that its judge can say no."""

from collections import Counter
from dataclasses import replace

import pytest

from benchmarks.chaos import judge, plan
from benchmarks.chaos.plan import Act, Blow, Burst, Call, Fault, Outage, Strike
from benchmarks.chaos.record import Arrival, Letter, Record, Tap
from benchmarks.chaos.run import run
from tests.support.mail import DOVECOT

# Written by hand, so that each fault is sure to meet its call.
SHORT = [
    Burst(
        "telegram",
        [Act.TASK, Act.COMMAND, Act.MAIL, Act.MAIL, Act.TODO, Act.CHAT],
        [
            Outage(Call.MODEL, Fault.TOO_MANY),
            Outage(Call.TELEGRAM_SEND, Fault.HANG_UNHEARD, times=2),
            Outage(Call.TELEGRAM_SEND, Fault.DROP),
            Strike(Blow.WIPE_REDIS, Call.TELEGRAM_SEND),
            Strike(Blow.KILL_WORKER, Call.TASK_MODEL),
        ],
        delivered_twice=True,
    ),
    Burst(
        "whatsapp",
        [Act.ESSAY, Act.MAIL, Act.REMINDER],
        [
            Outage(Call.MODEL, Fault.DROP),
            Outage(Call.TWILIO_SEND, Fault.SERVER_ERROR),
            Outage(Call.TWILIO_SEND, Fault.HANG),
            Strike(Blow.KILL_REDIS, Call.TWILIO_SEND),
        ],
        delivered_twice=True,
    ),
    Burst(
        "telegram",
        [Act.STRANGERS_TAP, *[Act.TAP] * 6, *[Act.SECOND_TAP] * 3],
        [Outage(Call.TELEGRAM_EDIT, Fault.DROP_UNHEARD), Strike(Blow.KILL_BOT, Call.SMTP)],
        after_calm=True,
        tokens_left=25_000,
    ),
    Burst("telegram", [Act.CHAT], after_calm=True),
    *[Burst("telegram", [Act.CHAT])] * 9,
]


@pytest.mark.skipif(not DOVECOT, reason="needs Dovecot (Debian: dovecot-imapd)")
@pytest.mark.timeout(600)
async def test_a_short_storm_breaks_no_promise(redis_installed, tmp_path):
    record = await run(SHORT, tmp_path, seed=1)

    assert broken(record) == {}
    assert record.planned == {*Blow, *Fault}
    assert record.met["uncertain send_mail"] == 1
    assert record.met["call_refused"]


def broken(record):
    return {promise: breaches for promise, breaches in judge.verdicts(record).items() if breaches}


ANSWER, CARD = Arrival(1, "Answer to ev0"), Arrival(2, "To ev1@example.com\nBody of ev1")
LETTER = Letter(4, "ev1", "ev1@example.com", "Body of ev1")
KEPT = Record(
    orders={"ev0": Act.CHAT, "ev1": Act.MAIL},
    arrivals=[ANSWER, CARD, Arrival(5, "↻ Possible repeat: …\n\nAnswer to ev0")],
    taps=[Tap(3, "ev1", "Send")],
    letters=[LETTER],
    filed=["ev1"],
    effects=[("card", "ev1", "done")],
    billed_tokens=100,
    booked_tokens=100,
    cap_tokens=100,
    admissions=[("result", 300 * number) for number in range(30)],
    planned={Blow.KILL_BOT},
    hits=Counter({(Blow.KILL_BOT, Call.SMTP): 1}),
)
FLOOD = [Arrival(10 + number, f"⏰ ev{number}") for number in range(61)]
BREACHES = {
    "nothing lost": [
        {"arrivals": [CARD]},
        {"arrivals": [CARD], "excuses": {"ev0": "The model is down."}},
        {"effects": []},
        {"letters": []},
        {"taps": [*KEPT.taps, Tap(6, "ev2", "Done")]},
        {"unfinished": ["task 1"]},
    ],
    "no effect twice": [{"effects": KEPT.effects * 2}, {"filed": ["ev1", "ev1"]}],
    "no mail twice": [{"letters": [LETTER, LETTER]}],
    "no unmarked repeat": [
        {"arrivals": [ANSWER, CARD, replace(ANSWER, at=5)]},
        {"arrivals": [ANSWER, CARD, *[Arrival(5, "Undone.")] * 2], "queued_texts": ["Undone."]},
    ],
    "no limit or cap exceeded": [
        {"arrivals": [ANSWER, CARD, *FLOOD]},
        {"admissions": [*KEPT.admissions, ("result", 1)]},
        {"cap_tokens": 99},
        {"billed_tokens": 101},
    ],
    "nothing outward without a tap": [
        {"taps": []},
        {"taps": [Tap(3, "ev1", "Discard")]},
        {"taps": [Tap(5, "ev1", "Send")]},
        {"letters": [replace(LETTER, to="other@example.com")]},
    ],
    "every kind of fault hit": [{"hits": Counter()}, {"planned": {Blow.KILL_BOT, Fault.HANG}}],
}


def test_a_status_that_whatsapp_echoes_is_no_repeat():
    noted = "☐ To-do noted: ev2 (#1)"
    first = [*KEPT.arrivals, Arrival(6, noted)]

    assert not broken(replace(KEPT, arrivals=[*first, Arrival(7, f"{noted} – ↩ Undone.")]))
    assert broken(replace(KEPT, arrivals=[*first, Arrival(7, noted)]))


def test_the_judge_passes_a_run_that_goes_to_each_limit_and_no_further():
    assert judge.verdicts(KEPT) == {promise: [] for promise in BREACHES}


@pytest.mark.parametrize(
    ("promise", "change"),
    [(promise, change) for promise, changes in BREACHES.items() for change in changes],
)
def test_each_verdict_can_go_red(promise, change):
    assert list(broken(replace(KEPT, **change))) == [promise]


def test_a_seed_fixes_the_plan_and_the_full_one_has_every_fault_on_every_call():
    bursts = plan.drawn(1000, 1)
    outages = [each for burst in bursts for each in burst.trouble if isinstance(each, Outage)]

    assert bursts == plan.drawn(1000, 1) != plan.drawn(1000, 2)
    assert sum(len(burst.acts) for burst in bursts) == 1000
    assert len({(each.call, each.fault) for each in outages}) == len(Call) * len(Fault)
