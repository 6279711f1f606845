"""The streams of a dialect: `mavlink` for a link, and `tlog` for a ground station's log."""

from collections.abc import Mapping

from bitlayout.importers.imported import Imported, Keys, Origin
from bitlayout.importers.mavlink.messages import CRC, Message

_V1, _V2 = 0xFE, 0xFD
_IN_V2 = {"magic": _V2}
_TIMESTAMP_BYTES = 8

_TIMESTAMP = {"width": 64, "byte_order": "big", "unit": "us", "description": "Since 1970 in UTC"}
_HEADER = {
    "magic": {
        "width": 8,
        "min": _V2,
        "max": _V1,
        "default": _V2,
        "display": "hex",
        "description": "0xFE in version 1, and 0xFD in version 2",
    },
    "len": {"width": 8, "unit": "bytes", "description": "Of the payload, as it was sent"},
    "incompat_flags": {
        "width": 8,
        "max": 1,
        "default": 0,
        "when": _IN_V2,
        "description": "1 if it is signed",
    },
    "compat_flags": {"width": 8, "when": _IN_V2},
    "seq": {"width": 8, "description": "Counts the sender's frames"},
    "sysid": {"width": 8, "description": "The sender's system"},
    "compid": {"width": 8, "description": "The sender's component"},
    # In two parts, so that `msgid` is one plain column for both versions.
    "msgid_low": {"width": 8},
    "msgid_high": {"width": 16, "when": _IN_V2},
    "msgid": {"value": f"msgid_low + (256 * msgid_high if magic == {_V2:#x} else 0)"},
}
_FOOTER = {
    "crc": {"width": 16, "display": "hex"},
    "signature": {
        "type": "bytes",
        "width": 8 * 13,
        "when": {"parent.incompat_flags": 1},
        "description": "The link's id, a timestamp and a hash, which is not verified",
    },
}


def add_streams(
    imported: Imported, messages: list[Message], bodies: Mapping[str, str], origin: Origin
) -> None:
    """`bodies` has the name of each message's layout."""
    packets = {message.name: _packet(message, bodies.get(message.name)) for message in messages}
    imported.add_stream("mavlink", _stream(packets, has_timestamps=False), origin)
    imported.add_stream("tlog", _stream(packets, has_timestamps=True), origin)


def _stream(packets: Mapping[str, Keys], has_timestamps: bool) -> Keys:
    lead = _TIMESTAMP_BYTES if has_timestamps else 0
    header = {"timestamp": _TIMESTAMP, **_HEADER} if has_timestamps else _HEADER
    around = f"{lead + 8} if magic == {_V1:#x} else {lead + 12} + 13 * incompat_flags"
    # The stream has no checksum of its own, since that of an unknown message can't be worked out.
    checksum = {"field": "crc", "algorithm": CRC, "start": lead + 1}
    return {
        "description": f"MAVLink 1 and 2{', each frame after its time' * has_timestamps}.",
        "header": {"sequential": True, "fields": header},
        "length": f"len + ({around})",
        "footer": {"sequential": True, "fields": _FOOTER},
        "packets": {
            name: keys | {"checksum": checksum | keys["checksum"]} for name, keys in packets.items()
        },
    }


def _packet(message: Message, body: str | None) -> Keys:
    keys: Keys = {
        "when": {"header.msgid": message.id, "header.msgid_low": message.id & 0xFF},
        # A sender with a newer dialect may add extensions.
        "rest": True,
        "checksum": {"suffix": f"{message.crc_extra:02x}"},
    }
    if body is None:
        return keys
    trim = f"1 if magic == {_V2:#x} else {message.base_size}"
    return keys | {"body": body, "pad": True, "trim": trim}
