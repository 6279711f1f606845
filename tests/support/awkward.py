"""A document whose names and text would break any export that trusted them."""

TEXT = 'a */ b /* c <script>alert(1)</script> """ \\ | [bold]x[/] ??/\n`y` \x1b[31m \u202e &amp;\\'
NAMES = [
    "a-b",
    "a_b",
    "a b",
    "A_B",
    "1P8",
    "if",
    "int",
    "class",
    "__x",
    "größe",
    "*/",
    "bl",
    "mode",
    "null",
]
LABELS = {"a b": 0, "a_b": 1, "None": 2, "name": 3, "<b>": 4, "true": 5, "null": 6, "real": 7}
AWKWARD = {
    "layouts": {
        "a.b": {
            "description": TEXT,
            "fields": {n: {"width": 8, "description": TEXT, "unit": TEXT} for n in NAMES},
        },
        "a_b": {
            "reset": 0,
            "fields": {
                "a-b": {"width": 3, "enum": LABELS},
                "if": {"when": {"a-b": ["<b>", "true"]}, "default": 1},
                "mode": {
                    "at": 8,
                    "type": "mode",
                    "when": {"a-b": "null"},
                    "default": {"if": "x y", "t": "12"},
                },
            },
        },
        "mode": {
            "fields": {
                "if": {"width": 8, "enum": {"x y": 2, "null": 3}, "default": "null"},
                "t": {"width": 16, "type": "text", "default": "no"},
                "f": {"type": "float16", "default": float("-inf"), "view": TEXT, "at": 24},
                "b": {"at": "55:40", "type": "bytes", "const": b"\x10\x00"},
            }
        },
        "int": {"fields": {"mode": {"type": "mode"}, "x": {"type": "mode", "count": 2}}},
    },
    "map": [
        {"name": name, "address": 4 * i, "layout": "mode"}
        for i, name in enumerate(["R[0]", "R_0", "*/"])
    ],
}
