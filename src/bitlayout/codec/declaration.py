"""Turns the body of a record class into a checked plan."""

import typing
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from types import FrameType, SimpleNamespace
from typing import Any, ClassVar, NamedTuple

from bitlayout.codec import class_body
from bitlayout.codec.annotations import Declared, declare, with_default
from bitlayout.codec.cases import DeclaredCase, Itself
from bitlayout.compiler.driver import Compiler
from bitlayout.compiler.plan import Plan
from bitlayout.compiler.report import BadKey, Report
from bitlayout.compiler.sequences.tree import SequencePlan
from bitlayout.schema.faults import Fault, KeyPath, schema_error
from bitlayout.schema.layouts import LayoutSchema
from bitlayout.schema.validation import BROKEN_FIELD, validate

_BROKEN = Declared({})


class Declaration(NamedTuple):
    """A class's layout keys and fields, with those it inherits. One with no fields has no plan."""

    keys: dict[str, Any]
    fields: dict[str, Declared]
    plan: Plan | SequencePlan | None


def read_class(
    name: str,
    bases: tuple[type, ...],
    namespace: dict[str, Any],
    own_keys: Mapping[str, Any],
    frame: FrameType,
) -> Declaration:
    """Check the class statement running in `frame`, and take the defaults out of `namespace`."""
    report, place = Report(()), (frame.f_code.co_filename, frame.f_lineno)
    keys, fields = _inherited(bases, report)
    keys = _with_keys(keys, own_keys)

    annotations = class_body.annotations_of(namespace)
    own_names = {key: value for key, value in namespace.items() if key not in annotations}
    scope = {**frame.f_locals, **({name: Itself} if keys.get("sequential") else {}), **own_names}
    for key, annotation in annotations.items():
        hint = report.attempt(key, _evaluated, annotation, frame.f_globals, scope)
        if hint is not ClassVar and typing.get_origin(hint) is not ClassVar:
            fields[key] = (hint and report.attempt(key, declare, hint, name)) or _BROKEN
    for key in class_body.repeated_names(namespace, fields, *place):
        report.field(key, None, "is declared twice; rename or remove one of the two")
    for key, message in class_body.fields_in_vain(namespace, annotations, fields):
        report.field(key, None, message)
    for attributes in (namespace, *map(vars, _ancestors(bases))):
        for key, message in class_body.hooks_in_vain(attributes):
            report.field(key, None, message)
    for mixin in _ancestors(bases):
        for key in class_body.fields_of_a_mixin(mixin, fields):
            report.field(key, None, f"is in {mixin.__name__}, which is no Record; make that one")
    for key, field in fields.items():
        if key in namespace and field is not _BROKEN:
            value, is_inherited = namespace.pop(key), key not in annotations
            fields[key] = report.attempt(key, with_default, field, value, is_inherited) or _BROKEN
        if any(key in vars(ancestor) for ancestor in _ancestors(bases)):
            report.field(key, None, "is also an attribute of a base class; rename one")

    return compile_class(name, keys, fields, report.faults, partial(_locate, *place))


def _ancestors(bases: tuple[type, ...]) -> list[type]:
    return list(dict.fromkeys(ancestor for base in bases for ancestor in base.__mro__))


def _inherited(
    bases: tuple[type, ...], report: Report
) -> tuple[dict[str, Any], dict[str, Declared]]:
    keys: dict[str, Any] = {}
    fields: dict[str, Declared] = {}
    origins: dict[str, type] = {}
    for base in bases:
        if inherited := getattr(base, "__declaration__", None):
            keys = _with_keys(inherited.keys, keys)
            for key, field in inherited.fields.items():
                origin = next(cls for cls in reversed(base.__mro__) if key in _fields_of(cls))
                if (first := origins.setdefault(key, origin)) is not origin:
                    both = f"{first.__name__} and {origin.__name__}"
                    report.field(key, None, f"is declared twice, in {both}; rename one")
                elif key not in fields or fields[key] is _fields_of(origin)[key]:
                    fields[key] = field
    return keys, {key: _naming(field, origins[key]) for key, field in fields.items()}


def _with_keys(base: Mapping[str, Any], own: Mapping[str, Any]) -> dict[str, Any]:
    """A class's keys replace its base's, but its rules are added to those."""
    keys = {**base, **own}
    if "requires" in base and "requires" in own:
        keys["requires"] = {**_rules(base["requires"]), **_rules(own["requires"])}
    return keys


def _rules(stated: Any) -> Mapping[Any, Any]:
    if isinstance(stated, Mapping):
        return stated
    return dict.fromkeys(stated if isinstance(stated, (list, tuple)) else [stated])


def _naming(field: Any, cls: type) -> Any:
    """An inherited field, or a case of one. Where it names its own class, that is `cls`."""
    if field.inner is Itself:
        field = field._replace(inner=cls)
    if not (cases := _cases(field)):
        return field
    named = {key: case and _naming(case, cls) for key, case in cases.items()}
    return field._replace(keys=field.keys | {"cases": named})


def _cases(field: Declared | DeclaredCase) -> dict[str, DeclaredCase | None]:
    cases = field.keys.get("cases")
    return cases if isinstance(cases, dict) and "switch" in field.keys else {}


def _fields_of(cls: type) -> Mapping[str, Declared]:
    declaration: Declaration | None = getattr(cls, "__declaration__", None)
    return declaration.fields if declaration else {}


def compile_class(
    name: str,
    keys: dict[str, Any],
    fields: dict[str, Declared],
    faults: Sequence[Fault] = (),
    locate: Callable[[KeyPath], tuple[str, int]] | None = None,
) -> Declaration:
    """Compile a class's keys and fields. The error, if any, includes the `faults` found so far."""
    # Layouts that hold themselves can't be written in place, so they go by their classes' names.
    named: dict[str, LayoutSchema] = {}
    compiler = Compiler(named)

    def spec(field: Declared | DeclaredCase) -> Any:
        if cases := _cases(field):
            return field.keys | {"cases": {key: case and spec(case) for key, case in cases.items()}}
        if field.inner is None and isinstance(field.keys.get("type"), Mapping):
            return field.keys | {"type": in_place(field.keys["type"])}
        if field.inner is None or field.inner is Itself:
            return field.keys | ({"type": name} if field.inner else {})
        return field.keys | {"type": schema_of(field.inner)}

    def in_place(keys: Any) -> Any:
        """A layout that is written as a mapping may name classes too."""
        if isinstance(keys, Mapping):
            return {key: in_place(value) for key, value in keys.items()}
        return schema_of(keys) if getattr(keys, "__binding__", None) else keys

    def schema_of(cls: type[Any]) -> LayoutSchema:
        inner: Plan | SequencePlan = cls.__binding__.plan
        if isinstance(inner, Plan):
            compiler.adopt(inner)
        else:
            named.update(inner.named)
        return inner.schema

    specs = {
        key: BROKEN_FIELD if field is _BROKEN else spec(field) for key, field in fields.items()
    }
    schema, invalid = validate(LayoutSchema, {**keys, "fields": specs})
    if schema and schema.sequential:
        named.setdefault(name, schema)
    plan = compiler.either(schema, name) if schema and fields else None
    if faults := [*faults, *invalid, *compiler.faults]:
        in_class = (fault._replace(path=(name, *_without_fields(fault.path))) for fault in faults)
        raise schema_error(in_class, locate)
    return Declaration(keys, fields, plan)


def _evaluated(annotation: Any, module: dict[str, Any], scope: dict[str, Any]) -> Any:
    if isinstance(annotation, str):
        annotation = typing.ForwardRef(annotation, is_class=True)
    holder = SimpleNamespace(__annotations__={"field": annotation})
    try:
        return typing.get_type_hints(holder, module, scope, include_extras=True)["field"]
    except NameError as error:
        raise BadKey(None, f"{error}; define it before this class") from None
    except TypeError as error:
        raise BadKey(None, f"the annotation can't be used: {error}") from None


def _without_fields(path: KeyPath) -> KeyPath:
    path = path[2:] if path[:1] == ("layouts",) else path
    return path[1:] if path[:1] == ("fields",) else path


def _locate(file: str, class_line: int, path: KeyPath) -> tuple[str, int]:
    lines = (
        line for name, line in class_body.annotated_lines(file, class_line) if (name,) == path[1:2]
    )
    return file, max(lines, default=class_line)
