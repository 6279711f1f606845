"""What has been learnt about a format so far. Translation is run again until nothing is added."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from bitlayout.importers.kaitai.specs import Type

Member = tuple[Type, str]


@dataclass
class Losses:
    # Why each of these can't be read as its type. One that has a size stays as bytes.
    reasons: dict[Member, str] = field(default_factory=dict)
    # Those of them that can't even be passed over. In a `seq`, that ends their type.
    impassable: set[Member] = field(default_factory=set)
    # Why the `valid` of each of these is not checked.
    unchecked: dict[Member, str] = field(default_factory=dict)
    # Why no field can hold each of these instances and parameters, which are written out instead.
    aliased: dict[Member, str] = field(default_factory=dict)
    # Instances that are text.
    texts: set[Member] = field(default_factory=set)
    stream_sizes: set[Type] = field(default_factory=set)
    # Types that end before their `seq` does, so that what follows one has no known place.
    cut: set[Type] = field(default_factory=set)

    def lose(self, member: Member, reason: str) -> None:
        """The second time, it is the size that is at fault."""
        kind, name = member
        if name in kind.params or "value" in kind.members[name]:
            self.aliased.setdefault(member, reason)  # Written out, it may still serve a `pos`.
        elif member in self.reasons:
            self.impassable.add(member)
        else:
            self.reasons[member] = reason

    def lose_wholly(self, member: Member, reason: str) -> None:
        self.reasons.setdefault(member, reason)
        self.impassable.add(member)

    @property
    def facts(self) -> int:
        """A field may have been lost only for want of one of these."""
        return len(self.aliased) + len(self.texts) + len(self.stream_sizes)

    def try_fields_again(self) -> None:
        self.reasons, self.impassable, self.unchecked, self.cut = {}, set(), {}, set()

    def want_stream_size(self, kinds: Iterable[Type]) -> None:
        self.stream_sizes.update(kinds)

    def __len__(self) -> int:
        return sum(map(len, vars(self).values()))
