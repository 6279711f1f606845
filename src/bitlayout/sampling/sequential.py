"""One pass over a sequential layout, which draws its parts and has the search make them fit.

Sizes and counts come from the variables that their expressions read. Where content then has
another size than its window, that is one more goal, and the next pass sees the result.
"""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from bitlayout.compiler.expressions.terms import Among, Binary, Constant, Expression, Term, Unary
from bitlayout.compiler.sequences.tree import (
    Block,
    Choice,
    Computed,
    Node,
    Reference,
    Repeat,
    Seek,
    Span,
    Step,
    Varint,
    Within,
    least_bits,
)
from bitlayout.engines.given import from_mapping
from bitlayout.numeric import round_up_to
from bitlayout.sampling import spans
from bitlayout.sampling.extents import (
    MOST_BYTES,
    MOST_ELEMENTS,
    Amount,
    Flexible,
    fit,
    offset_variables,
    settle,
)
from bitlayout.sampling.fixed import FixedDraw, Pins, by_name, demand_rules
from bitlayout.sampling.mappings import fields_to_pack, given_fields, given_items
from bitlayout.sampling.parts import RESULT, Drawn, Worked, goes_too_deep
from bitlayout.sampling.search import DeadEnd, Goal, Search
from bitlayout.sampling.variables import Variable, length_variable
from bitlayout.sequences import bits
from bitlayout.sequences.engine import SequenceEngine
from bitlayout.sequences.holders import PREFIX, block_of
from bitlayout.sequences.packing.draft import UNSET, is_given
from bitlayout.sequences.parts import PartScope
from bitlayout.wording import shown

_DEEPEST = 40
_USUAL_ELEMENTS = 4
_USUAL_SPARE_BYTES = 24
# How large a size or a count may stay when it is left as it was drawn.
_MOST_DRAWN = 300
_MOST_DRAWN_SPAN = 1 << 16


class Pass:
    def __init__(self, engine: SequenceEngine, search: Search, most_parts: float) -> None:
        self._parts_left = most_parts
        self._engine, self._search, self._rng = engine, search, search.rng
        # The parts of the current window whose sizes the search may change.
        self._flexible: list[Flexible] = []
        # Those that only say where a field is to be found, which `pack` knows better.
        self._offsets: set[Variable] = set()
        self._sought: list[tuple[Drawn, Seek]] = []

    def record(self, given: Mapping[str, Any]) -> Drawn:
        """Its `value()` is the mapping to pack."""
        search, top = self._search, self._engine.top
        size = search.variable(((), "size"), lambda: length_variable(self._rng, MOST_BYTES))
        part = Drawn(top, None, 0, 0, lambda: 8 * search.read(size))
        self._layout(part, given)
        for sought, seek in self._sought:  # Only now, since an offset may name any field.
            self._offsets |= offset_variables(search, sought, seek)
        if (size.is_used or size.readers) and not self._engine.roles.takes_window:
            amount = Amount(RESULT, Worked(lambda: search.read(size)))
            fit(search, (), amount, part.end, self._flexible, has_slack=False)
        return part

    def _add(
        self,
        parent: Drawn,
        index: int,
        node: Node,
        start: int,
        given: Any,
        window_end: Callable[[], int] | None = None,
    ) -> Drawn:
        part = Drawn(node, parent, index, start, window_end or parent.window_end)
        if index != PREFIX:
            parent.children[index] = part
        self._search.effort += 10
        self._parts_left -= 1
        if self._parts_left < 0:
            raise DeadEnd("is of a modest size")
        match node:
            case Block() | Varint():
                self._number(part, given)
            case Span():
                self._flexible += spans.draw(self._search, part, given, self._is_raw)
            case Reference():
                self._layout(part, given)
            case Within():
                self._window(part, node, given)
            case Repeat():
                self._array(part, node, given)
            case Choice():
                self._choice(part, node, given)
            case Seek():
                self._seek(part, node, given)
        return part

    @property
    def _is_raw(self) -> bool:
        return self._engine.plan.interpreted is not None

    def _number(self, part: Drawn, given: Any) -> None:
        block = block_of(part.node)
        assert block
        plan, name, values = block.plan, block.field.name, {}
        if given is not UNSET:
            fields = given if block.is_run else {name: given}
            values = from_mapping(self._engine.block_engine(block).binding, fields)
        part.fixed = FixedDraw(self._search, plan, part.path, Pins.of(plan, values))
        part.fixed.pursue(by_name(values))
        part.end = part.start + block.width
        if isinstance(varint := part.node, Varint):
            variable, raw = part.fixed.variable(block.field), block.field.conversion.encoding.raw

            def size() -> int:
                return 8 * len(bits.varint_bytes(varint, raw(self._search.read(variable))))

            part.end = part.start + self._search.rely_on(RESULT, Worked(size))
            self._flexible.append(Flexible(size, part.end - part.start))

        def value() -> Any:
            found = self._engine.block_engine(block).as_dict(part.fixed.image())
            found = part.fixed.without(found, self._offsets) if self._offsets else found
            return found if block.is_run else found.get(name)

        part.value = value

    # Layouts

    def _layout(self, part: Drawn, given: Any) -> None:
        assert isinstance(part.node, Reference)
        plan, search, at = part.node.plan, self._search, part.start
        if len(part.layouts()) > _DEEPEST:
            raise DeadEnd(f"ends: {plan.name} goes on holding itself")
        named = given_fields(plan, given)
        conditional = [step for step in plan.steps if step.when]
        # One field in turn is favoured, or one that needs a rare number would never come up.
        favoured = search.once(
            (part.path, plan),
            lambda: self._rng.choice([*conditional, *[None] * len(conditional), None]),
        )
        # A field that is sought may name later ones.
        for index, step in sorted(enumerate(plan.steps), key=lambda pair: _is_sought(pair[1])):
            own = {name: named[name] for name in step.names if name in named}
            is_needed = any(map(is_given, own.values())) and not isinstance(step.node, Computed)
            if not self._is_present(part, step, at, is_needed, step is favoured):
                continue
            start = at + step.skip
            if step.align:
                start = part.start + round_up_to(start - part.start, 8 * step.align)
            value = own if step.run else own.get(step.names[0], UNSET)
            at = self._add(part, index, step.node, start, value).end
        at = round_up_to(at, 8)
        part.end = part.start + round_up_to(at - part.start, 8 * (plan.align or 1))
        demand_rules(search, part.path, plan.requires, PartScope(part, at))
        part.value = partial(fields_to_pack, part, plan, named)

    def _is_present(
        self, layout: Drawn, step: Step, at: int, is_needed: bool, is_favoured: bool
    ) -> bool:
        if step.when is None:
            return True
        search, term, scope = self._search, step.when.term, PartScope(layout, at)
        key = (*layout.path, step.names[0]), step
        if is_needed:
            goal = Goal(term, scope, f"has {step.names[0]}, which needs {step.when.text}")
            if not search.demand(key, goal):
                raise DeadEnd(goal.text)
        elif goes_too_deep(layout, step.node):
            search.once(key, lambda: search.wish(Unary("not", term), scope))
        elif _is_sought(step) and search.once((key[0], "shunned"), self._shuns_a_seek):
            search.demand(key, Goal(Unary("not", term), scope, is_soft=True))
        elif is_favoured:
            wished = term if self._rng.random() < 0.8 else Unary("not", term)
            search.once(key, lambda: search.wish(wished, scope))
        return bool(search.rely_on(term, scope))

    def _shuns_a_seek(self) -> bool:
        """Sought fields may clash by lying on each other, so later attempts leave more out."""
        return self._rng.random() < (0.9 if self._parts_left == math.inf else 0.2)

    def _choice(self, part: Drawn, choice: Choice, given: Any) -> None:
        search, scope, key = self._search, PartScope(part, part.start), choice.key.term
        any_case = Among(key, tuple(choice.index_of))

        def wish_for_a_case() -> None:
            cases = list(enumerate(choice.cases))
            ending = [one for one in cases if not goes_too_deep(part, one[1].node)]
            index, _ = self._rng.choice(ending or cases)
            keys = tuple(value for value, case in choice.index_of.items() if case == index)
            search.wish(Among(key, keys) if keys else Unary("not", any_case), scope)

        search.once((part.path, choice), wish_for_a_case)
        goal = Goal(any_case, scope, f"has a case for {choice.key.text}")
        if choice.otherwise is None and not search.demand((part.path, choice), goal):
            raise DeadEnd(goal.text)
        index = choice.index_of.get(search.rely_on(key, scope), choice.otherwise)
        assert index is not None
        if node := choice.cases[index].node:
            inner = self._add(part, 0, node, part.start, given)
            part.end, part.value = inner.end, inner.value
        elif is_given(given):
            raise DeadEnd(f"has a case of {choice.key.text} that takes {shown(given)}")

    def _seek(self, part: Drawn, seek: Seek, given: Any) -> None:
        search = self._search
        self._sought.append((part, seek))
        room = search.variable((part.path, seek), lambda: length_variable(self._rng, MOST_BYTES))
        outer, self._flexible = self._flexible, []
        part.value = self._add(part, 0, seek.inner, 0, given, lambda: 8 * search.read(room)).value
        self._flexible = outer

    # Extents

    def _amount(self, part: Drawn, extent: Expression | Block | Varint) -> tuple[Amount, int]:
        """A size or a count, and the bit at which what it measures starts."""
        if isinstance(extent, Expression):
            return Amount(extent.term, PartScope(part, part.start), extent.text), part.start
        prefix, block = self._add(part, PREFIX, extent, part.start, UNSET), block_of(extent)
        assert block
        return Amount(
            RESULT, Worked(lambda: prefix.operand(RESULT, (block.field.name,)))
        ), prefix.end

    def _window(self, part: Drawn, window: Within, given: Any) -> None:
        search, inner_node = self._search, window.inner
        amount, at = self._amount(part, window.size)
        most = _MOST_DRAWN_SPAN if isinstance(inner_node, Span) else _MOST_DRAWN
        settle(search, part, window, amount, _usual_sizes(part, inner_node), most, MOST_BYTES)
        outer, self._flexible = self._flexible, []
        inner = self._add(part, 0, inner_node, at, given, lambda: at + 8 * amount.value())
        ends_early = isinstance(inner_node, Repeat) and inner_node.until is not None
        has_slack = window.rest or ends_early or window in self._engine.roles.sought
        has_slack &= isinstance(window.size, Expression)
        fit(search, part.path, amount, inner.end - at, self._flexible, has_slack)
        size = max(0, search.rely_on(amount.term, amount.scope))
        self._flexible = [*outer, Flexible(lambda: 8 * amount.value(), 8 * size)]
        part.end, part.value = at + 8 * size, inner.value

    def _array(self, part: Drawn, array: Repeat, given: Any) -> None:
        search, at, count = self._search, part.start, None
        items = given_items(part, given)
        if array.count is not None:
            amount, at = self._amount(part, array.count)
            if items is None:
                usual = 0 if goes_too_deep(part, array.element) else _USUAL_ELEMENTS
                settle(search, part, array, amount, range(usual + 1), _MOST_DRAWN, MOST_ELEMENTS)
            else:
                term = Binary("==", amount.term, Constant(len(items)))
                goal = Goal(term, amount.scope, f"has {len(items)} elements in {part.path[-1]}")
                if not search.demand((part.path, array), goal):
                    raise DeadEnd(goal.text)
            count = search.rely_on(amount.term, amount.scope)
            part.count = amount.value  # type: ignore[method-assign]
            if packed := array.packed:
                self._flexible.append(
                    Flexible(lambda: packed.width * amount.value(), packed.width * count)
                )
        elif items is not None:
            count = len(items)
        self._elements(part, array, at, count, items)
        part.value = lambda: [element.value() for element in part.children.values()]

    def _elements(
        self, part: Drawn, array: Repeat, at: int, count: int | None, items: list[Any] | None
    ) -> None:
        search, smallest = self._search, min(8, least_bits(array.element) or 1)
        end = (
            search.rely_on(RESULT, Worked(part.window_end))
            if array.fills and items is None
            else None
        )
        wished = count or search.once(
            (part.path, "elements"), lambda: self._rng.randint(1, _USUAL_ELEMENTS)
        )
        while (index := len(part.children)) != count and (end is None or end - at >= smallest):
            if index > (MOST_ELEMENTS if array.until is None else 1000):
                raise DeadEnd(f"ends the array {part.path[-1]}")
            item = self._add(
                part, index, array.element, at, UNSET if items is None else items[index]
            )
            at = item.end
            if until := array.until:
                scope, is_last = PartScope(part, at, item), index + 1 >= wished
                term: Term = until.term if is_last else Unary("not", until.term)
                if items is None:
                    search.once((item.path, array), partial(search.wish, term, scope))
                elif not (is_last and array.fills):
                    text = f"ends {part.path[-1]} at its last element, by {until.text}"
                    search.demand((item.path, array), Goal(term, scope, text))
                if search.rely_on(until.term, scope) and items is None:
                    break
        part.end = at


def _usual_sizes(part: Drawn, content: Node) -> range:
    """Of a window, in bytes: from the least that `content` takes to a little more."""
    least, spare = least_bits(content) // 8, _USUAL_SPARE_BYTES
    if goes_too_deep(part, content):
        spare = 0
    elif isinstance(content, Repeat):
        spare = max(spare, _USUAL_ELEMENTS * least_bits(content.element) // 8)
    return range(least, least + spare + 1)


def _is_sought(step: Step) -> bool:
    return isinstance(step.node, Seek)
