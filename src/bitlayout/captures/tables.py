"""What a capture is split into. pyarrow loads on first use."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum
from functools import reduce
from typing import Any, Literal, NamedTuple

from bitlayout.errors import LayoutError, UnknownLayoutError
from bitlayout.wording import counted, shown, suggestion

Errors = Literal["raise", "skip"]


def skips(errors: object, other_choice: str = "") -> bool:
    if errors not in ("raise", "skip"):
        raise LayoutError(f"errors must be 'raise' or 'skip'{other_choice}, not {shown(errors)}")
    return errors == "skip"


class Reject(NamedTuple):
    """A run of bad bytes, and what is wrong with the first frame in it."""

    offset: int
    size: int
    reason: str


class Extra(Enum):
    """The tables that are no packet's. A packet may have either word as its name."""

    OTHERS = "others"
    REJECTS = "rejects"


# Some rows of one table. Pieces come one at a time, so hundreds of tables need not be held at once.
Piece = tuple[str | Extra, Any]


class Tables(Mapping[str, Any]):
    """A `pyarrow.Table` for each packet that occurred, by name."""

    def __init__(self, packets: Mapping[str, Any], others: Any, rejects: Any) -> None:
        self._packets, self._others, self._rejects = dict(packets), others, rejects

    @property
    def others(self) -> Any:
        """The table of good frames that match no packet."""
        return self._others

    @property
    def rejects(self) -> Any:
        """The table of what was skipped: `offset`, `size` and `reason`."""
        return self._rejects

    def __getitem__(self, name: str) -> Any:
        if name not in self._packets:
            hint = suggestion(name, self._packets)
            raise UnknownLayoutError(f"no packet {shown(name)} occurred; {hint}")
        return self._packets[name]

    def __contains__(self, name: object) -> bool:
        return name in self._packets

    def __iter__(self) -> Iterator[str]:
        return iter(self._packets)

    def __len__(self) -> int:
        return len(self._packets)

    def __repr__(self) -> str:
        counts = [f"{name}: {len(table)}" for name, table in self._packets.items()]
        counts += [counted(len(self.others), "other"), counted(len(self.rejects), "reject")]
        return f"<Tables {', '.join(counts)}>"


def reject_table(rejects: Sequence[Reject]) -> Any:
    import pyarrow as pa

    schema = pa.schema({"offset": pa.int64(), "size": pa.int64(), "reason": pa.string()})
    columns = list(zip(*rejects, strict=True)) or [(), (), ()]
    return pa.table(columns, schema=schema)


def joined(pieces: Iterable[Piece], order: Iterable[str]) -> Tables:
    """With the packets in `order`. Each `Extra` needs a piece, if only an empty one."""
    parts: defaultdict[str | Extra, list[Any]] = defaultdict(list)
    for name, table in pieces:
        parts[name].append(table)
    packets = {name: _concatenated(parts[name]) for name in order if name in parts}
    return Tables(packets, _concatenated(parts[Extra.OTHERS]), _concatenated(parts[Extra.REJECTS]))


def _common_schema(first: Any, second: Any) -> Any:
    """Two batches of a packet differ only where text that is not UTF-8 made a column binary."""
    import pyarrow as pa

    if first == second:
        return first
    return pa.unify_schemas([first, second], promote_options="permissive")


def _concatenated(tables: list[Any]) -> Any:
    import pyarrow as pa

    filled = [table for table in tables if len(table)] or tables[:1]
    schema = reduce(_common_schema, (table.schema for table in filled))
    return pa.concat_tables(t if t.schema == schema else t.cast(schema) for t in filled)
