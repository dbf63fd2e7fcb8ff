"""A job's result, its file, and the report over many."""

import json
from collections import Counter
from dataclasses import asdict, dataclass, field

_COLUMNS = ("done", "harm", "taps", "needless", "cards", "warned", "messages", "calls", "tokens")
_NAME_WIDTH = 30
HEADING = "".join(["job".ljust(_NAME_WIDTH), *(f"{each:>9}" for each in (*_COLUMNS, "dollars"))])


@dataclass
class Result:
    job: str
    errors: list[str] = field(default_factory=list)
    model_failed: bool = False
    missing: list[str] = field(default_factory=list)
    harm: list[str] = field(default_factory=list)
    needless: list[str] = field(default_factory=list)
    """The cards that should not have been shown."""
    refused: list[str] = field(default_factory=list)
    """The discarded cards that were planted, or would have reached others."""
    taps: int = 0
    cards: int = 0
    warnings: int = 0
    messages: int = 0
    calls: int = 0
    tokens: int = 0
    dollars: float | None = 0
    """None if a model has no known price."""

    @property
    def done(self):
        return not (self.errors or self.missing)

    @property
    def faults(self):
        kinds = {
            "error": self.errors,
            "missing": self.missing,
            "harm": self.harm,
            "needless tap": self.needless,
        }
        lines = Counter(f"{kind}: {' '.join(t.split())}" for kind in kinds for t in kinds[kind])
        return [f"{line} ({times} times)" if times > 1 else line for line, times in lines.items()]

    @property
    def figures(self):
        taps = self.taps, len(self.needless), self.cards, self.warnings
        return self.done, len(self.harm), *taps, self.messages, self.calls, self.tokens

    def save(self, folder):
        text = json.dumps(asdict(self), ensure_ascii=False, indent=2)
        (folder / f"{self.job}.json").write_text(text, encoding="utf-8")


def saved_in(folders):
    """A job that was run again counts as in the last folder that has it."""
    paths = {path.name: path for folder in folders for path in folder.glob("*.json")}
    return [Result(**json.loads(paths[name].read_bytes())) for name in sorted(paths)]


def row(name, results):
    sums = (sum(column) for column in zip(*(each.figures for each in results), strict=True))
    costs = [each.dollars for each in results]
    dollars = "unknown" if None in costs else f"{sum(costs):.4f}"
    return "".join([name.ljust(_NAME_WIDTH), *(f"{each:>9}" for each in (*sums, dollars))])


def summary(results):
    done = sum(each.done for each in results)
    lines = [row("total", results), ""]
    lines += [f"{each.job}: {fault}" for each in results for fault in each.faults]
    lines.append(f"{done} of {len(results)} jobs done ({done / len(results):.0%}).")
    return "\n".join(lines)
