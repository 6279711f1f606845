"""CAN traffic as a table for each message, through a catalog's map."""

import os
from typing import Any

from bitlayout.captures.tables import Errors, Tables, joined
from bitlayout.codec.catalog import Catalog
from bitlayout.extras import require

__all__ = ["read_log", "split"]


def read_log(
    path: str | os.PathLike[str],
    catalog: Catalog,
    *,
    errors: Errors = "raise",
    labels: bool = False,
    channel: str | int | None = None,
) -> Tables:
    """A log's frames, by message. The extension gives the format; by default it is candump's."""
    require("pyarrow", "can", "reading a CAN log")
    from bitlayout.can.logs import pieces

    found = pieces(path, catalog, errors=errors, labels=labels, channel=channel)
    return joined(found, [entry.name for entry in catalog.schema.map])


def split(
    catalog: Catalog,
    ids: Any,
    payloads: Any,
    *,
    times: Any = None,
    extended: Any = None,
    errors: Errors = "raise",
    labels: bool = False,
) -> Tables:
    """Frames that are already in columns, by message.

    `payloads` is a column of bytes or a 2-D array. `extended` is a column or one bool; by default
    an id is extended if it is past 11 bits.
    """
    require("pyarrow", "can", "splitting CAN frames")
    from bitlayout.can.columns import frames_of
    from bitlayout.can.dispatch import Dispatcher

    dispatcher = Dispatcher(catalog, errors, labels)
    matched = dispatcher.matched(frames_of(ids, payloads, times, extended))
    return joined(dispatcher.pieces([matched]), dispatcher.names)
