"""From an XTCE parameter's stored number to its value, and that value's unit."""

from typing import Any

from bitlayout.importers.imported import Keys, tidy
from bitlayout.importers.xtce.literals import number, whole_number
from bitlayout.importers.xtce.tree import Untaken
from bitlayout.schema import limits

_REMARKS = ("AncillaryDataSet", "AliasSet", "LongDescription")
# What an encoding may hold that has no say in the value, once the stored number is known.
_BESIDE_THE_VALUE = (
    *_REMARKS,
    *("ByteOrderList", "SizeInBits", "Variable"),
    *("ErrorDetectCorrect", "ToBinaryTransformAlgorithm"),
)


def refuse_other_conversions(type: Any, encoding: Any) -> None:
    """Where the context chooses a calibrator, the default alone would be wrong for some packets."""
    misplaced = type.xpath("(* | Encoding/*)[contains(name(), 'Calibrator')]")
    for child in (*encoding, *misplaced):
        is_idle = child.tag == "ContextCalibratorList" and not len(child)
        is_taken = child.tag == "DefaultCalibrator" and child not in misplaced
        if not (is_idle or is_taken or child.tag in _BESIDE_THE_VALUE):
            raise Untaken(f"its {child.tag} is not supported")


def calibration_keys(type: Any, encoding: Any, is_float: bool) -> Keys:
    coefficients = _coefficients(type, encoding)
    if coefficients is None:
        return {}
    if not is_float:
        return {"polynomial": coefficients}
    if len(coefficients) != 2:
        raise Untaken("a float's polynomial must be linear")
    return {"offset": coefficients[0], "scale": coefficients[1]}


def _coefficients(type: Any, encoding: Any) -> list[float] | None:
    """The constant first; None if the value is the stored number."""
    calibrators = [c for c in encoding.iterfind("DefaultCalibrator/*") if c.tag not in _REMARKS]
    time = type.find("Encoding")
    line = None
    if time is not None and {"scale", "offset"} & set(time.attrib):
        line = [(0, time.get("offset", "0")), (1, time.get("scale", "1"))]
    if not calibrators:
        return None if line is None else _summed(line)
    if len(calibrators) > 1 or (line and _summed(line) != [0, 1]):
        raise Untaken("it has two calibrations")
    if calibrators[0].tag != "PolynomialCalibrator":
        raise Untaken(f"its {calibrators[0].tag} is not supported")
    terms = [child for child in calibrators[0] if child.tag not in _REMARKS]
    if not terms or any(term.tag != "Term" for term in terms):
        raise Untaken("its polynomial is not a list of terms")
    return _summed([(whole_number(t.get("exponent")), t.get("coefficient")) for t in terms])


def _summed(terms: list[tuple[int, str]]) -> list[float]:
    coefficients = [0.0]
    for exponent, text in terms:
        try:
            coefficient = float(number(text))
        except OverflowError:
            raise Untaken("its polynomial has a coefficient past the largest float") from None
        if not coefficient:
            continue
        if exponent not in range(limits.COEFFICIENTS):
            raise Untaken(f"its polynomial's exponent {exponent} is not supported")
        coefficients += [0.0] * (exponent + 1 - len(coefficients))
        coefficients[exponent] += coefficient
    return coefficients


def unit_of(type: Any, is_calibrated: bool) -> str | None:
    """Such as `kg m/s^2`. The value and the stored number may each have their own."""
    time = type.find("Encoding")
    if time is not None:
        return tidy(time.get("units", "seconds")) if is_calibrated else None
    above: list[str] = []
    below: list[str] = []
    for unit in type.iterfind("UnitSet/Unit"):
        text, power = tidy(unit.text), unit.get("power", "1").strip()
        if not text or (unit.get("form", "calibrated").strip() == "calibrated") != is_calibrated:
            continue
        if (factor := _plain(unit.get("factor", "1"))) != "1":
            text = f"{factor}*{text}"
        size, is_below = _plain(power.lstrip("+-")), power.startswith("-")
        if (is_below or size != "1") and any(sign in text for sign in " */^"):
            text = f"({text})"
        (below if is_below else above).append(text if size == "1" else f"{text}^{size}")
    return "/".join([" ".join(above) or "1", *below]) if above or below else None


def _plain(text: str) -> str:
    return text.strip().removesuffix(".0")
