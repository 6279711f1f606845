"""Decode the position packets (APID 394) of a CYGNSS telemetry file into a data frame.

Usage: python cygnss_frame.py FILE.tlm
"""

import sys
from pathlib import Path

import pandas as pd

import bitlayout as bl

HEADER = bl.load("ccsds")["primary_header"]
TIME = {"year": 12, "day": 9, "hour": 5, "minute": 6, "second": 6, "microsecond": 20}
FIELDS = {
    "header": {"type": HEADER.schema},
    "spacecraft": {"width": 8},
    "flash_block": {"width": 14},
    **{name: {"width": width} for name, width in TIME.items()},
    **{axis: {"type": "float32", "unit": "m"} for axis in ("x", "y", "z")},
    **{axis: {"type": "float32", "unit": "m/s"} for axis in ("vx", "vy", "vz")},
    "gps_week": {"width": 16},
    "gps_seconds": {"type": "float64"},
    "satellites": {"at": 58 * 8, "width": 8},
}
POSITION = bl.Codec({"byte_order": "big", "bit_order": "msb0", "fields": FIELDS})


def positions(data: bytes) -> pd.DataFrame:
    offsets, offset = [], 0
    while offset < len(data):
        header = HEADER.unpack_from(data, offset)
        if header.apid == 394:
            offsets.append(offset)
        offset += HEADER.size + header.data_length
    return pd.DataFrame(POSITION.unpack_columns(data, offsets=offsets))


if __name__ == "__main__":
    frame = positions(Path(sys.argv[1]).read_bytes())
    print(frame[["gps_seconds", "x", "y", "z", "satellites"]])
