import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import bitlayout
from bitlayout.engines.storage import native

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_configure(config):
    # A strict build promises the extension; without this, its tests would only be skipped.
    build = os.environ.get("BITLAYOUT_BUILD")
    if not build:
        return
    if native is None:
        raise pytest.UsageError("the C extension is not built")
    if build == "sanitize" and b"__asan" not in Path(native.__file__).read_bytes():
        raise pytest.UsageError(f"{native.__file__} is not the sanitized build")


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
