"""Gives an enum's numbers their places in a dictionary: the listed numbers first, then the rest.

With two bits and labels for 1 and 3, the numbers by place are 1, 3, 0, 2.
"""

from typing import Any

import numpy as np

from bitlayout.columns.column import Column
from bitlayout.columns.machine.vectors import Words, words
from bitlayout.columns.record_buffer import Array

_MOST_IN_A_TABLE = 1 << 17


def numbers_by_place(column: Column) -> Array | None:
    """Every number that an enum can hold, unless there are too many."""
    least, most = column.conversion.encoding.extent
    if most - least >= _MOST_IN_A_TABLE:
        return None
    numbers = np.arange(least, most + 1)
    is_listed = np.isin(numbers, list(column.conversion.label_of))
    return np.concatenate([numbers[is_listed], numbers[~is_listed]])


def place_type(column: Column) -> np.dtype[Any]:
    """The narrowest that can count the places, which Arrow needs in order to join dictionaries."""
    least, most = column.conversion.encoding.extent
    fitting = (kind for kind in (np.int8, np.int16) if most - least < np.iinfo(kind).max)
    return np.dtype(next(fitting, np.int32))


def place_of(column: Column, stored: Words) -> Words:
    """Without `numbers_by_place`, every unlisted number has the place after the last label's."""
    least, most = column.conversion.encoding.extent
    if (numbers := numbers_by_place(column)) is not None:
        return (stored - least).looked_up(np.argsort(numbers))
    listed = np.array(sorted(column.conversion.label_of))
    first, last = int(listed[0]), int(listed[-1])
    if last - first < _MOST_IN_A_TABLE:
        places = np.full(last - first + 2, len(listed))
        places[listed - first] = np.arange(len(listed))
        return (stored - first).looked_up(places)
    # Listed number k has 2 * k + 1 of these edges at or below it, and no other number has.
    edges = np.add.outer(listed - least, [0, 1]).ravel()
    places = np.full(len(edges) + 1, len(listed))
    places[1::2] = np.arange(len(listed))
    return words("search", stored - least, table=edges[edges <= most - least]).looked_up(places)
