"""A construct declaration as a layout: a fixed one where it can be, and else a sequential one."""

from bitlayout.compiler.driver import compile_layout
from bitlayout.errors import Problem, SchemaError
from bitlayout.importers.constructs.classes import BYTE
from bitlayout.importers.constructs.fixed import FixedReader
from bitlayout.importers.constructs.scopes import Place
from bitlayout.importers.constructs.varying import VaryingReader
from bitlayout.schema.faults import schema_error
from bitlayout.schema.layouts import LayoutSchema


def layout_of(declaration: object) -> LayoutSchema:
    if fixed := FixedReader().whole(declaration, BYTE, ()):
        keys = fixed.keys or {}
    else:
        reader = VaryingReader()
        keys = reader.attempt(declaration, Place()).keys or {}
        if reader.problems:
            raise SchemaError(reader.problems)
    if not isinstance(keys.get("type"), dict) or keys.keys() - {"type", "description"}:
        raise SchemaError([Problem("", "needs a Struct or a BitStruct; put it in one")])
    plan, faults = compile_layout(keys["type"], "Record")
    if plan is None:
        raise schema_error(faults)
    return plan.schema
