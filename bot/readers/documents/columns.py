"""The columns of one table, read as text, numbers or dates, and conditions on them."""

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

from bot.readers.documents import searching, sign_and_currency, tables, values
from bot.readers.documents.tables import Row
from bot.readers.documents.values import AmbiguousCellError, Amount, Mark, Order
from config.errors import UserError

_CONDITION = re.compile(
    r"(.+?)(?:\s*(<=|>=|!=|<>|==|=|<|>)|\s+(not contains|contains)\s)\s*(.*)", re.IGNORECASE
)
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_PERIODS: dict[str, Callable[[date], str]] = {
    "day": date.isoformat,
    "week": lambda day: f"{day:%G-W%V}",
    "month": lambda day: f"{day:%Y-%m}",
    "quarter": lambda day: f"{day.year}-Q{(day.month + 2) // 3}",
    "year": lambda day: str(day.year),
}
_PERIOD = re.compile(rf"({'|'.join(_PERIODS)})\((.+)\)", re.IGNORECASE)
_ISO = re.compile(r"\d{4}(-\d\d(-\d\d)?)?")
_WAYS_OUT = {
    "number": 'its decimal mark. Ask the owner, and pass decimal="." or ","',
    "date": 'whether day or month comes first. Ask the owner, and pass dates="dmy" or "mdy"',
}


class Term(NamedTuple):
    """A column, or the period that its dates fall in."""

    name: str
    period: str = ""

    @classmethod
    def of(cls, text: str) -> "Term":
        if found := _PERIOD.fullmatch(text.strip()):
            return cls(_unquoted(found[2]), found[1].lower())
        return cls(_unquoted(text))


class Condition(NamedTuple):
    term: Term
    test: str
    choices: list[str]
    is_negated: bool

    @classmethod
    def of(cls, text: str) -> "Condition":
        if not (found := _CONDITION.fullmatch(text.strip()[:500])):
            raise UserError('Write each condition like "Amount < 0" or "Payee contains rewe|aldi".')
        test = (found[2] or found[3]).lower()
        if re.search(r" (and|or) .+(?:[<>=]| contains )", found[4], re.IGNORECASE):
            raise UserError("Give each condition by itself. All must hold, and | means or.")
        is_negated = test in ("!=", "<>", "not contains")
        test = "=" if test in ("!=", "<>", "==") else test.removeprefix("not ")
        return cls(Term.of(found[1]), test, [*map(_unquoted, found[4].split("|"))], is_negated)


@dataclass
class Columns:
    header: Row | None
    rows: Sequence[Row]
    decimal: Mark | None
    order: Order | None
    notes: list[str] = field(default_factory=list)
    """How amounts were read, where other columns have a say."""

    def texts(self, name: str) -> dict[int, str]:
        index = tables.column(self.header, name)
        assert index is not None
        return {row.number: row.cell(index) for row in self.rows}

    def amounts(self, name: str) -> dict[int, Amount]:
        found = self._settled(name, lambda cells: values.amounts(cells, self.decimal))
        if self.header and (index := tables.column(self.header, name)) is not None:
            found, notes = sign_and_currency.completed(found, index, self.header, self.rows)
            self.notes += [note for note in notes if note not in self.notes]
        return found

    def dates(self, name: str) -> dict[int, date]:
        return self._settled(name, lambda cells: values.dates(cells, self.order))

    def labels(self, term: Term) -> dict[int, str]:
        """Return each row's group. A row without a date has no period."""
        if term.period:
            return {row: _PERIODS[term.period](day) for row, day in self.dates(term.name).items()}
        return {row: " ".join(shown(it).split()) for row, it in self.texts(term.name).items()}

    def verdicts(self, condition: Condition) -> dict[int, bool]:
        """Test each row. One whose cell is no number or date, where it must be, is left out."""
        each = [self._test(condition.term, condition.test, it) for it in condition.choices]
        return {
            row: any(one.get(row) for one in each) != condition.is_negated
            for row in set().union(*each)
        }

    def _test(self, term: Term, test: str, wanted: str) -> dict[int, bool]:
        compare, cells = _COMPARISONS.get(test), self.texts(term.name)
        if compare and wanted and term.period:
            if not re.fullmatch(r"\d{4}(-(\d\d(-\d\d)?|Q\d|W\d\d))?", wanted):
                raise UserError("Write a period like 2026, 2026-03, 2026-Q1 or 2026-W09.")
            labels = self.labels(term).items()
            return {row: compare(label[: len(wanted)], wanted) for row, label in labels}
        if compare and wanted and _is_about_dates(cells, test, wanted):
            day = _day(wanted)
            days = self.dates(term.name).items()
            return {row: compare(it.isoformat()[: len(day)], day) for row, it in days}
        if compare and (readings := values.read_amount(wanted)):
            if len(set(readings.values())) > 1 and "." in wanted:
                raise UserError(f"{wanted} is unclear. Write it like 1250 or like 1.2500.")
            number = (readings.get(".") or readings[","]).value
            if test != "=" or _mostly(cells, values.read_amount):
                found = {
                    row: compare(it.value, number) for row, it in self.amounts(term.name).items()
                }
                return dict.fromkeys(cells, False) | found if test == "=" else found
        if compare and test != "=":
            raise UserError(f"{test} needs a number like -1234.5, or a date like 2026-03-31.")
        pattern = searching.pattern([wanted])
        match = pattern.fullmatch if compare or not wanted else pattern.search
        return {row: bool(match(shown(cell))) for row, cell in cells.items()}

    def _settled(
        self, name: str, read: Callable[[dict[int, str]], dict[int, Any]]
    ) -> dict[int, Any]:
        try:
            return read(cells := self.texts(name))
        except AmbiguousCellError as error:
            row, kind = error.args
            cell = re.match(r"\D*([\d.,/ -]*\d)", cells[row])  # An error quotes no outside words.
            raise UserError(
                f'Nothing is worked out: {cell[1] if cell else ""} in row {row} of "{name}" can be '
                f"read in two ways, and the column does not settle {_WAYS_OUT[kind]}."
            ) from None


def shown(cell: str) -> str:
    """Return a cell without the mark of a stored number."""
    return re.sub(r"^=(?=-?[\d.]+(?:%? \D*|%?)$)", "", cell)


def _is_about_dates(cells: Mapping[int, str], test: str, wanted: str) -> bool:
    """True if cells and condition suggest dates. Digits alone may be a date or a number."""
    names_date = _ISO.fullmatch(wanted) or values.read_date(wanted)
    if _mostly(cells, values.read_date):
        return bool(names_date) or not _mostly(cells, values.read_amount)
    has_digits_only = _mostly(cells, values.read_amount)
    return bool(names_date) and not wanted.isdigit() and (test != "=" or has_digits_only)


def _mostly(cells: Mapping[int, str], read: Callable[[str], object]) -> bool:
    sample = [cell for cell in cells.values() if cell][:200]
    return 2 * sum(bool(read(cell)) for cell in sample) > len(sample)


def _day(wanted: str) -> str:
    """Return a year, month or day in ISO form."""
    if _ISO.fullmatch(wanted):
        return wanted
    readings = values.read_date(wanted)
    if len(days := set(readings.values())) == 1 or (days and "." in wanted):
        return next(iter(readings.values())).isoformat()
    raise UserError("Write a date like 2026-03-31, a month like 2026-03, or a year.")


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"`" else text
