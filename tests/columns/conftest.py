import pytest

from bitlayout.columns import mover

VARIANTS = mover.native_kernels.variants() if mover.native_kernels else ()


@pytest.fixture(scope="module", params=[*VARIANTS, "numpy"])
def kernels(request):
    """The engine's name, with each set of kernels that this processor runs."""
    if request.param == "numpy":
        yield "python"
    else:
        mover.native_kernels.use(request.param)
        yield "native"
        mover.native_kernels.use(VARIANTS[-1])
