import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import bitlayout
from bitlayout.engines.storage import native

# A test that needs any other program, or one of these fixtures, is left to `make test-all`.
EVERYDAY_PROGRAMS = {"cc", "gcc", "objcopy", "xxd", "hexdump"}
SLOW_FIXTURES = {"browser", "shared_tab", "corpus"}

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "needs(program): skipped unless that is installed")
    config.addinivalue_line("markers", "slow: run by `make test-all`, and not by `make test`")
    # A strict build promises the extension; without this, its tests would only be skipped.
    build = os.environ.get("BITLAYOUT_BUILD")
    if not build:
        return
    if native is None:
        raise pytest.UsageError("the C extension is not built")
    if build == "sanitize" and b"__asan" not in Path(native.__file__).read_bytes():
        raise pytest.UsageError(f"{native.__file__} is not the sanitized build")


def pytest_itemcollected(item):
    programs = {mark.args[0] for mark in item.iter_markers("needs")}
    if programs - EVERYDAY_PROGRAMS or SLOW_FIXTURES.intersection(item.fixturenames):
        item.add_marker(pytest.mark.slow)
    for program in sorted(programs):
        if not shutil.which(program):
            item.add_marker(pytest.mark.skip(reason=f"{program} is not installed"))


@pytest.fixture(params=["native", "python"])
def engine(request):
    if request.param == "native" and native is None:
        pytest.skip("installed without a C compiler")
    return request.param


@pytest.fixture(scope="session")
def corpus():
    folder = os.environ.get("BITLAYOUT_CORPUS")
    if not folder:
        pytest.skip("BITLAYOUT_CORPUS does not name the folder of outside data")
    return Path(folder).resolve()


@pytest.fixture
def source_on_the_path(monkeypatch):
    """Type checkers can't follow the import hook of an editable install."""
    monkeypatch.setenv("PYTHONPATH", str(Path(bitlayout.__file__).parents[1]))
