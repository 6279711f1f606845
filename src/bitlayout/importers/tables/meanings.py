"""What a row says of its field's values: sign, calibration, unit, bounds and labels."""

import re
from contextlib import suppress
from fractions import Fraction

from bitlayout.importers.imported import Imported, Keys, tidy
from bitlayout.importers.tables import calibrations, cell_types, cells, values
from bitlayout.importers.tables.calibrations import Coefficients, Quantity
from bitlayout.importers.tables.columns import TableColumns
from bitlayout.importers.tables.files import SheetRow
from bitlayout.importers.tables.registers import TableField
from bitlayout.numeric import IntType
from bitlayout.wording import shown

# A column headed Conversion or Format may only say how to print the number.
_NO_CONVERSION = re.compile(r"1(?:[.,]0*)?|raw|no|hex|hexadecimal|dec|decimal|bin|binary", re.I)
_NO_EFFECT = re.compile(r"0(?:[.,]0*)?|no?|false|always", re.IGNORECASE)
_NO_VALUE = re.compile(r"sna|n/?a|invalid|error|fault|no data|(?:.* )?(?:not |un)available", re.I)
_ENCODINGS_WITH_A_SIGN = ("sign_magnitude", "ones_complement")


class Meanings:
    """Fills in `TableField.keys`. A field whose meaning is in doubt loses its name."""

    def __init__(self, columns: TableColumns, imported: Imported) -> None:
        self._columns, self._imported = columns, imported
        self._names = {columns.text(row, "field") for row in columns.table.rows}

    def read(self, row: SheetRow, field: TableField) -> None:
        field.keys = {"unit": tidy(self._columns.text(row, "unit")), **field.type.keys}
        try:
            self._refuse_conditions(row)
            self._read_sign(row, field)
        except ValueError as error:
            self._imported.warn(field.origin, f"left out: {error}")
            field.name = None
            return
        try:
            self._read_calibration(row, field)
            self._read_values(row, field)
            self._read_bounds(row, field)
        except ValueError as error:
            field.raw_because = str(error)
            stated = (self._columns.text(row, one) for one in ("scale", "conversion"))
            if formula := tidy(*stated):
                note = f"(Not applied: {tidy(formula, field.keys['unit'])})"
                field.description = tidy(field.description, note)

    def _refuse_conditions(self, row: SheetRow) -> None:
        for heading, text in self._columns.doubtful(row, "condition"):
            if not _NO_EFFECT.fullmatch(text):
                raise ValueError(
                    f"{shown(text)} under {heading!r} may change where or when it is; "
                    "if that column does not matter, add -O columns=condition:"
                )

    def _read_sign(self, row: SheetRow, field: TableField) -> None:
        text, type = self._columns.text(row, "signed"), field.type
        if not text:
            return
        kind, encoding = cell_types.sign(text, self._columns.heading("signed"))
        if type.kind in ("uint", "int"):
            if type.states_sign and kind != type.kind:
                raise ValueError(f"its type is {type.kind}, but its sign is {shown(text)}")
            field.type = type._replace(kind=kind)
            field.keys |= {"encoding": encoding} if encoding else {}

    def _read_calibration(self, row: SheetRow, field: TableField) -> None:
        self._read_format(row, field)
        for heading, text in self._columns.doubtful(row, "conversion"):
            if not (_NO_EFFECT.fullmatch(text) or text == "1"):
                raise ValueError(
                    f"{shown(text)} under {heading!r} is not understood; "
                    f"-O columns=scale:{heading} multiplies by it, and conversion: passes it over"
                )
        linear = [self._term(row, field, "value_offset", 0), self._term(row, field, "scale", 1)]
        if "resolution" in self._columns.heading("scale").lower() and linear[1] == field.width > 1:
            raise ValueError(f"a resolution of {field.width} may count its bits")
        field.keys |= calibrations.calibration_keys(self._with_formula(row, field, linear))
        if field.is_scaled and field.type.kind in ("bool", "text", "bytes", "pow2"):
            raise ValueError(f"a {field.type.kind} takes no scale")

    def _with_formula(self, row: SheetRow, field: TableField, linear: Coefficients) -> Coefficients:
        text = field.type.formula or self._columns.text(row, "conversion")
        if not text or _NO_CONVERSION.fullmatch(text):
            return linear
        coefficients = calibrations.formula(text)
        if linear not in ([0, 1], coefficients):
            raise ValueError(f"{shown(text)} disagrees with its scale and offset")
        return coefficients

    def _read_format(self, row: SheetRow, field: TableField) -> None:
        """A column such as Encoding holds labels in one table, and BCD or signed in another."""
        text = self._columns.text(row, "format")
        if not text or _NO_CONVERSION.fullmatch(text) or re.match(r"%|[0#.,]+$|.*[=:]", text):
            return
        with suppress(ValueError):
            type = cell_types.cell_type(text, is_itos=False)
            if not type.states_sign and type.kind == "uint" and not type.keys:
                return
            if field.type.kind == type.kind or not field.type.states_sign:
                order = type.byte_order or field.type.byte_order
                field.type = field.type._replace(kind=type.kind, byte_order=order)
                field.keys |= type.keys
                return
        raise ValueError(
            f"{shown(text)} under {self._columns.heading('format')!r} is not understood"
        )

    def _term(self, row: SheetRow, field: TableField, column: str, usual: int) -> Fraction:
        text = self._columns.text(row, column)
        if not text:
            return Fraction(usual)
        if column == "scale":
            text = re.sub(r"^[x*\u00d7]\s*(?=[\d.])", "", text)
        number, unit = self._quantity(text)
        if unit and (field.keys["unit"] or unit) != unit:
            raise ValueError(f"{shown(text)} is not in its unit, {field.keys['unit']}")
        field.keys["unit"] = field.keys["unit"] or unit
        return number

    def _quantity(self, text: str) -> Quantity:
        has_decimal_comma = self._columns.table.sheet.delimiter == ";"
        return calibrations.quantity(text, has_decimal_comma=has_decimal_comma)

    def _read_values(self, row: SheetRow, field: TableField) -> None:
        text, format = self._columns.text(row, "values"), self._columns.text(row, "format")
        text = text or (format if re.search("[=:]", format) else "")
        if self._columns.table.sheet.stated:
            keys, text = values.own_clauses(text, self._names)
            field.keys |= keys
        if not text or values.bounds(text):
            return
        with self._imported.leaving_out(field.origin, "values"):
            pairs = values.labels(text, field.width)
            if field.is_scaled:
                # With a scale, such a number would pass for a measurement.
                missing = [number for label, number in pairs if _NO_VALUE.fullmatch(label)]
                field.keys["missing"] = missing or None
            if field.is_scaled or field.type.kind not in ("uint", "int"):
                field.description = tidy(field.description, f"({text})")
            else:
                type = IntType(field.width, _is_signed(field))
                field.keys["enum"] = self._imported.enum(pairs, type, field.origin)

    def _read_bounds(self, row: SheetRow, field: TableField) -> None:
        bounds: Keys = {}
        with self._imported.leaving_out(field.origin, "bounds"):
            bounds = self._bounds(row, field)
        if not bounds or field.type.kind in ("bool", "text", "bytes"):
            return
        if field.type.kind in ("uint", "int") and "polynomial" not in field.keys:
            least, most, step = _reach(field)
            if bounds.get("min", 0) < 0 <= least and not _is_signed(field):
                raise ValueError(f"its minimum is {bounds['min']}, but it has no sign or offset")
            if not all(least - step < bound < most + step for bound in bounds.values()):
                message = f"it holds {least} to {most}, so they are not those of its values"
                self._imported.warn(field.origin, f"left out its bounds: {message}")
                return
            # A bound at the field's own limit says nothing, and is often rounded.
            if bounds.get("min", most) <= least:
                del bounds["min"]
            if bounds.get("max", least) >= most:
                del bounds["max"]
        field.keys |= bounds

    def _bounds(self, row: SheetRow, field: TableField) -> Keys:
        text = self._columns.text
        ends = values.bounds(text(row, "bounds")) or values.bounds(text(row, "values"))
        if text(row, "bounds") and not ends:
            raise ValueError(f"{shown(text(row, 'bounds'))} is not a range such as -40..85")
        bounds: Keys = {}
        for key, end in zip(("min", "max"), ends or ("", ""), strict=True):
            if not (end := text(row, key) or end):
                continue
            heading = self._columns.heading(key) or self._columns.heading("bounds")
            is_in_bits = re.fullmatch(r"0[xb]\w+|\d\w*h|\d*'\w+", end, re.IGNORECASE)
            if field.is_scaled and (is_in_bits or "raw" in heading.lower()):
                raise ValueError(f"{shown(end)} is a stored number, and the field has a scale")
            if is_in_bits:
                bounds[key] = cells.number(end, is_hex=False)
                continue
            number, unit = self._quantity(end)
            if unit not in (None, field.keys["unit"]):
                raise ValueError(f"{shown(end)} is not in its unit")
            bounds[key] = calibrations.plain(number)
        # CAN tools write two zeros for no bounds.
        return {} if bounds == {"min": 0, "max": 0} else bounds


def _is_signed(field: TableField) -> bool:
    return field.type.kind == "int" or field.keys.get("encoding") in _ENCODINGS_WITH_A_SIGN


def _reach(field: TableField) -> tuple[float, float, float]:
    """The least and the greatest value that its bits hold, and the step between two."""
    count = 1 << min(field.width, 128)
    low = -count // 2 if _is_signed(field) else 0
    scale, offset = field.keys.get("scale", 1), field.keys.get("offset", 0)
    least, most = sorted(stored * scale + offset for stored in (low, low + count - 1))
    return least, most, abs(scale)
