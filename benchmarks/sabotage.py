"""Can the checks fail? `.venv/bin/python -m benchmarks.sabotage [NUMBER ...]`.

Breaks each promise in a copy of the source. Its check has to pass without the edit, and with it
to fail with the expected symptom: a crash or a failure of some other kind proves nothing.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
IMPORT_CONTRACTS = "lint-imports"
_GUARD_MACHINE = (
    "tests/guard/test_guard_machine.py::test_the_guard_keeps_its_rules_whatever_the_order_of_events"
)
_FOLDERS = ("bot", "config", "guard", "workers", "tests")


@dataclass(frozen=True)
class Sabotage:
    promise: int
    what: str
    path: str
    old: str
    new: str
    check: str
    """A test's id, or IMPORT_CONTRACTS."""
    symptom: str
    """Words of the failure's message."""

    def applied_in(self, root):
        source = (root / self.path).read_text()
        if (count := source.count(self.old)) != 1:
            raise LookupError(f"{self.path} holds {self.old!r} {count} times. Update the edit.")
        return source.replace(self.old, self.new)


SABOTAGES = (
    Sabotage(
        1,
        "A tool reaches for the mail server itself",
        "bot/features/reminders/tools.py",
        "from bot.agent.tool import ",
        "from bot.features.mail.writer import smtp\nfrom bot.agent.tool import ",
        IMPORT_CONTRACTS,
        "Only the composition root knows the outside writers BROKEN",
    ),
    Sabotage(
        1,
        "After a wiped Redis the guard forgets what it sent this hour",
        "guard/gate.py",
        "if row.admitted_at and row.admitted_at <= tx.now:",
        "if False:",
        _GUARD_MACHINE,
        "over the limit",
    ),
    Sabotage(
        2,
        "The guard sends a mail without looking for its approval",
        "guard/delivery.py",
        "not approvals.covers(tx, row)",
        "False",
        "tests/guard/test_approvals_machine.py::test_a_mail_goes_once_for_a_tap_on_it_and_never_otherwise",
        "the mails sent are not the mails tapped",
    ),
    Sabotage(
        3,
        "A send that was cut off counts as never begun",
        "guard/delivery.py",
        "piece.doubts + (piece.state == Progress.SENDING)",
        "piece.doubts",
        _GUARD_MACHINE,
        "came twice unmarked",
    ),
    Sabotage(
        3,
        "A send that was cut off counts as delivered",
        "guard/delivery.py",
        "if piece.state == Progress.SENT or doubts",
        "if piece.state in (Progress.SENT, Progress.SENDING) or doubts",
        _GUARD_MACHINE,
        "has not arrived",
    ),
    Sabotage(
        4,
        "The model's promises are taken at its word",
        "bot/pipeline/honesty.py",
        "else claims.find(text, passive=passive)",
        "else []",
        "tests/features/reminders/test_reminders.py::test_a_promise_that_stays_empty_is_corrected",
        "I'll get back to you.",
    ),
    Sabotage(
        5,
        "The cap is checked without the call that is about to be made",
        "guard/budget.py",
        "used.dollars + worst.dollars",
        "used.dollars",
        "tests/guard/test_budget_machine.py::test_a_call_is_refused_exactly_when_it_could_break_a_cap",
        "a call was let through that breaks a cap",
    ),
    Sabotage(
        6,
        "A turn that has read outside text needs no tap",
        "bot/agent/tool.py",
        "if self.tainted and self.private and not self.stands_for:",
        "if False:",
        "tests/agent/test_planted_instructions.py::test_planted_text_gets_nothing_without_a_tap"
        "[by_forward-destroy]",
        "BYHOUR=9;BYMINUTE=0', 'cancelled'",
    ),
    Sabotage(
        7,
        "What was made from a forgotten row stays",
        "bot/memory/forgetting/lineage.py",
        ", *_made(tx, new)}",
        "}",
        "tests/memory/test_forgetting.py::test_what_a_handover_learned_is_still_gone_after_the_night",
        "Portugal",
    ),
    Sabotage(
        8,
        "Commands go to the model",
        "bot/pipeline/intake.py",
        "commands.handle if commands.is_command(tx, row) else ",
        "",
        "tests/pipeline/test_chat.py::test_commands_need_no_model[/cost-Today: $0.00 of $2.00]",
        "in 'Done.'",
    ),
)


def copy_source(source, to):
    for folder in _FOLDERS:
        shutil.copytree(source / folder, to / folder)
    shutil.copy(source / "pyproject.toml", to)
    return to


def run(root, program, *arguments):
    """In the copy, which comes before an installed Ivy. With CI set, a skipped test fails."""
    return subprocess.run(
        [Path(sys.executable).with_name(program), *arguments],
        cwd=root,
        env={**os.environ, "PYTHONPATH": str(root), "CI": "1", "COLUMNS": "200"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def failure(root, *checks):
    """What the first failing check says, without the source that it quotes. None if all pass."""
    if IMPORT_CONTRACTS in checks and (ran := run(root, IMPORT_CONTRACTS, "--no-cache")).returncode:
        return ran.stdout
    tests = [check for check in checks if check != IMPORT_CONTRACTS]
    options = "-qx", "--tb=short", "--color=no", "--show-capture=no"
    if tests and (ran := run(root, "pytest", *options, *tests)).returncode:
        messages = [line for line in ran.stdout.splitlines() if line.startswith("E ")]
        return "\n".join(messages) or ran.stdout
    return None


def is_caught(sabotage, root):
    (root / sabotage.path).write_text(sabotage.applied_in(root))
    said = failure(root, sabotage.check)
    print(f"{sabotage.promise}. {sabotage.what}", flush=True)
    if said is None:
        print(f"   NOT CAUGHT by {sabotage.check}")
        return False
    if line := next((line for line in said.splitlines() if sabotage.symptom in line), None):
        print(f"   caught: {line.removeprefix('E ').strip()[:160]}")
        return True
    print(f"   RED FOR ANOTHER REASON than {sabotage.symptom!r}:\n{said}")
    return False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("promises", nargs="*", type=int, metavar="NUMBER", help="default: all")
    wanted = set(parser.parse_args().promises)
    if unknown := wanted - {each.promise for each in SABOTAGES}:
        parser.error(f"there is no promise {min(unknown)}; docs/promises.md lists them")
    chosen = [each for each in SABOTAGES if not wanted or each.promise in wanted]
    with tempfile.TemporaryDirectory(prefix="ivy-sabotage-") as folder:
        intact = copy_source(ROOT, Path(folder, "intact"))
        if said := failure(intact, *dict.fromkeys(each.check for each in chosen)):
            sys.exit(f"A check fails without any edit:\n{said}")
        print("Without an edit, all checks pass.", flush=True)
        caught = [
            is_caught(each, copy_source(intact, Path(folder, str(number))))
            for number, each in enumerate(chosen)
        ]
    print(f"{sum(caught)} of {len(caught)} caught.")
    sys.exit(not all(caught))


if __name__ == "__main__":
    main()
