"""The Python types that a sequential layout's values take."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from bitlayout.compiler.sequences.tree import Block, SequencePlan
from bitlayout.engines.binding import Binding, BoundLayout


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
