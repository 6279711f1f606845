"""The memory and the time of `split`: on large captures, on noise, and on input past a limit.

Name parts to run only those: `large`, `noise` or `limits`. A number such as 0.01 scales the
captures and the noise, for a quick trial. Linux only; it needs 7 GB of disk.
"""

import os
import random
import struct
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import chdir
from itertools import chain, cycle, repeat
from json import dumps
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from harness import TEN_FIELDS, describe_machine, duration, row, table

import bitlayout as bl

SCALE = next((float(word) for word in sys.argv[1:] if not word.isalpha()), 1)
PARTS = [word for word in sys.argv[1:] if word.isalpha()]

DBC = 'BO_ 256 Drive: 8 ECU\n SG_ speed : 0|16@1+ (0.25,0) [0|0] "km/h" DASH\n'
# The worst case for a hunt: a short sync pattern, and frames of up to 1 MiB under a CRC.
LONG_FRAMES = {
    "header": {"fields": {"sync": {"width": 8, "const": 0x0F}, "size": {"width": 24}}},
    "length": {"field": "size", "add": 8},
    "footer": {"fields": {"crc": {"width": 32}}},
    "checksum": {"field": "crc", "algorithm": "CRC-32C"},
}


class Run(NamedTuple):
    megabytes: float
    seconds: float
    processor_seconds: float
    # The last line of standard error, if the command failed.
    error: str | None

    def cells(self) -> list[str]:
        return [f"{self.megabytes:.0f} MB", *map(duration, (self.seconds, self.processor_seconds))]


RUN_HEADINGS = "Peak memory", "Time", "Processor time"


def limit(figure: float, most: float, unit: str = "") -> str:
    return f"{most:g}{unit}" + (" (missed)" if figure > most else "")


def run_split(source: str, *options: str) -> Run:
    """Split the file `input` into a folder that is then thrown away."""
    with TemporaryDirectory(dir=".") as output:
        command = [sys.executable, "-m", "bitlayout", "split", source, "input", "-o", output]
        start = time.perf_counter()
        with subprocess.Popen(
            [*command, *options], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        ) as child:
            said = child.stderr.read()
            _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
    if "Traceback" in said or os.waitstatus_to_exitcode(status) not in (0, 1):
        raise SystemExit(f"the command crashed: {said}")
    error = said.splitlines()[-1] if status else None
    return Run(usage.ru_maxrss * 1024 / 1e6, seconds, usage.ru_utime + usage.ru_stime, error)


def write_input(megabytes: float, blocks: Iterator[bytes]) -> None:
    with Path("input").open("wb") as file:
        while file.tell() < megabytes * 1e6:
            file.write(next(blocks))


def written(name: str, text: str) -> str:
    Path(name).write_text(text)
    return name


def stream_file(stream: dict, **keys: object) -> str:
    return written("stream.json", dumps({**keys, "streams": {"s": stream}}))


def space_packet_stream(types: int) -> str:
    packets = {
        f"p{apid}": {"when": {"apid": apid % 2048}, "body": "body", "rest": True}
        for apid in range(types)
    }
    length = {"field": "data_length", "add": 6}
    stream = {"header": "primary_header", "length": length, "packets": packets}
    return stream_file(stream, include=["ccsds"], layouts={"body": TEN_FIELDS})


def space_packets(types: int) -> Iterator[bytes]:
    """Packets of 64 random bytes, with as many APIDs taking turns."""
    rng = random.Random(0)
    headers = [struct.pack(">HHH", number % types, 0xC000, 63) for number in range(5000)]
    # Enough blocks that Parquet can't make use of their repeating.
    return cycle(b"".join(header + rng.randbytes(64) for header in headers) for _ in range(50))


def candump_lines() -> Iterator[bytes]:
    rng = random.Random(0)
    lines = (
        f"({n}.000000) can0 {0x100 + n % 2:X}#{rng.randbytes(8).hex()}\n" for n in range(50000)
    )
    return repeat("".join(lines).encode())


def large() -> None:
    table("`split -o`", "Input", *RUN_HEADINGS, "Target", "Time against a tenth of the input")
    one = tenfold("one packet type", space_packet_stream(1), space_packets(1), 200)
    many = tenfold("500 packet types", space_packet_stream(500), space_packets(500), 200)
    tenfold("candump", written("car.dbc", DBC), candump_lines(), 20)
    table("500 packet types against one", "Time", "Processor time", "Target")
    for size, run in many.items():
        wall = run.seconds / one[size].seconds
        processor = run.processor_seconds / one[size].processor_seconds
        row(f"{size:g} MB", f"{wall:.1f}x", f"{processor:.1f}x", limit(wall, 2, "x"))


def tenfold(work: str, source: str, blocks: Iterator[bytes], megabytes: int) -> dict[float, Run]:
    runs, earlier = {}, None
    for size in (megabytes * SCALE, 10 * megabytes * SCALE):
        write_input(size, blocks)
        run = runs[size] = run_split(source)
        if run.error:
            raise SystemExit(run.error)
        growth = f"{run.seconds / earlier.seconds:.1f}x" if earlier else ""
        row(work, f"{size:g} MB", *run.cells(), limit(run.megabytes, 400, " MB"), growth)
        earlier = run
    return runs


def noise() -> None:
    table(f"{100 * SCALE:g} MB of", "Stream", "Outcome", *RUN_HEADINGS, "Targets")
    streams = [
        ("ubx", "ubx", b"\xb5\x62\x01\x02\x00\x20"),
        ("rtcm", "rtcm", b"\xd3\x03\xff"),
        ("ccsds", "ccsds", b"\x08"),
        ("pcap", "pcap", b"\0\0\4\0"),
        ("frames of up to 1 MiB", stream_file(LONG_FRAMES), b"\x0f"),
        ("candump", written("car.dbc", DBC), b"("),
    ]
    rng = random.Random(0)
    for name, source, sync in streams:
        preamble = bl.load("pcap")["file_header"].pack() if source == "pcap" else b""
        fillers = {
            "noise": map(rng.randbytes, repeat(1 << 16)),
            "zeros": repeat(bytes(1 << 16)),
            "sync bytes": repeat(sync * (1 << 14)),
        }
        for kind, filler in fillers.items():
            write_input(100 * SCALE, chain([preamble], filler))
            run = run_split(source, "--errors", "skip")
            targets = f"{limit(run.megabytes, 2000, ' MB')}, {limit(run.seconds, 60, ' s')}"
            row(kind, name, "is refused" if run.error else "ends", *run.cells(), targets)


def doubling_containers() -> str:
    """Each includes the next one twice, so 30 of them stand for a billion entries."""
    entries = '<EntryList><ContainerRefEntry containerRef="C{0}"/><ContainerRefEntry containerRef="C{0}"/></EntryList>'  # noqa: E501
    containers = "".join(
        f'<SequenceContainer name="C{n}">{entries.format(n + 1) if n < 30 else ""}'
        "</SequenceContainer>"
        for n in range(31)
    )
    telemetry = f"<TelemetryMetaData><ContainerSet>{containers}</ContainerSet></TelemetryMetaData>"
    return written("a.xtce", f'<SpaceSystem name="S">{telemetry}</SpaceSystem>')


def limits() -> None:
    table("Past the limit on", *RUN_HEADINGS, "Targets")
    # The words that the refusal must have, its source, and the bytes that its input repeats.
    cases = {
        "a frame's size": ("1 MiB", lambda: stream_file({"length": 1 << 40}), b"\0"),
        "packets in a stream": ("4,096", lambda: space_packet_stream(4097), b"\0"),
        "a hunt": ("1 GiB", lambda: stream_file(LONG_FRAMES), b"\x0f"),
        "wrong DBC statements": ("10,000", lambda: written("a.dbc", "BO_ x\n" * 10**7), b"\0"),
        "unreadable log lines": ("50,000", lambda: written("car.dbc", DBC), b"x\n"),
        "XTCE entries": ("250,000", doubling_containers, b"\0"),
    }
    for name, (words, source, filler) in cases.items():
        write_input(20, repeat(filler * (1 << 16)))
        run = run_split(source(), "--errors", "skip")
        if words not in (run.error or ""):
            raise SystemExit(f"{name}: was not refused by name: {run.error}")
        targets = f"{limit(run.megabytes, 2000, ' MB')}, {limit(run.seconds, 5, ' s')}"
        row(name, *run.cells(), targets)


if __name__ == "__main__":
    describe_machine()
    for part in (large, noise, limits):
        if part.__name__ in PARTS or not PARTS:
            with TemporaryDirectory() as scratch, chdir(scratch):
                part()
