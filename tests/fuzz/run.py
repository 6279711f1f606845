"""Usage: run.py TARGET [libFuzzer options]. What it finds belongs in test_findings.py."""

import sys
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import atheris

name, *options = sys.argv[1:]
warnings.simplefilter("ignore")
with TemporaryDirectory() as scratch:
    corpus = Path(scratch, "corpus")
    corpus.mkdir()
    with atheris.instrument_imports(include=["bitlayout"]):
        from support.fuzz_targets import TARGETS

        target, seeds = TARGETS[name]
        for index, seed in enumerate(seeds):
            (corpus / str(index)).write_bytes(seed)
            # Running each seed here instruments the modules that load on first use.
            target(seed, Path(scratch))
    limits = ["-timeout=20", "-rss_limit_mb=2048", f"-artifact_prefix=build/{name}-"]
    atheris.Setup(
        [sys.argv[0], str(corpus), *limits, *options], lambda data: target(data, Path(scratch))
    )
    atheris.Fuzz()
