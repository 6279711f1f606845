"""Text and binary data whose size the packet states."""

from typing import Any

from bitlayout.importers.imported import Keys
from bitlayout.importers.xtce import calibrations, stored
from bitlayout.importers.xtce.criteria import amount_of
from bitlayout.importers.xtce.literals import whole_number
from bitlayout.importers.xtce.references import References
from bitlayout.importers.xtce.shapes import Amount, Span
from bitlayout.importers.xtce.tree import Untaken

# The schema wants a size for the buffer, so Yamcs has this name stand for none.
_NO_BUFFER = "DynamicValue/ParameterInstanceRef[@parameterRef = '_yamcs_ignore']"
_AMOUNTS = "FixedValue | DynamicValue | DiscreteLookupList"
_DEFAULT_TAG_BITS = "16"


def span_of(type: Any, encoding: Any, references: References) -> Span | None:
    """None for a type that a fixed field can hold."""
    sizing = next(encoding.iterchildren("SizeInBits", "Variable"), None)
    if stored.is_number(encoding) or sizing is None:
        return None
    buffer, tag = sizing.find("Fixed"), sizing.find("LeadingSize")
    buffer = sizing if buffer is None else buffer
    if tag is None and buffer.find("FixedValue") is not None:
        return None
    if type.tag not in ("StringParameterType", "BinaryParameterType"):
        raise Untaken("its size varies, and it is neither text nor binary data")
    calibrations.refuse_other_conversions(type, encoding)
    has_a_buffer = buffer.xpath(_AMOUNTS) and not buffer.xpath(_NO_BUFFER)
    bits = amount_of(buffer, references) if has_a_buffer else None
    if isinstance(bits, int) and (bits < 0 or bits % 8):
        raise Untaken(f"it is {bits} bits wide")
    is_text = encoding.tag == "StringDataEncoding"
    stored.refuse_unknown_attributes(encoding)
    keys: Keys = {"type": "text", **stored.charset_keys(encoding)} if is_text else {"type": "bytes"}
    if tag is not None:
        tag_bits = whole_number(tag.get("sizeInBitsOfSizeTag", _DEFAULT_TAG_BITS))
        if tag_bits not in range(8, 65, 8):
            raise Untaken(f"its LeadingSize is {tag_bits} bits wide")
        return Span(keys, bits, tag_bits)
    return Span(keys | _end_keys(encoding, bits), bits)


def _end_keys(encoding: Any, bits: Amount | None) -> Keys:
    terminator = stored.terminator_of(encoding)
    if bits is None:
        if terminator is None:
            raise Untaken("nothing states its size")
        return {"terminator": terminator.hex()}
    if terminator and any(terminator):
        raise Untaken(f"text that ends in {terminator.hex()} within a buffer is not supported")
    return {} if terminator is None else {"encoding": "nul_terminated"}
