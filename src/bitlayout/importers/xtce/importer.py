"""XTCE telemetry: a layout for each concrete container, and the stream `packets` of them all."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from bitlayout.importers.imported import Imported, Origin
from bitlayout.importers.xtce.criteria import condition_of, intersection, restriction_of
from bitlayout.importers.xtce.entries import Contents, Walker
from bitlayout.importers.xtce.packets import Packet, add_stream, add_whole_layout, header_flaw
from bitlayout.importers.xtce.references import References, Scope
from bitlayout.importers.xtce.tree import CONTAINERS, Item, Tree, Untaken
from bitlayout.schema import limits
from bitlayout.schema.faults import Fault
from bitlayout.wording import listed


class _Imported(Imported):
    def _repair(self, layout: str, fault: Fault) -> None:
        """A sequence can't lose one field, since all after it would move. So it ends there."""
        keys, item = self.layouts.get(layout, {}), self._item_at(layout, list(fault.path[2:]))
        names, count = list(keys.get("fields", ())), len(item.siblings) if item else 0
        super()._repair(layout, fault)
        if item and len(item.siblings) < count and keys.get("sequential") and fault.path[3:]:
            lost = names[names.index(fault.path[3]) :]
            keys["fields"] = {name: one for name, one in keys["fields"].items() if name not in lost}
            self.warn(item.origin, f"frame.rest has {listed(lost, 'and')}")


def read(paths: list[Path]) -> Imported:
    imported = _Imported(paths)
    packets = list(_Containers(Tree(paths), imported).packets())
    flaws = [header_flaw(packet.contents) for packet in packets]
    headers = Counter(one.root_header for one, flaw in zip(packets, flaws, strict=True) if not flaw)
    commonest = max(headers, key=headers.__getitem__, default=None)
    kept, apart = [], []
    for packet, flaw in zip(packets, flaws, strict=True):
        if flaw or packet.root_header != commonest:
            cause = flaw or "its header is not that of the others"
            imported.warn(packet.container.origin, f"left out of the stream: {cause}")
            apart.append(packet)
        else:
            kept.append(packet)
    if kept:
        add_stream(imported, kept)
    else:
        cause = "no concrete SequenceContainer starts with a CCSDS header"
        imported.warn(Origin("", str(paths[0])), cause)
    for packet in apart:
        add_whole_layout(imported, packet)
    return imported


class _Containers:
    """The tree of containers that inherit from each other."""

    def __init__(self, tree: Tree, imported: Imported) -> None:
        self._tree, self._imported, self._walker = tree, imported, Walker(tree)
        self._roots: list[Item] = []
        self._derived: dict[Item, list[Item]] = {}
        self._included: set[Item] = set()
        # Why each container is no packet, until it is found to be one.
        self._unreached: dict[Item, str] = {}
        for container in tree.items[CONTAINERS]:
            self._link(container)

    def _link(self, container: Item) -> None:
        for entry in container.element.iterfind("EntryList/ContainerRefEntry"):
            with suppress(Untaken):  # The entry gets its own warning.
                self._included.add(
                    self._tree.find(CONTAINERS, entry.get("containerRef"), container)
                )
        try:
            base = self._tree.base_of(container)
        except Untaken as cause:
            self._unreached[container] = str(cause)
            return
        if base is None:
            self._roots.append(container)
        else:
            self._derived.setdefault(base, []).append(container)
            self._unreached[container] = f"so is its base, {base.name}"

    def packets(self) -> Iterator[Packet]:
        """A derived container comes before its base, and one that takes all comes last."""
        roots = [root for root in self._roots if root in self._derived]
        roots += [
            root for root in self._roots if root not in self._derived and root not in self._included
        ]
        for root in roots:
            contents = self._walker.extended(Contents(), root)
            yield from self._below(Packet(root, root, len(contents.entries), contents, {}), 0)
        for container, cause in self._unreached.items():
            self._imported.warn(container.origin, f"left out: {cause}")

    def _below(self, base: Packet, depth: int) -> Iterator[Packet]:
        for container in self._derived.get(base.container, ()):
            try:
                if depth >= limits.NESTING:
                    raise Untaken(f"it is {limits.TOO_DEEP}")
                packet = self._restricted(base, container)
            except Untaken as cause:
                self._unreached[container] = str(cause)
                continue
            del self._unreached[container]
            yield from self._below(packet, depth + 1)
        is_abstract = base.container.element.get("abstract", "").strip().lower() in ("true", "1")
        is_a_part = base.container in self._included and header_flaw(base.contents)
        if not (is_abstract or is_a_part):
            yield base

    def _restricted(self, base: Packet, container: Item) -> Packet:
        contents = self._walker.extended(base.contents, container)
        inherited = base.contents.entries
        # Of a parameter that repeats, the base's last one counts, or else the container's first.
        scopes = Scope(contents.entries[len(inherited) :][::-1]), Scope(inherited)
        references, restriction = References(self._tree, container, scopes), base.restriction
        for criteria in container.element.iterfind("BaseContainer/RestrictionCriteria"):
            try:
                own = restriction_of(condition_of(criteria, references))
            except Untaken as cause:
                raise Untaken(f"its restriction can't be taken: {cause}") from None
            restriction = intersection([restriction, own])
        if not all(restriction.values()):
            raise Untaken("no packet can meet its restrictions")
        return base._replace(container=container, contents=contents, restriction=restriction)
