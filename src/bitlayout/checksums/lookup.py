"""From what a layout says to an algorithm. Every refusal is a `ValueError` in a person's words."""

import re
from functools import cache

from bitlayout.checksums.algorithm import Algorithm, Kind
from bitlayout.wording import listed, shown

_LEAST_CRC_WIDTH = 3
_MOST_WIDTH = 64
# The width of each, or None if it is cut to the field's.
_SUMS: dict[Kind, int | None] = {
    "sum": None,
    "negated_sum": None,
    "inverted_sum": None,
    "xor": 8,
    "internet": 16,
    "fletcher8": 16,
    "fletcher16": 16,
}
# Aliases that crccheck does not list: the RevEng catalogue's, and the name in RTCM and GPS.
_MORE_ALIASES = {
    "CRC-16": "CRC-16/ARC",
    "CRC-16/BLUETOOTH": "CRC-16/KERMIT",
    "CRC-24Q": "CRC-24/LTE-A",
    "CRC-32/NVME": "CRC-32/ISCSI",
}


def named(name: str, field_width: int) -> Algorithm:
    """The sum or the catalogued CRC called `name`, in any letter case, for a field so wide."""
    for kind, width in _SUMS.items():
        if name.lower() == kind:
            return _fitted(Algorithm(kind, width or field_width, kind), field_width)
    found = _catalogue().get(name.upper())
    if found is None:
        hint = _hint(name, field_width)
        raise ValueError(f"there is no checksum algorithm {shown(name)}; {hint}")
    return _fitted(found, field_width)


def _hint(name: str, field_width: int) -> str:
    """Only the same name in other punctuation is suggested: one letter away is another CRC."""
    for known in (*_SUMS, *_catalogue()):
        if _letters_and_digits(known) == _letters_and_digits(name):
            return f"did you mean {known!r}?"
    sums = [kind for kind, width in _SUMS.items() if width in (None, field_width)]
    return (
        "give a CRC by its name in the RevEng catalogue or by its parameters, as in "
        f"{{width: {field_width}, poly: ...}}; the sums are {listed(sums, 'and')}"
    )


def _letters_and_digits(name: str) -> str:
    return re.sub(r"[\W_]", "", name.upper())


def crc(
    field_width: int,
    *,
    width: int,
    poly: int,
    init: int = 0,
    reflect_in: bool = False,
    reflect_out: bool = False,
    xor_out: int = 0,
) -> Algorithm:
    """The CRC with these parameters, for a field of `field_width` bits."""
    if not _LEAST_CRC_WIDTH <= width <= _MOST_WIDTH:
        raise ValueError(f"a CRC has {_LEAST_CRC_WIDTH} to {_MOST_WIDTH} bits, not {shown(width)}")
    if poly >> width == 1:
        raise ValueError(f"poly is written without its top bit: {poly ^ 1 << width:#x}")
    for key, number in (("poly", poly), ("init", init), ("xor_out", xor_out)):
        if not 0 <= number < 1 << width:
            raise ValueError(f"{key} is {shown(number)}, which does not fit in {width} bits")
    if not poly:
        raise ValueError("poly is 0, which would detect nothing")
    name = f"CRC-{width} with poly {poly:#x}"
    algorithm = Algorithm("crc", width, name, poly, init, reflect_in, reflect_out, xor_out)
    return _fitted(algorithm, field_width)


def _fitted(algorithm: Algorithm, field_width: int) -> Algorithm:
    if algorithm.width != field_width:
        raise ValueError(
            f"{algorithm.name} has {algorithm.width} bits, but the field has {field_width}"
        )
    if algorithm.width > _MOST_WIDTH:
        raise ValueError(f"a checksum has at most {_MOST_WIDTH} bits, not {algorithm.width}")
    return algorithm


@cache
def _catalogue() -> dict[str, Algorithm]:
    from crccheck.crc import ALLCRCCLASSES

    algorithms: dict[str, Algorithm] = {}
    for model in ALLCRCCLASSES:
        names = model._names  # It has no accessor, as the parameters have.
        algorithm = Algorithm(
            "crc",
            model.width(),
            names[0],
            model.poly(),
            model.initvalue(),
            model.reflect_input(),
            model.reflect_output(),
            model.xor_output(),
        )
        algorithms |= {name.upper(): algorithm for name in names}
    return {alias: algorithms[name] for alias, name in _MORE_ALIASES.items()} | algorithms
