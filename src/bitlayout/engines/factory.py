"""Makes the engine for a binding, and those of the layouts inside it."""

from bitlayout.compiler.leaves import checksum_leaves
from bitlayout.compiler.plan import Plan
from bitlayout.compiler.rules import Check
from bitlayout.engines.binding import Binding
from bitlayout.engines.lowering import native_engine_for
from bitlayout.engines.python import PythonEngine
from bitlayout.engines.storage import native


def engine_for(binding: Binding, check: Check, use_native: bool) -> PythonEngine:
    """The Python engine, made on first use; its `runner` is the one to call."""
    key = check, use_native and native is not None
    engine: PythonEngine | None = binding.engines.get(key)
    if engine is None:
        # Threads may race to make it, and all of them get the first one's.
        engine = binding.engines.setdefault(key, _make_engine(binding, *key))
    return engine


def has_fast_checksums(plan: Plan) -> bool:
    """Whether C can compute each of them, nested ones too."""
    return all(coverage.algorithm.fast_kind for _, coverage in checksum_leaves(plan))


def _make_engine(binding: Binding, check: Check, use_native: bool) -> PythonEngine:
    use_native = use_native and has_fast_checksums(binding.plan)
    made: dict[Binding, PythonEngine] = {}

    def make(binding: Binding) -> PythonEngine:
        if binding not in made:
            inners = {name: make(inner) for name, inner in binding.inners.items()}
            engine = made[binding] = PythonEngine(binding, check, inners)
            if use_native:
                engine.runner = native_engine_for(engine)
        return made[binding]

    return make(binding)
