"""CAN identifiers, for the importer and the reader of logs."""

STANDARD_ID_MASK = (1 << 11) - 1
EXTENDED_ID_MASK = (1 << 29) - 1

_FIRST_BROADCAST_FORMAT = 240
_PGN_MASK, DESTINATION_MASK, SOURCE_MASK = 0x03FFFF00, 0x0000FF00, 0x000000FF
# No node has this source address, or the one above it, so files use them for "any sender".
NO_SOURCE = 0xFE


def pgn_mask(frame_id: int) -> int:
    """The bits of a J1939 id that name its parameter group.

    An id is a priority (3 bits), a page (2), a format (8), a byte, and the source address (8). That
    byte belongs to the group's number in a broadcast format, and is a destination in any other.
    """
    is_broadcast = (frame_id >> 16) & 0xFF >= _FIRST_BROADCAST_FORMAT
    return _PGN_MASK if is_broadcast else _PGN_MASK & ~DESTINATION_MASK
