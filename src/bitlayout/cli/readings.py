"""Shows records that were read at an address, for `dump` and for GDB."""

import json
from typing import Any, NamedTuple

from bitlayout.adapters.plain_data import to_plain
from bitlayout.cli import tables
from bitlayout.codec.codec import Codec, engine_of
from bitlayout.compiler.patterns import Image
from bitlayout.compiler.undeclared import declared_and_reset, reset_image
from bitlayout.diagrams import captions
from bitlayout.engines.checks import violations
from bitlayout.wording import printable


class Reading(NamedTuple):
    """What was at an address. `codec` checks nothing."""

    name: str
    address: int
    codec: Codec[Any]
    image: Image

    @classmethod
    def of_bytes(cls, name: str, address: int, codec: Codec[Any], data: bytes) -> "Reading":
        return cls(name, address, codec, codec.plan.shape.order.shuffle(data))

    @property
    def reset(self) -> Image:
        return reset_image(self.codec.plan, self.image)

    def changes_from(self, before: Image) -> list[tables.Difference]:
        return tables.differences(self.codec.plan, before, self.image)

    def headline(self) -> str:
        plan = self.codec.plan
        number = captions.number_text(plan, plan.shape.number(self.image))
        return f"{printable(self.name)} @ {self.address:#x} = {number}"


def show(reading: Reading, as_json: bool = False) -> bool:
    """False if the record breaks a constraint."""
    plan = reading.codec.plan
    faults = list(violations(plan, reading.image, "declared"))
    if as_json:
        _print_json(reading, to_plain(engine_of(reading.codec).as_dict(reading.image)))
    else:
        print(reading.headline())
        tables.record_table(plan, reading.image, faults, tables.TableOptions(meanings=True))
        _point_out_undeclared(reading)
    named = [fault._replace(path=(reading.name, *fault.path)) for fault in faults]
    tables.complain_of("error", named)
    return not faults


def show_changes(reading: Reading, before: Image, heading: str, as_json: bool = False) -> bool:
    """False, and nothing is printed, if the record is as it was."""
    changes = reading.changes_from(before)
    if not (changes or tables.undeclared_differences(reading.codec.plan, before, reading.image)):
        return False
    if as_json:
        fields = {
            cell.name: now and (now.label() or to_plain(now.value)) for cell, _, now in changes
        }
        _print_json(reading, fields)
        return True
    print(reading.headline())
    if changes:
        tables.difference_table(reading.codec.plan, changes, (heading, "Now"))
    tables.report_undeclared(reading.codec.plan, before, reading.image)
    _point_out_undeclared(reading)
    return True


def _undeclared_ones(reading: Reading) -> int:
    declared, _ = declared_and_reset(reading.codec.plan, reading.image)
    return int.from_bytes(reading.image, "little") & ~declared


def _print_json(reading: Reading, fields: dict[str, Any]) -> None:
    shape = reading.codec.plan.shape
    entry = {
        "name": reading.name,
        "address": reading.address,
        "value": shape.number(reading.image),
        "fields": fields,
        "undeclared": _undeclared_ones(reading) >> shape.pad,
    }
    print(json.dumps(entry))


def _point_out_undeclared(reading: Reading) -> None:
    if bits := _undeclared_ones(reading):
        print(f"undeclared {reading.codec.plan.shape.bits_text(bits)}: set")
    print()
