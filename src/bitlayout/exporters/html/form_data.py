"""A field's fast form as the data that `runtime/forms.js` runs."""

import codecs
from typing import Any, assert_never

from bitlayout.compiler import fast_forms as forms
from bitlayout.compiler.number_sets import NumberSet
from bitlayout.compiler.plan import FieldPlan
from bitlayout.errors import LayoutError
from bitlayout.numeric import FloatFormat
from bitlayout.wording import shown

Data = dict[str, Any]
_UNICODE_CHARSETS = ("utf-8", "utf-16-le", "utf-16-be")


def integer_data(number: int) -> str:
    """Text, since a JSON number past 53 bits is rounded when a script reads it."""
    return f"{number:#x}"


def set_data(numbers: NumberSet) -> list[list[str]]:
    return [[integer_data(low), integer_data(high)] for low, high in numbers.intervals]


def stated(**keys: Any) -> Data:
    """The keys that say something. The script takes an absent one for false or empty."""
    return {key: value for key, value in keys.items() if value}


def form_data(field: FieldPlan) -> Data:
    if charset := field.conversion.charset_form:
        return _text_data(charset.text) | {"charset": _charset_data(field, charset.name)}
    match form := field.conversion.fast:
        case None:
            raise LayoutError(f"the field {shown(field.name)} reads in a way that no page can run")
        case forms.BytesForm():
            return {"kind": "bytes", "size": form.size, "order": form.order}
        case forms.TextForm():
            return _text_data(form)
        case _:
            return _number_data(form) | {"coding": _coding(form.coding)}


def _text_data(form: forms.TextForm) -> Data:
    return {"kind": "text", "size": form.size, "order": form.order, "padding": form.padding}


def _charset_data(field: FieldPlan, name: str) -> Data:
    if name in _UNICODE_CHARSETS:
        return {"name": name}
    if table := _character_table(name):
        return {"name": name, "table": table}
    raise LayoutError(
        f"the field {shown(field.name)} is text in {name}; a page reads only "
        f"{', '.join(_UNICODE_CHARSETS)} and charsets of one byte a character"
    )


def _character_table(name: str) -> list[str | None] | None:
    """Each byte's character, if in this charset a character is one byte, and only ever that one."""
    table: list[str | None] = []
    for byte in range(256):
        try:
            character = codecs.getincrementaldecoder(name)().decode(bytes([byte]))
        except UnicodeError:
            table.append(None)
            continue
        if len(character) != 1 or character.encode(name, "ignore") != bytes([byte]):
            return None
        table.append(character)
    return table if table[0] == "\0" and " " in table else None


def _number_data(form: forms.NumberForm) -> Data:
    match form:
        case forms.IntegerForm():
            scale, offset = integer_data(form.scale), integer_data(form.offset)
            return {"kind": "integer", "scale": scale, "offset": offset}
        case forms.BoolForm():
            return {"kind": "bool"}
        case forms.PowerOfTwoForm():
            return {"kind": "powerOfTwo"}
        case forms.ScaledForm():
            line = {"scale": form.scale, "offset": form.offset}
            return {"kind": "scaled", "overflow": form.overflow, **line}
        case forms.PolynomialForm():
            curve = {"coefficients": form.coefficients, "slope": form.slope}
            return {"kind": "polynomial", "overflow": form.overflow, **curve}
        case forms.FloatForm():
            return {
                "kind": "float",
                "format": _format(form.format),
                "rounding": form.rounding,
                "overflow": form.overflow,
                "isScaled": form.is_scaled,
                "scale": form.scale,
                "offset": form.offset,
            }
    assert_never(form)


def _coding(coding: forms.Coding) -> Data:
    return {
        "code": coding.code,
        "bits": coding.bits,
        "signed": coding.signed,
        "least": integer_data(coding.least),
        "most": integer_data(coding.most),
    }


def _format(format: FloatFormat) -> Data:
    """`nan` and `infinity` are 0 in a format that has none."""
    return {
        "name": format.name,
        "fractionBits": format.fraction_bits,
        "bias": format.bias,
        "signMask": integer_data(format.sign_mask),
        "maxFinite": integer_data(format.max_finite),
        "nan": integer_data(format.nan or 0),
        "infinity": integer_data(format.infinity or 0),
    }
