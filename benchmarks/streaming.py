"""The peak memory of `decode --file` to Parquet, for a small file and a large one. Linux only."""

import os
import random
import subprocess
import sys
import time
from json import dumps
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import TEN_FIELDS, describe_machine, duration, row, table


def peak_megabytes(folder: Path, megabytes: int) -> tuple[float, float]:
    with (folder / "in.bin").open("wb") as file:
        for seed in range(megabytes):
            file.write(random.Random(seed).randbytes(1_000_000))
    command = ["decode", "layout.json", "--file", "in.bin", "-o", "out.parquet"]
    start = time.perf_counter()
    child = subprocess.Popen([sys.executable, "-m", "bitlayout", *command], cwd=folder)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit("the command failed")
    return usage.ru_maxrss * 1024 / 1e6, time.perf_counter() - start


if __name__ == "__main__":
    describe_machine()
    table("File", "Peak memory", "Time", "Target")
    with TemporaryDirectory() as scratch:
        Path(scratch, "layout.json").write_text(dumps({"layouts": {"a": TEN_FIELDS}}))
        small, seconds = peak_megabytes(Path(scratch), 200)
        row("200 MB", f"{small:.0f} MB", duration(seconds), "")
        large, seconds = peak_megabytes(Path(scratch), 2000)
        target = min(400, 1.1 * small)
        row(
            "2 GB",
            f"{large:.0f} MB",
            duration(seconds),
            f"{target:.0f} MB" + " (missed)" * (large > target),
        )
