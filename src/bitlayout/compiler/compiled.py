"""A whole source, compiled."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

from bitlayout.compiler.plan import Plan
from bitlayout.compiler.sequences.tree import SequencePlan
from bitlayout.errors import Problem
from bitlayout.schema.frozen import FrozenDict
from bitlayout.schema.models import DocumentSchema

if TYPE_CHECKING:
    from bitlayout.compiler.streams_plan import StreamPlan


class Compiled(NamedTuple):
    """`schema` stands alone: what it included is in it, and its patches are applied."""

    schema: DocumentSchema
    # Of the fixed layouts.
    plans: dict[str, Plan]
    warnings: list[Problem]
    streams: Mapping[str, "StreamPlan"] = FrozenDict()
    # Every file that was read, included ones too.
    files: tuple[Path, ...] = ()
    # Layouts that only came along: a system header's, or those included by a file with its own.
    borrowed: frozenset[str] = frozenset()
    # The warnings that are no harmless repairs, by the layout that lacks something. Those about
    # whole items that were left out are under None.
    omissions: Mapping[str | None, Sequence[Problem]] = MappingProxyType({})
    # What an imported source calls its chip or block.
    title: str = ""
    # If this is a selection, all of the source.
    whole: "Compiled | None" = None
    sequences: Mapping[str, SequencePlan] = MappingProxyType({})

    @property
    def layouts(self) -> dict[str, Plan | SequencePlan]:
        """Those of both kinds, in the source's order."""
        both: dict[str, Plan | SequencePlan] = {**self.plans, **self.sequences}
        return {name: both[name] for name in self.schema.layouts if name in both}

    @property
    def name(self) -> str:
        """The chip's name, or else the first file's; empty for a source that is neither."""
        return self.title or next((path.stem for path in self.files), "")
