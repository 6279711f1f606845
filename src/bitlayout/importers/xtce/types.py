"""An XTCE parameter type as a field's keys.

It is read in steps: the size, the byte order, the stored number, and the value. A step that can't
be taken keeps those before it, and the field is then raw.
"""

import copy
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bitlayout.importers.imported import Keys, tidy
from bitlayout.importers.xtce import calibrations, stored
from bitlayout.importers.xtce.literals import whole_number
from bitlayout.importers.xtce.tree import TYPES, Item, Tree, Untaken
from bitlayout.schema import limits
from bitlayout.wording import shown

_NUMBERS = ("Integer", "Float", "AbsoluteTime", "RelativeTime")
_KINDS = (*_NUMBERS, "Enumerated", "Boolean", "String", "Binary")
_ANY_INTEGER = {"sizeInBits": "64", "encoding": "twosComplement"}
_ENCODING = "(* | Encoding/*)[contains(name(), 'DataEncoding')]"


class Label(NamedTuple):
    """It stands for the stored numbers from `first` to `last`."""

    name: str
    first: int
    last: int
    description: str | None


@dataclass
class FieldType:
    width: int
    keys: Keys = field(default_factory=dict)
    labels: list[Label] = field(default_factory=list)
    # A boolean's words for false and true.
    truths: tuple[str, str] = ("False", "True")
    # What could not be taken, for a warning on each parameter of the type.
    omissions: list[str] = field(default_factory=list)
    # Of its bytes, in the packet's order; None if the most significant comes first.
    significances: list[int] | None = None
    states_little_endian: bool = False
    is_digit_per_byte: bool = False
    # Why the field is not the parameter's value; and whether it is at least its stored number.
    why_raw: str = ""
    is_decoded: bool = False


def encoding_of(type: Any) -> Any:
    if type.tag.removesuffix("ParameterType") not in _KINDS:
        raise Untaken(f"its type is {type.tag}")
    encodings = type.xpath(_ENCODING)
    if len(encodings) != 1:
        raise Untaken(f"its type states {'several encodings' if encodings else 'no encoding'}")
    return encodings[0]


def unnamed_bits(width: int) -> FieldType:
    is_bytes = width > limits.INTEGER_BITS or not width % 8
    return FieldType(width, {"type": "bytes" if is_bytes else None})


def field_type(item: Item, tree: Tree, is_constant: bool = False) -> FieldType:
    """Raises `Untaken` if the type has no fixed size that we can tell."""
    kind, element = item.element.tag.removesuffix("ParameterType"), with_bases(item, tree)
    if is_constant and not element.xpath(_ENCODING):  # No packet holds it, so it needs none.
        element.append(element.makeelement("IntegerDataEncoding", _ANY_INTEGER))
    encoding = encoding_of(element)
    result = FieldType(stored.width_of(encoding))
    try:
        if stored.is_number(encoding):
            _take_stored_number(encoding, result)
        else:
            _take_bytes(encoding, result)
        calibrations.refuse_other_conversions(element, encoding)
        _take_value(kind, element, encoding, result)
    except Untaken as cause:
        result.why_raw = str(cause)
    result.keys["unit"] = calibrations.unit_of(element, is_calibrated=not result.why_raw)
    if result.width > limits.INTEGER_BITS:
        result.keys.setdefault("type", "bytes")
    return result


def with_bases(item: Item, tree: Tree) -> Any:
    """A copy of the type, with all that it inherits and does not state again."""
    element = copy.deepcopy(item.element)
    for _ in range(limits.NESTING):
        if not item.element.get("baseType"):
            return element
        item = tree.find(TYPES, item.element.get("baseType"), item)
        _inherit(element, item.element)
    raise Untaken(f"its baseType is {limits.TOO_DEEP}")


def _inherit(element: Any, base: Any) -> None:
    for name, value in base.attrib.items():
        element.set(name, element.get(name, value))
    has_encoding = bool(element.xpath(_ENCODING))
    for inherited in base:
        own = element.find(inherited.tag)
        if own is None:
            if not (has_encoding and inherited.tag.endswith("DataEncoding")):
                element.append(copy.deepcopy(inherited))
        elif inherited.tag.endswith("Encoding") or not len(own):
            _inherit(own, inherited)


def _take_stored_number(encoding: Any, result: FieldType) -> None:
    result.states_little_endian = stored.states_little_endian(encoding)
    result.significances = stored.byte_significances(encoding, result.width)
    result.keys = stored.number_keys(encoding, result.width)
    result.is_decoded = True
    result.is_digit_per_byte = stored.is_digit_per_byte(encoding, result.width)
    if result.is_digit_per_byte:
        result.omissions.append("BCD is read as a digit to a byte; if it has two, state packedBCD")


def _take_bytes(encoding: Any, result: FieldType) -> None:
    result.keys = {"type": None if result.width % 8 else "bytes"}
    result.is_decoded = True
    if encoding.tag == "StringDataEncoding":
        try:
            result.keys = stored.text_keys(encoding, result.width)
        except Untaken as cause:
            if result.width % 8:
                raise
            result.omissions.append(f"{cause}; it reads as bytes")
    elif encoding.get("bitOrder", "most").strip().startswith("least"):
        raise Untaken("its bitOrder is not supported")


def _take_value(kind: str, element: Any, encoding: Any, result: FieldType) -> None:
    is_integer = encoding.tag == "IntegerDataEncoding"
    if kind in _NUMBERS and stored.is_number(encoding):
        result.keys |= calibrations.calibration_keys(element, encoding, not is_integer)
    elif kind == "Enumerated" and is_integer:
        _take_labels(element, result)
    elif kind == "Boolean" and is_integer:
        result.keys = {"type": "bool"}
        result.truths = (
            element.get("zeroStringValue", "False"),
            element.get("oneStringValue", "True"),
        )
    elif kind not in ("String", "Binary") or stored.is_number(encoding):
        raise Untaken(f"a {encoding.tag} is not supported in a type of the kind {kind}")


def _take_labels(element: Any, result: FieldType) -> None:
    for member in element.iterfind("EnumerationList/*"):
        label = member.get("label", "")
        try:
            first = whole_number(member.get("value"))
            last = whole_number(member.get("maxValue", member.get("value")))
        except Untaken as cause:
            result.omissions.append(f"left out the label {shown(label)}: {cause}")
            continue
        result.labels.append(Label(label, first, last, tidy(member.get("shortDescription"))))
        if last != first:
            message = f"the label {shown(label)} is for a range, but now stands for {first} alone"
            result.omissions.append(message)
