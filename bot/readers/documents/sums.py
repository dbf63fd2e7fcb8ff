"""Sums, counts, averages, minima and maxima over a table, with all that was not counted."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal, localcontext
from itertools import pairwise
from typing import NamedTuple

from bot.readers.contents import is_whole
from bot.readers.documents import tables, totals, values
from bot.readers.documents.columns import Columns, Condition, Term, shown
from bot.readers.documents.outline import Outline, Ranges, counted, ranges
from bot.readers.documents.tables import Row, Table
from bot.readers.documents.values import Amount, Mark, Order
from config.errors import UserError

_MOST_GROUPS = 200
_MOST_QUOTED = 10


@dataclass(frozen=True)
class Question:
    column: str
    """Without one, rows are counted."""
    where: Sequence[Condition] = ()
    group_by: Sequence[Term] = ()
    part: str = ""
    decimal: Mark | None = None
    order: Order | None = None

    @property
    def names(self) -> list[str]:
        terms = (*(each.term for each in self.where), *self.group_by)
        return list(filter(None, [self.column, *(term.name for term in terms)]))


class _Entry(NamedTuple):
    amount: Amount
    place: str
    group: tuple[str, ...]
    is_hidden: bool


def answer(text: str, question: Question) -> str:
    """Return the figures, or what the file has if the question does not fit. Raises UserError."""
    known = tables.in_text(Outline(text))
    chosen, wanted, is_all = _chosen(known, question.part)
    fitting = [
        (it, header)
        for it in chosen
        if _fits(it, header := _header(it, question, wanted), question)
    ]
    if not known:
        raise UserError("There is no table in this file.")
    if not fitting:
        return f"No sheet has all of these columns. There are:\n{_listing(chosen or known)}"
    if fitting[1:] and not is_all:
        advice = 'Several sheets fit. Name one as part, or give part="*" to add them all'
        return f"{advice}:\n{_listing(table for table, _header in fitting)}"
    entries, notes = list[_Entry](), list[str]()
    with localcontext(prec=100):
        for table, header in fitting:
            sheet = _Sheet(table, header, question, wanted, is_one_of_several=bool(fitting[1:]))
            entries += sheet.entries()
            notes += sheet.notes
        if others := [it.name for it in known if all(it is not own for own, _header in fitting)]:
            notes.append(f"Not counted: {_some(others)}")
        if not is_whole(text):
            notes.append("Not counted: any rows on scanned pages, or in parts that were not read.")
        return "\n".join([*_figures(entries, question), "", *notes])


def _chosen(known: list[Table], part: str) -> tuple[list[Table], Ranges, bool]:
    if part.strip() == "*":
        return known, [], True
    for name, numbers in ((part, ""), part.rpartition("!")[::2]):
        wanted = name.strip(" '\"").casefold()
        names = (wanted, f"{wanted} (hidden)")
        if wanted and (named := [it for it in known if it.name.casefold() in names]):
            return named, ranges(numbers), False
    if known[1:] and "!" in part:
        return [], [], False
    return known, ranges(part.rpartition("!")[2]), False


def _header(table: Table, question: Question, wanted: Ranges) -> Row | None:
    """Return the header. Rows far down may have one of their own, just above or among them."""
    if first := min((each.start for each in wanted), default=0):
        above = [row for row in table.rows if row.number <= first and not row.has_values]
        for row in reversed(above[-tables.OPENING :]):
            if row.filled > 1 and question.names and _fits(table, row, question):
                return row
    return table.header(question.names)


def _fits(table: Table, header: Row | None, question: Question) -> bool:
    width = max((len(row.cells) for row in table.rows[: tables.OPENING]), default=0)
    found = (tables.column(header, name) for name in question.names)
    return all(index is not None and index < width for index in found)


def _listing(some: Iterable[Table]) -> str:
    lines = []
    for table in some:
        for row in filter(None, [table.header() or next(iter(table.rows), None)]):
            cells = (
                f"{tables.letter(n)}: {shown(it)[:60]}" for n, it in enumerate(row.cells) if it
            )
            lines.append(f"{table.name} row {row.number}: {', '.join(cells)}".strip()[:2000])
    return "\n".join(lines[:50])


class _Sheet:
    """Works out which rows of one table count, and notes why the others do not."""

    def __init__(
        self,
        table: Table,
        header: Row | None,
        question: Question,
        wanted: Ranges,
        *,
        is_one_of_several: bool,
    ) -> None:
        self.table, self.header, self.question = table, header, question
        self.prefix = f"{table.name}!" if is_one_of_several else ""
        self.notes: list[str] = []
        below = (row for row in table.rows if not header or row.number > header.number)
        self.rows = [
            row
            for row in below
            if not (header and row.cells == header.cells)  # As at the top of each printed page.
            and (not wanted or any(row.number in each for each in wanted))
        ]

    def entries(self) -> list[_Entry]:
        question, rows = self.question, self._well_formed()
        columns = Columns(self.header, rows, question.decimal, question.order)
        amounts = columns.amounts(question.column) if question.column else {}
        own = totals.among(rows, amounts)
        self._note("Left out as the sheet's own totals or balances", rows, own.certain)
        rows = self._matching(columns, [row for row in rows if row.number not in own.certain])
        self._note("Counted, but check whether it is a total", rows, own.doubtful)
        rows = self._with_numbers(columns, rows, amounts) if question.column else self._data(rows)
        self.notes += columns.notes
        header = f"below the header in row {self.header.number}" if self.header else "(no header)"
        summary = f"{len(rows):,} of {counted(len(self.rows), 'row')} {header} counted."
        self.notes.insert(0, f"{self.table.name}: {summary}" if self.table.name else summary)
        labels = [columns.labels(term) for term in question.group_by]
        for term, some in zip(question.group_by, labels, strict=True):
            undated = {row.number for row in rows} - set(some)
            self._note(f'In the group (none), as "{term.name}" is no date', rows, undated)
        by_sheet = (self.table.name,) if self.prefix else ()
        return [
            _Entry(
                amounts.get(row.number, Amount(Decimal(), "")),
                f"{self.prefix}{row.number}",
                tuple(each.get(row.number) or "(none)" for each in labels) or by_sheet,
                row.is_hidden,
            )
            for row in rows
        ]

    def _well_formed(self) -> list[Row]:
        """Return the rows that no stray delimiter shifts. Raises UserError for an open quote."""
        if not (self.header and (delimiter := self.table.delimiter)):
            return self.rows
        width = self.header.width
        for row in self.rows:
            lines = (line for cell in row.cells if "\n" in cell for line in cell.split("\n")[1:])
            if width > 1 and any(
                line.count(delimiter) >= width - 1
                and any(map(values.is_value, line.split(delimiter)))
                for line in lines
            ):
                raise UserError(
                    f"Nothing is worked out: a quotation mark in row {row.number} is not closed, "
                    "so the rows after it run together. The owner has to correct the file."
                )
        shifted = {row.number for row in self.rows if len(row.cells) > width}
        self._note("Left out, with more cells than the header has", self.rows, shifted)
        return [row for row in self.rows if row.number not in shifted]

    def _matching(self, columns: Columns, rows: list[Row]) -> list[Row]:
        verdicts = [columns.verdicts(condition) for condition in self.question.where]
        rows = [row for row in rows if all(each.get(row.number, True) for each in verdicts)]
        for condition, each in zip(self.question.where, verdicts, strict=True):
            cells = columns.texts(condition.term.name)
            unread = {row.number for row in rows if row.number not in each and cells[row.number]}
            self._note(f'Left out, as "{condition.term.name}" cannot be compared', rows, unread)
            before, rows = len(rows), [row for row in rows if row.number in each]
            if empty := before - len(rows) - len(unread):
                self.notes.append(f'"{condition.term.name}" is empty in {counted(empty, "row")}.')
        return rows

    def _with_numbers(
        self, columns: Columns, rows: list[Row], amounts: dict[int, Amount]
    ) -> list[Row]:
        cells = columns.texts(self.question.column)
        others = [row.number for row in rows if row.number not in amounts]
        if words := [f"row {number}: {cells[number][:40]}" for number in others if cells[number]]:
            self.notes.append(f"Not numbers, left out ({len(words):,}): {_some(words)}")
        if any(cells[number].startswith("=") for number in others):
            self.notes.append(
                "The file has no results for these formulas, so the figures are incomplete. "
                "The owner can open it in a spreadsheet program, save it and send it again."
            )
        if empty := [str(number) for number in others if not cells[number]]:
            self.notes.append(f"Empty, left out ({len(empty):,}): rows {_some(empty)}")
        labels = {
            row.number
            for row, following in pairwise(rows)
            if row.number not in amounts
            and cells[row.number][:1] not in ("", "=")
            and row.filled > 1
            and following.number in amounts
            and not row.has_values
        }
        self._note("If another table starts here, give the rows as part", rows, labels)
        return [row for row in rows if row.number in amounts]

    def _data(self, rows: list[Row]) -> list[Row]:
        """Return the rows without remarks, which are single cells under a wide table."""
        is_wide = 2 * sum(row.filled > 2 for row in self.rows) > len(self.rows)
        remarks = {row.number for row in rows if is_wide and row.filled == 1}
        self._note("Left out, with a single cell", rows, remarks)
        return [row for row in rows if row.number not in remarks]

    def _note(self, what: str, rows: Sequence[Row], numbers: set[int]) -> None:
        named = [row for row in rows if row.number in numbers] if numbers else []
        if named:
            quoted = [f"row {row.number}: {_quoted(row)}" for row in named]
            self.notes.append(f"{what} ({len(named):,}): {_some(quoted)}")


def _quoted(row: Row) -> str:
    return " | ".join(shown(cell)[:40] for cell in row.cells if cell)[:200]


def _some(items: Sequence[str]) -> str:
    return "; ".join([*items[:_MOST_QUOTED], *["…"] * (len(items) > _MOST_QUOTED)])


def _figures(entries: Sequence[_Entry], question: Question) -> Iterator[str]:
    """Yield the figures by unit and group. A bare number goes with a column's only currency."""
    units = {entry.amount.unit for entry in entries} - {""}
    only = next(iter(units)) if len(units) == 1 and all(map(values.is_currency, units)) else ""
    by_unit = defaultdict(list)
    for entry in entries:
        by_unit[entry.amount.unit or only].append(entry)
    if not entries:
        yield "No row counts."
    for unit, own in list(by_unit.items())[:_MOST_QUOTED]:
        title = f"All in {unit or 'no unit'}" if len(by_unit) > 1 else "All"
        yield f"{title}: {_line(own, unit, question)}"
        visible = [entry for entry in own if not entry.is_hidden]
        if hidden := len(own) - len(visible):
            rest = _line(visible, unit, question) if visible else "nothing"
            yield f"Without the {counted(hidden, 'hidden row')} among them: {rest}"
        groups = defaultdict(list)
        for entry in own:
            if entry.group:
                groups[" / ".join(entry.group).casefold()].append(entry)
        ordered = sorted(groups.values(), key=lambda some: (-abs(_sum(some)), -len(some)))
        listed = ordered[:_MOST_GROUPS]
        if any(term.period for term in question.group_by):
            listed.sort(key=lambda some: some[0].group)
        for some in listed:
            yield f"{' / '.join(some[0].group)[:100]}: {_line(some, unit, question)}"
        if small := [entry for some in ordered[_MOST_GROUPS:] for entry in some]:
            yield f"{len(ordered) - len(listed):,} smaller groups: {_line(small, unit, question)}"
    if len(by_unit) > _MOST_QUOTED:
        yield f"{len(by_unit) - _MOST_QUOTED:,} further units are not shown."


def _line(entries: Sequence[_Entry], unit: str, question: Question) -> str:
    if not question.column:
        return f"count {len(entries)}"
    total = _sum(entries)
    least, most = (pick(entries, key=lambda it: it.amount.value) for pick in (min, max))
    mean = total / len(entries)
    rounded = round(mean, max(4, -int(total.as_tuple().exponent)))
    return (
        f"sum {_written(total, unit)}, count {len(entries)}, "
        f"average {_written(mean, unit) if rounded == mean else '≈' + _written(rounded, unit)}, "
        f"min {_written(least.amount.value, unit)} (row {least.place}), "
        f"max {_written(most.amount.value, unit)} (row {most.place})"
    )


def _sum(entries: Iterable[_Entry]) -> Decimal:
    return sum((entry.amount.value for entry in entries), Decimal())


def _written(number: Decimal, unit: str) -> str:
    if unit != values.DURATION:
        return f"{number:zf} {unit}".rstrip()
    minutes, seconds = divmod(round(abs(number)), 60)
    return f"{'-' * (number < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
