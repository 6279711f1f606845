"""What many registers read at one time."""

from collections.abc import Mapping
from typing import Any

from bitlayout.codec.record import Record
from bitlayout.compiler.undeclared import declared_and_reset
from bitlayout.engines.storage import storage
from bitlayout.errors import LayoutError
from bitlayout.rows.cells import cells_of
from bitlayout.wording import shown


class Snapshot(dict[str, Any]):
    """Records by their registers' names."""

    def changes(self, later: Mapping[str, Any]) -> dict[str, tuple[Any, Any]]:
        """The value here and in `later` of each field that differs, by its dotted name.

        A register is listed itself, with its integers, if it differs in bits that no field shows,
        or with None if only one side has it.
        """
        if not isinstance(later, Mapping) or not all(isinstance(r, Record) for r in later.values()):
            raise LayoutError(f"needs another snapshot, not {shown(later)}")
        changes: dict[str, tuple[Any, Any]] = {}
        for name in {**self, **later}:
            old, new = self.get(name), later.get(name)
            if old is None or new is None:
                changes[name] = (None, int(later[name])) if old is None else (int(old), None)
            elif bytes(old) != bytes(new):
                fields = _changed_fields(old, new)
                changes |= {f"{name}.{field}": pair for field, pair in fields.items()}
                if not fields or _differ_in_undeclared_bits(old, new):
                    changes[name] = int(old), int(new)
        return changes


def _changed_fields(old: Record, new: Record) -> dict[str, tuple[Any, Any]]:
    before, after = _values(old), _values(new)
    pairs = {name: (before.get(name), after.get(name)) for name in before | after}
    # By their text, since a NaN is unequal to itself.
    return {name: pair for name, pair in pairs.items() if repr(pair[0]) != repr(pair[1])}


def _values(record: Any) -> dict[str, Any]:
    engine = storage.runner_of(record).python
    values = engine.as_dict(engine.image_of(record))
    return {cell.name: cell.value_in(values) for cell in cells_of(engine.plan)}


def _differ_in_undeclared_bits(*records: Any) -> bool:
    differing = declared = 0
    for record in records:
        engine = storage.runner_of(record).python
        image = engine.image_of(record)
        differing ^= int.from_bytes(image, "little")
        declared |= declared_and_reset(engine.plan, image)[0]
    return bool(differing & ~declared)
