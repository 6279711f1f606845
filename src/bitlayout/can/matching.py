"""Which entry of a map each frame belongs to."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bitlayout.can.frames import ERROR, EXTENDED, NO_MESSAGE
from bitlayout.importers.dbc import ids
from bitlayout.importers.dbc.ids import EXTENDED_ID_MASK, STANDARD_ID_MASK
from bitlayout.schema.models import DocumentSchema, PlacementSchema

# These always count, so that no remote or error frame matches, and no id of the other length.
_FLAGS = EXTENDED | NO_MESSAGE | ERROR
# Among the entries of one J1939 group, what else of the id may agree, from least telling to most.
_ADDRESSES = (0, ids.DESTINATION_MASK, ids.SOURCE_MASK, ids.DESTINATION_MASK | ids.SOURCE_MASK)


class _Way(NamedTuple):
    """A way to match. One of a higher rank wins."""

    rank: int
    mask: int


def flagged_id_of(entry: PlacementSchema) -> int:
    is_extended = entry.extended or entry.address > STANDARD_ID_MASK
    return entry.address | EXTENDED if is_extended else entry.address


class Matcher:
    """An exact match wins; then the mask of most bits; then a J1939 entry's own addresses."""

    def __init__(self, schema: DocumentSchema) -> None:
        self._schema, self.no_match = schema, len(schema.map)
        rivals: dict[_Way, dict[int, list[int]]] = {}
        for index, entry in enumerate(schema.map):
            for way in _ways(entry):
                key = flagged_id_of(entry) & way.mask
                rivals.setdefault(way, {}).setdefault(key, []).append(index)
        self._tables: list[tuple[_Way, NDArray[Any], NDArray[Any]]] = []
        for way, by_key in rivals.items():
            pairs = sorted((key, self._winner(indices, way)) for key, indices in by_key.items())
            keys, winners = np.array(pairs, np.int64).T
            self._tables.append((way, keys, winners))

    def _winner(self, indices: list[int], way: _Way) -> int:
        """The earliest; but J1939 senders may each mean something else by one group."""
        entries = self._schema.map
        if way.mask == EXTENDED_ID_MASK | _FLAGS or not _is_group(entries[indices[0]]):
            return indices[0]
        from_any = [i for i in indices if entries[i].address & ids.SOURCE_MASK >= ids.NO_SOURCE]
        first, *rest = from_any or indices
        fields = {i: self._schema.layouts[entries[i].layout].fields for i in indices}
        return first if all(fields[i] == fields[first] for i in rest) else self.no_match

    def entries_of(self, column: Any) -> NDArray[Any]:
        """For an Arrow column of flagged ids, each one's index in the map, or `no_match`."""
        encoded = column.combine_chunks().dictionary_encode()
        distinct = np.asarray(encoded.dictionary).astype(np.int64)
        best, best_rank = np.full(len(distinct), self.no_match), np.zeros(len(distinct), int)
        for (rank, mask), keys, indices in self._tables:
            places = np.minimum(np.searchsorted(keys, distinct & mask), len(keys) - 1)
            index = indices[places]
            is_better = (rank > best_rank) | ((rank == best_rank) & (index < best))
            wins = is_better & (keys[places] == distinct & mask)
            best[wins], best_rank[wins] = index[wins], rank
        # NumPy sorts integers of up to 16 bits in linear time.
        narrow = best.astype(np.min_scalar_type(self.no_match + 1))
        return np.asarray(narrow.take(np.asarray(encoded.indices)))


def _is_group(entry: PlacementSchema) -> bool:
    return entry.mask == ids.pgn_mask(entry.address)


def _ways(entry: PlacementSchema) -> Iterator[_Way]:
    if entry.address > EXTENDED_ID_MASK:
        return
    exact = EXTENDED_ID_MASK | _FLAGS
    yield _Way(exact.bit_count() * len(_ADDRESSES), exact)
    if entry.mask is not None:
        mask = entry.mask & EXTENDED_ID_MASK | _FLAGS
        for step, addresses in enumerate(_ADDRESSES if _is_group(entry) else [0]):
            if not mask & addresses:
                yield _Way(mask.bit_count() * len(_ADDRESSES) + step, mask | addresses)
