"""Usage: run.py TARGET [libFuzzer options]. What it finds belongs in test_findings.py."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import atheris

with atheris.instrument_imports(include=["bitlayout"]):
    from support.fuzz_targets import TARGETS

name, *options = sys.argv[1:]
target, seeds = TARGETS[name]
with TemporaryDirectory() as scratch:
    corpus = Path(scratch, "corpus")
    corpus.mkdir()
    for index, seed in enumerate(seeds):
        (corpus / str(index)).write_bytes(seed)
    limits = ["-timeout=20", "-rss_limit_mb=2048", f"-artifact_prefix=build/{name}-"]
    atheris.Setup(
        [sys.argv[0], str(corpus), *limits, *options], lambda data: target(data, Path(scratch))
    )
    atheris.Fuzz()
