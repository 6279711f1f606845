import pytest

from bitlayout.engines.storage import native

VARIANTS = native.variants() if native else ()


@pytest.fixture(scope="module", params=[*VARIANTS, "numpy"])
def kernels(request):
    """The engine's name, with each set of kernels that this processor runs."""
    if request.param == "numpy":
        yield "python"
    else:
        native.use(request.param)
        yield "native"
        native.use(VARIANTS[-1])
