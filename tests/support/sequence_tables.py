"""Rows of a sequential layout's table, put back in the form that the tests' model gives."""


def nested_values(layouts, name, row, read_binary, around=()):
    """`read_binary(layout's name, data)` gives the values of a layout inside itself."""
    values = {}
    for field, keys in layouts[name]["fields"].items():
        inner = {key[len(field) + 1 :]: cell for key, cell in row.items() if key.startswith(f"{field}.")}  # fmt: skip
        assert (field in row) != bool(inner), (field, row)
        cell = row[field] if field in row else inner if any(one is not None for one in inner.values()) else None  # fmt: skip
        values[field] = _value(layouts, keys, cell, read_binary, (*around, name))
    return without_nones(values)


def _value(layouts, keys, cell, read_binary, around, is_element=False):
    if cell is None:
        return None
    if not is_element and keys.keys() & {"count", "fill", "until"}:
        assert isinstance(cell, list)
        return tuple(_value(layouts, keys, one, read_binary, around, True) for one in cell)
    if "switch" in keys:
        cases = {str(key): case for key, case in keys["cases"].items()}
        assert cases.keys() <= cell.keys() <= cases.keys() | {"_"}
        given = [(cases.get(key, {}), one) for key, one in cell.items() if one is not None]
        assert len(given) <= 1
        return _value(layouts, *given[0], read_binary, around) if given else None
    if keys.get("type") in around:
        return without_nones(read_binary(keys["type"], cell))
    if keys.get("type") in layouts:
        return nested_values(layouts, keys["type"], cell, read_binary, around)
    if keys.get("type") == "text" and isinstance(cell, bytes):
        return cell.decode(errors="surrogateescape")
    return keys["enum"].get(cell) or int(cell) if "enum" in keys else cell


def without_nones(value):
    """A table has a null both for what is absent and for what has no value."""
    if isinstance(value, dict):
        return {name: without_nones(one) for name, one in value.items() if one is not None}
    return tuple(map(without_nones, value)) if isinstance(value, tuple | list) else value
