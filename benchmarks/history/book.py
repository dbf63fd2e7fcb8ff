"""Plays scenes in the order of time, and stores the rows that they write in bulk."""

import heapq
import random
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count

from sqlalchemy import func, select

from config.core import Tx
from config.tables import metadata

Scene = Iterator[timedelta]
"""Writes rows, and yields how long to wait before it goes on."""


class Record(dict):
    """A row that may not be stored yet."""

    __slots__ = ("table",)
    __getattr__ = dict.__getitem__


class Book:
    def __init__(self, tx: Tx) -> None:
        self.tx, self.chance = tx, random.Random(1)
        self.now = datetime.min.replace(tzinfo=UTC)
        self.catch_up()
        self.by_topic: dict[str, Record] = {}
        self.entries: list[Record] = []
        self.held: list[Record] = []
        self._blank = {
            name: {column.name: column.default and column.default.arg for column in table.c}
            for name, table in metadata.tables.items()
        }
        self._unstored: dict[str, list[Record]] = defaultdict(list)
        self._planned: list[tuple[datetime, int, Scene]] = []
        self._order = count()

    def catch_up(self) -> None:
        """Go on after the rows that are in the database."""
        self.last_id = {
            name: self.tx.value(select(func.max(table.c.id))) or 0
            for name, table in metadata.tables.items()
            if "id" in table.c
        }
        self._stored_id = dict(self.last_id)

    def plan(self, at: datetime, scene: Scene) -> None:
        heapq.heappush(self._planned, (at, next(self._order), scene))

    def play(self, until: datetime) -> None:
        while self._planned and self._planned[0][0] <= until:
            at, _order, scene = heapq.heappop(self._planned)
            self.now = max(self.now, at)
            if (pause := next(scene, None)) is not None:
                self.plan(self.now + pause, scene)

    def finish_scenes(self) -> None:
        """Play what has begun to its end, and come back to the present."""
        now = self.now
        self.play(until=datetime.max.replace(tzinfo=UTC))
        self.now = now

    def spend(self, seconds: float) -> None:
        self.now += timedelta(seconds=self.chance.uniform(0.5, 1.5) * seconds)

    def add(self, table: str, /, **values: object) -> Record:
        row = Record(self._blank[table], **values)
        row.table = table
        if table in self.last_id:
            row["id"] = self.last_id[table] = self.last_id[table] + 1
        self._unstored[table].append(row)
        return row

    def change(self, row: Record, /, **values: object) -> None:
        row.update(values)
        if row.id <= self._stored_id[row.table]:
            self.tx.update(metadata.tables[row.table], row.id, **values)

    def audit(self, actor: str, event: str, subject: str, reason: str | None = None) -> None:
        self.add("audit", at=self.now, actor=actor, event=event, subject=subject, reason=reason)

    def derive(self, derived: str, *origins: str | None) -> None:
        for origin in dict.fromkeys(filter(None, origins)):
            self.add("sources", derived=derived, source=origin)

    def store(self) -> None:
        for table in metadata.sorted_tables:
            if rows := self._unstored.pop(table.name, None):
                self.tx.connection.execute(table.insert(), rows)
                self.tx.touched.add(table)
        self._stored_id = dict(self.last_id)

    def close(self) -> None:
        self.store()
        if self.tx.connection.dialect.name == "postgresql":  # It does not notice given ids.
            for name, last in self.last_id.items():
                if last:
                    self.tx.value(
                        select(func.setval(func.pg_get_serial_sequence(name, "id"), last))
                    )
