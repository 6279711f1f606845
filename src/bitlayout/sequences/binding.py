"""The Python types that a sequential layout's values take."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from bitlayout.compiler.sequences.tree import Block, SequencePlan
from bitlayout.engines.binding import Binding, BoundLayout
from bitlayout.engines.python import PythonEngine
from bitlayout.engines.storage import storage

if TYPE_CHECKING:
    from bitlayout.sequences.views import View


class InnerBindings(NamedTuple):
    """Of every block and sequential layout that a record may hold, its own layout too."""

    blocks: Mapping[Block, Binding]
    layouts: Mapping[SequencePlan, "SequenceBinding"]


@dataclass(frozen=True, eq=False)
class SequenceBinding(BoundLayout):
    plan: SequencePlan
    cls: type[Any]
    declared: bool
    # A layout may hold itself, so what is inside is bound on first use.
    bind_inners: Callable[["SequenceBinding"], InnerBindings]
    engines: dict[tuple[str, bool], Any] = field(default_factory=dict, repr=False)

    @cached_property
    def inners(self) -> InnerBindings:
        return self.bind_inners(self)


def view_of(record: Any) -> "View | None":
    """What stands behind a sequential record; None for a record of a fixed layout."""
    behind: PythonEngine | View = storage.runner_of(record).python
    return None if isinstance(behind, PythonEngine) else behind
