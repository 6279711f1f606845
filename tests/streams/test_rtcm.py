"""The built-in `rtcm`, against pyrtcm."""

import io
import random

import pyrtcm
import pytest
from support.built_in_streams import only_stream, split_to_parquet

MSM_NUMBERS = [tens + level for tens in range(1070, 1140, 10) for level in (4, 5, 6, 7)]
STATION_NAMES = {"station_id": "DF003", "itrf_year": "DF021", "gps": "DF022", "glonass": "DF023", "galileo": "DF024", "is_computed": "DF141", "x": "DF025", "single_oscillator": "DF142", "y": "DF026", "quarter_cycle": "DF364", "z": "DF027"}  # fmt: skip
MSM_NAMES = {
    "message_number": "DF002", "station_id": "DF003", "day_of_week": "DF416", "epoch": "DF004 DF034 DF248 DF427 DF428 DF546",
    "multiple_message": "DF393", "iods": "DF409", "reserved": "DF001_7", "clock_steering": "DF411", "external_clock": "DF412",
    "divergence_free_smoothing": "DF417", "smoothing_interval": "DF418", "satellite_mask": "DF394", "signal_mask": "DF395",
    "cell_mask": "DF396", "rough_range_integer": "DF397", "extended_info": "ExtSatInfo DF419", "rough_range_fraction": "DF398",
    "rough_phase_range_rate": "DF399", "fine_pseudorange": "DF400 DF405", "fine_phase_range": "DF401 DF406", "lock_time": "DF402 DF407",
    "half_cycle_ambiguity": "DF420", "cnr": "DF403 DF408", "fine_phase_range_rate": "DF404",
}  # fmt: skip
OUR_NAMES = {theirs: ours for ours, names in MSM_NAMES.items() for theirs in names.split()}
# What the standard calls invalid, and pyrtcm gives as a number.
INVALID = {"day_of_week": 7, "rough_range_integer": 255, "rough_phase_range_rate": -8192, "fine_pseudorange": -(2**-10), "fine_phase_range": -(2**-8), "cnr": 0, "fine_phase_range_rate": -1.6384}  # fmt: skip


def assert_is_the_msm(row, message):
    ours = {}
    row["cell_mask"] = sum(bit << place for place, bit in enumerate(reversed(row["cell_mask"])))
    for name in MSM_NAMES.keys() & row.keys():
        for index, value in enumerate(row[name], 1) if type(row[name]) is list else [(0, row[name])]:  # fmt: skip
            ours[name, index] = INVALID[name] if value is None else value + 0
    wanted = {}
    for key, value in vars(message).items():
        if key.startswith(("DF", "Ext")):
            name, _, index = (key, "", 0) if key in OUR_NAMES else key.partition("_")
            wanted[OUR_NAMES[name], int(index)] = value
    assert ours == pytest.approx(wanted, rel=1e-14, abs=0)
    assert (row["satellite_mask"], row["frame.rest"].strip(b"\0")) == (message.DF394, b"")


def assert_agrees_with_pyrtcm(capture, tmp_path):
    tables = split_to_parquet("rtcm", capture, tmp_path)
    for _, message in pyrtcm.RTCMReader(io.BytesIO(capture), labelmsm=2):
        if int(message.identity) in MSM_NUMBERS:
            assert_is_the_msm(tables[f"MSG_{message.identity}"].pop(0), message)
        elif message.identity == "1005":
            row = tables["MSG_1005"].pop(0)
            wanted = {ours: getattr(message, theirs) for ours, theirs in STATION_NAMES.items()}
            assert {name: float(row[name]) for name in wanted} == pytest.approx(wanted, rel=1e-14)
        else:
            assert tables["others"].pop(0)["frame.rest"] == message.payload
    assert not any(tables.values())


def msm(number, satellites, signals, cells, observations):
    """`observations` makes so many bits."""
    satellite_bits, cell_bits = {4: (18, 48), 5: (36, 63), 6: (18, 65), 7: (36, 80)}[number % 10]
    bits = f"{number:012b}{observations(61)}{satellites:064b}{signals:032b}{cells}"
    bits += observations(satellites.bit_count() * satellite_bits + cells.count("1") * cell_bits)
    bits += "0" * (-len(bits) % 8)
    return pyrtcm.RTCMMessage(int(bits, 2).to_bytes(len(bits) // 8), labelmsm=2).serialize()


def test_messages_of_random_bits(tmp_path):
    rng = random.Random(0)

    def bits(count):
        return "".join(rng.choices("01", k=count))

    frames = [pyrtcm.RTCMMessage(b"\x3e\xd7" + rng.randbytes(17)).serialize() for _ in range(20)]
    for number in MSM_NUMBERS * 2:
        satellites, signals = (sum(1 << bit for bit in rng.sample(range(width), rng.randint(0, 8))) for width in (64, 32))  # fmt: skip
        cells = bits(satellites.bit_count() * signals.bit_count())
        frames.append(msm(number, satellites, signals, cells, bits))
    assert_agrees_with_pyrtcm(b"".join(frames), tmp_path)


def test_from_a_caster(corpus, tmp_path):
    assert_agrees_with_pyrtcm((corpus / "streams/rtcm3_ntrip.log").read_bytes(), tmp_path)


@pytest.mark.parametrize(
    ("number", "widths"), [(1075, (15, 22, 4 + 1 + 6)), (1077, (20, 24, 10 + 1 + 10))]
)
def test_invalid_observations_are_null(number, widths):
    def least(width):
        return "1".ljust(width, "0")

    satellite = "1" * 8 + "0" * 14 + least(14)
    cell = least(widths[0]) + least(widths[1]) + "0" * widths[2] + least(15)
    frame = msm(number, 1, 1, "1", lambda count: "0" * 61 if count == 61 else satellite + cell)
    (row,) = only_stream("rtcm").split(frame)[f"MSG_{number}"].to_pylist()
    assert {name for name in row if row[name] == [None]} == INVALID.keys() - {"day_of_week"}
