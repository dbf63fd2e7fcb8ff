"""References to rows, such as `todo:3`, as `sources`, `audit` and the search index store them."""

from collections.abc import Iterable
from typing import NamedTuple


class Ref(NamedTuple):
    kind: str
    name: str
    """What follows the first colon: mostly a row's id, but `agent:scout` has a name."""

    @property
    def id(self) -> int:
        return int(self.name)


def parse_ref(ref: str) -> Ref:
    kind, _colon, name = ref.partition(":")
    return Ref(kind, name)


def ids(refs: Iterable[str], kind: str) -> list[int]:
    """Return the ids in those references that are of this kind, in their order."""
    return [ref.id for ref in map(parse_ref, refs) if ref.kind == kind]
