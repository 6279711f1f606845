"""A bad schema reports all its problems at once."""

import bitlayout as bl

fields = {
    "speed": {"at": "7:0"},
    "gear": {"at": "9:6"},
    "mode": {"at": "11:10", "enum": {"ECO": 0, "SPORT": 4}},
    "lights": {"at": 12, "widht": 2},
}
try:
    bl.Codec({"fields": fields})
except bl.SchemaError as error:
    print(error)
