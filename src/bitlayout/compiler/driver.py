"""Compiles a layout with those that it nests, or a document's layouts, map and streams."""

import re
from collections import ChainMap
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING

from bitlayout.compiler.compiled import Compiled
from bitlayout.compiler.passes import compile_plan
from bitlayout.compiler.plan import Plan
from bitlayout.compiler.report import Report
from bitlayout.compiler.sequences.tree import SequencePlan
from bitlayout.schema import limits
from bitlayout.schema.faults import Fault, KeyPath
from bitlayout.schema.layouts import BUILT_IN_TYPES, LayoutSchema
from bitlayout.schema.models import DocumentSchema
from bitlayout.schema.references import named_layouts
from bitlayout.schema.validation import validate
from bitlayout.wording import shown, suggestion

if TYPE_CHECKING:
    from bitlayout.compiler.sequences.layouts import SequenceCompiler
    from bitlayout.compiler.streams_plan import StreamPlan


# Such as uint8_t, int16 or u32.
_SIZED_INTEGER = re.compile(r"(u?int|[uis])_?\d+(_t)?")


class _TooDeep(Exception):
    pass


class Compiler:
    """Compiles each layout once, however often it is nested, and gathers the faults."""

    def __init__(self, named: Mapping[str, LayoutSchema] = MappingProxyType({})) -> None:
        self.faults: list[Fault] = []
        # Classes that hold themselves go by their names, and are added as they are met.
        self._of_classes: dict[str, LayoutSchema] = {}
        self._named = ChainMap(named, self._of_classes)  # type: ignore[arg-type]
        self._plans: dict[str | int, Plan | None] = {}
        self._open: list[str | int] = []

    @cached_property
    def sequences(self) -> "SequenceCompiler":
        """Loaded on first use, since fixed layouts need none of it."""
        from bitlayout.compiler.sequences.layouts import SequenceCompiler

        return SequenceCompiler(self._named, self._fixed_type)

    def adopt(self, plan: Plan) -> None:
        """Use `plan` wherever its schema is nested."""
        self._plans[id(plan.schema)] = plan

    def reuse(self, plans: Mapping[str, Plan]) -> None:
        """Keep those of `plans` whose layouts are unchanged, and nest no other by name."""
        self._plans |= {
            name: plan for name, plan in plans.items() if self._named.get(name) is plan.schema
        }

    def resolve(self, layout: str | LayoutSchema, name: str, path: KeyPath) -> Plan | None:
        """The plan of a named layout, or of one written in place at `path`, to be called `name`."""
        if isinstance(layout, LayoutSchema):
            return self.compile(layout, name, path)
        if layout not in self._named:
            self.faults.append(Fault(path, _no_layout(layout, self._named)))
            return None
        return self.compile(self._named[layout], layout, ("layouts", layout))

    def resolve_either(
        self, layout: str | LayoutSchema, name: str, path: KeyPath
    ) -> Plan | SequencePlan | None:
        """The same, where a sequential layout will do too."""
        if isinstance(layout, LayoutSchema):
            return self.either(layout, layout.class_name or name, path)
        if layout in self._named:
            return self.either(self._named[layout], layout, ("layouts", layout))
        return self.resolve(layout, name, path)

    def compile(self, layout: LayoutSchema, name: str, path: KeyPath = ()) -> Plan | None:
        """The plan of a fixed layout; None if that, or one inside it, has a fault."""
        if layout.sequential:
            self.faults.append(Fault(path, f"{name} is sequential, but must be of fixed size here"))
            return None
        key = name if self._named.get(name) is layout else id(layout)
        return self._guarded(key, layout, name, path)

    def sequence(self, layout: LayoutSchema, name: str, path: KeyPath = ()) -> SequencePlan | None:
        """The same for a sequential layout."""
        from bitlayout.compiler.sequences.nesting import named_by_classes

        for inner_name, inner in named_by_classes(layout):
            self._of_classes.setdefault(inner_name, inner)
            if self._named[inner_name] != inner:
                self.faults.append(Fault(path, f"two layouts are called {inner_name}; rename one"))
        plan, faults = self.sequences.compile(layout, name, path)
        # A layout that is compiled at several places has its own faults at each.
        self.faults += [fault for fault in dict.fromkeys(faults) if fault not in self.faults]
        return plan

    def either(
        self, layout: LayoutSchema, name: str, path: KeyPath = ()
    ) -> Plan | SequencePlan | None:
        return (self.sequence if layout.sequential else self.compile)(layout, name, path)

    def _fixed_type(self, kind: str | LayoutSchema, name: str, path: KeyPath) -> Plan | None:
        if isinstance(kind, str) and kind not in self._named:
            if (fault := Fault(path, self._unknown_type(kind))) not in self.faults:
                self.faults.append(fault)
            return None
        return self.resolve(kind, name, path)

    def _guarded(
        self, key: str | int, layout: LayoutSchema, name: str, path: KeyPath
    ) -> Plan | None:
        try:
            return self._once(key, layout, name, path)
        except _TooDeep:
            self._open.clear()
            self.faults.append(Fault(path, limits.TOO_DEEP))
            return None

    def _once(self, key: str | int, layout: LayoutSchema, name: str, path: KeyPath) -> Plan | None:
        if key not in self._plans:
            if len(self._open) > limits.NESTING:
                raise _TooDeep
            self._open.append(key)
            report = Report(path)
            self._plans[key] = compile_plan(name, layout, self._inners(layout, report), report)
            self.faults += report.faults
            self._open.pop()
        return self._plans[key]

    def _inners(self, layout: LayoutSchema, report: Report) -> dict[str, Plan | None]:
        inners: dict[str, Plan | None] = {}
        for name, field in layout.fields.items():
            kind = field.type
            if self._is_sequential(kind):
                inners[name] = None
                message = (
                    "is sequential, so a fixed layout can't hold it; add sequential: true here"
                )
                report.field(name, "type", message)
            elif isinstance(kind, LayoutSchema):
                inners[name] = self._once(
                    id(kind), kind, name, (*report.path, "fields", name, "type")
                )
            elif kind not in BUILT_IN_TYPES:
                inners[name] = None
                if kind in self._open:
                    trail = [
                        key for key in self._open[self._open.index(kind) :] if type(key) is str
                    ]
                    cycle = " -> ".join([*trail, kind])
                    report.field(name, "type", f"layouts contain each other in a cycle ({cycle})")
                elif kind in self._named:
                    inners[name] = self._once(kind, self._named[kind], kind, ("layouts", kind))
                else:
                    report.field(name, "type", self._unknown_type(kind))
        return inners

    def _is_sequential(self, kind: str | LayoutSchema) -> bool:
        if isinstance(kind, LayoutSchema):
            return kind.sequential
        return kind not in BUILT_IN_TYPES and kind in self._named and self._named[kind].sequential

    def _unknown_type(self, kind: str) -> str:
        if _SIZED_INTEGER.fullmatch(kind):
            hint = "write uint or int, and give the bits as 'width'"
        else:
            hint = suggestion(kind, [*BUILT_IN_TYPES, *self._named])
        return f"unknown type {shown(kind)}; {hint}"


def compile_layout(
    data: object, name: str, named: Mapping[str, LayoutSchema] = MappingProxyType({})
) -> tuple[Plan | SequencePlan | None, list[Fault]]:
    """Validate and compile one layout. There is a plan exactly when there are no faults."""
    schema, faults = validate(LayoutSchema, data)
    compiler = Compiler(named)
    plan = compiler.either(schema, name) if schema else None
    return None if faults else plan, faults + compiler.faults


def compile_document(
    document: DocumentSchema, known: Mapping[str, Plan] = MappingProxyType({})
) -> tuple[Compiled, list[Fault]]:
    """The layouts and streams that have no fault, and the faults of the rest and of the map.

    `known` has plans from an earlier run, which save compiling the same layouts again.
    """
    compiler = Compiler(document.layouts)
    compiler.reuse(known)
    plans = {
        name: plan
        for name, layout in document.layouts.items()
        if not layout.sequential and (plan := compiler.compile(layout, name, ("layouts", name)))
    }
    sequences = _compile_sequences(document, compiler)
    streams = _compile_streams(document, compiler)
    faults = [*compiler.faults, *_map_faults(document)]
    return Compiled(document, plans, [], streams, sequences=sequences), faults


def _compile_sequences(document: DocumentSchema, compiler: Compiler) -> dict[str, SequencePlan]:
    plans = {
        name: plan
        for name, layout in document.layouts.items()
        if layout.sequential and (plan := compiler.sequence(layout, name, ("layouts", name)))
    }
    if not any(plan.needs for plan in plans.values()):
        return plans
    holders = [*document.layouts.values(), *document.streams.values()]
    nested = {name for holder in holders for name in named_layouts(holder)}
    for name in plans.keys() - nested:
        # This is the root for good, so what the layouts inside it want of one is a mistake.
        wants = compiler.sequences.wants(plans[name], of_parents=False)
        compiler.faults += [fault for fault in wants if fault.path[:2] != ("layouts", name)]
    return plans


def _compile_streams(document: DocumentSchema, compiler: Compiler) -> dict[str, "StreamPlan"]:
    if not document.streams:
        return {}
    from bitlayout.compiler.streams import compile_stream

    plans = {name: compile_stream(name, one, compiler) for name, one in document.streams.items()}
    return {name: plan for name, plan in plans.items() if plan}


def _map_faults(document: DocumentSchema) -> Iterator[Fault]:
    seen = set()
    for index, entry in enumerate(document.map):
        if entry.layout not in document.layouts:
            yield Fault(("map", index, "layout"), _no_layout(entry.layout, document.layouts))
        elif document.layouts[entry.layout].sequential:
            message = f"{entry.layout!r} is sequential, and only a fixed layout has an address"
            yield Fault(("map", index, "layout"), message)
        if entry.name in seen or (entry.name in document.layouts and entry.name != entry.layout):
            message = f"{entry.name!r} already names a layout or another entry; rename one"
            yield Fault(("map", index, "name"), message)
        seen.add(entry.name)


def _no_layout(name: str, known: Collection[str]) -> str:
    return f"no layout {name!r}; {suggestion(name, known)}"
