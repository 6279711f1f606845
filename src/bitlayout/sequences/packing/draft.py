"""What the drafts of all nodes share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from bitlayout.compiler.expressions.terms import Expression, NoValue, Query, Reading
from bitlayout.compiler.sequences.tree import Node, Reference, Seek, Within
from bitlayout.engines.checks import data_error
from bitlayout.errors import EncodeError
from bitlayout.schema.faults import KeyPath
from bitlayout.sequences import holders, messages
from bitlayout.sequences.holders import Holder
from bitlayout.sequences.packing.output import Output
from bitlayout.sequences.parts import Part

if TYPE_CHECKING:
    from bitlayout.sequences.packing.packer import Packer


class _Unset:
    pass


# None is a value of a field with `missing` numbers, so "not given" needs another.
UNSET: Any = _Unset()


@dataclass(frozen=True)
class ForItsCase:
    """A switch's value that is read once its case is known, since text may be hex or a label."""

    read: Callable[[Node], Any]


def is_given(value: Any) -> bool:
    return value is not UNSET and value is not None


class NoWindowYet(NoValue):
    """`remaining()` in a window whose size follows from what is being packed."""


class Draft(Holder):
    """A part of a record that is being packed. `base` is the same part before a change."""

    is_a_choice = False

    def __init__(
        self, packer: "Packer", node: Node, parent: Holder | None, index: int, base: Part | None
    ) -> None:
        self.packer, self.node, self.parent, self.index = packer, node, parent, index
        self.base = base
        self._bits: int | None = None

    def take(self, value: Any) -> None:
        """Draft `value`, which may be UNSET, and leave to the solver what can't be known yet."""

    def size(self) -> int:
        """In bits. Like all that follows, it may raise `Waiting`."""
        if self._bits is None:
            self._bits = self.measure()
        return self._bits

    def measure(self) -> int:
        return 0

    def is_blank(self) -> bool:
        """Whether it is bytes, text or an array with no value, which fills any extent."""
        return False

    def start_of(self, child: "Draft") -> int:
        """The bits from its own start to a child's."""
        return 0

    def offset_in(self, is_outer: Callable[[Holder], bool]) -> int:
        """The bits to its start, from that of the nearest holder around it that `is_outer`."""
        if isinstance(self.parent, Draft):
            inside = self.parent.start_of(self)
            return inside if is_outer(self.parent) else inside + self.parent.offset_in(is_outer)
        outer = (
            next(filter(is_outer, self.base.outwards()), None)
            if self.parent and self.base
            else None
        )
        return self.base.start - outer.start if self.base and outer else 0

    def write(self, output: Output, at: int) -> None:
        """Once all is solved."""

    def copy_from_base(self, output: Output, at: int, start: int, width: int) -> None:
        assert self.base
        layouts: list[Any] = self.parent.layouts() if self.parent else []
        msb_first = bool(layouts) and layouts[0].node.plan.is_msb_first
        output.copy(self, at, self.base.source.data, start, width, msb_first)

    def compare(self, part: Part) -> None:
        """Refuse a record in which this reads back as something else."""
        if part.end - part.start != self.size():
            raise self.misread(f"as {_amount(part.end - part.start)}, not {_amount(self.size())}")

    def misread(self, how: str, name: KeyPath = ()) -> EncodeError:
        return self.error(f"would be read back {how}", name)

    def error(self, message: str, name: KeyPath = ()) -> EncodeError:
        return data_error(EncodeError, (*self.path, *name), message)

    def evaluate(
        self, expression: Expression, key: str, scope: "DraftScope", name: KeyPath = ()
    ) -> Any:
        try:
            return expression.term.evaluate(scope)
        except NoWindowYet:
            raise
        except NoValue as error:
            raise self.error(messages.no_value(key, expression, error), name) from None


def _amount(bits: int) -> str:
    return f"{bits} bits" if bits % 8 else f"{bits // 8} byte{'s' * (bits != 8)}"


def _is_a_layout(holder: Holder) -> bool:
    return isinstance(holder.node, Reference)


class DraftScope(NamedTuple):
    """What an expression of `anchor` sees, `inside()` bits after the start of that."""

    anchor: Draft
    inside: Callable[[], int] = int
    item: Draft | None = None

    def read(self, reading: Reading, path: KeyPath) -> Any:
        return holders.read(holders.start_of(reading, self.anchor, self.item), reading, path)

    def ask(self, query: Query) -> int:
        anchor = self.anchor
        if query == "index":
            return holders.element_index(anchor, self.item)
        if query == "position":
            before = 0 if _is_a_layout(anchor) else anchor.offset_in(_is_a_layout)
            return (before + self.inside()) // 8
        around = anchor.parent.outwards() if anchor.parent else ()
        window: Any = next((one for one in around if isinstance(one.node, (Within, Seek))), None)
        if not (isinstance(window, Draft) and isinstance(window.node, Within)):
            raise NoWindowYet("remaining() is not known")
        end = window.stated_end()  # type: ignore[attr-defined]
        return int(end - anchor.offset_in(lambda holder: holder is window) - self.inside()) // 8


class Copied(Draft):
    """A part that goes into the record as it is."""

    base: Part

    def itself(self) -> Holder:
        return self.base

    def measure(self) -> int:
        return self.base.end - self.base.start

    def write(self, output: Output, at: int) -> None:
        self.copy_from_base(output, at, self.base.start, self.size())
