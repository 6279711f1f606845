"""Between NumPy's strings and a text field's bytes, which have one more axis."""

import numpy as np

from bitlayout.columns.record_buffer import Array
from bitlayout.compiler.fast_forms import TextForm

_LAST_ASCII, _SPACE = 0x7F, ord(" ")


def strings(data: Array, form: TextForm) -> Array:
    matrix = nul_padded(data.reshape(-1, form.size), form)
    # A NumPy string is a uint32 for each character, which for ASCII is the byte itself.
    texts = matrix.astype(np.uint32).view(f"U{form.size}").reshape(-1)
    if matrix.max(initial=0) > _LAST_ASCII:
        others = _past_ascii(matrix)
        encoded = matrix[others].view(f"S{form.size}").reshape(-1).tolist()
        texts[others] = [text.decode(errors="surrogateescape") for text in encoded]
    return texts.reshape(data.shape[:-1])


def nul_padded(matrix: Array, form: TextForm) -> Array:
    """Each row with only NULs after its text."""
    if form.padding == "nul_terminated" and has_inner_nul(matrix, form).any():
        return np.asarray(matrix * np.logical_and.accumulate(matrix != 0, axis=1))
    if form.padding == "space_padded":
        return np.asarray(matrix * _up_to_the_last((matrix != 0) & (matrix != _SPACE)))
    return matrix


def padded_bytes(texts: Array, form: TextForm) -> tuple[Array, Array]:
    """A row of the field's bytes for each of flat U or S strings; and which may not fit."""
    if texts.dtype.kind == "U":
        texts = _utf8(texts, form.size + 1)
    given = np.ascontiguousarray(texts).view(np.uint8).reshape(len(texts), texts.itemsize)
    matrix = np.zeros((len(texts), form.size), np.uint8)
    matrix[:, : texts.itemsize] = given[:, : form.size]
    is_unfit = given[:, form.size :].any(axis=1) | has_inner_nul(matrix, form)
    if form.padding == "space_padded":
        matrix |= ~_up_to_the_last(matrix != 0) * np.uint8(_SPACE)
    return matrix, is_unfit


def has_inner_nul(matrix: Array, form: TextForm) -> Array:
    """Which rows a NUL would cut short."""
    found = np.zeros(len(matrix), bool)
    if form.padding == "nul_terminated":
        data = matrix.reshape(-1)
        follows_a_nul = np.zeros(len(data), bool)
        follows_a_nul[1:] = (data[:-1] == 0) & (data[1:] != 0)
        follows_a_nul[:: form.size] = False
        found[np.flatnonzero(follows_a_nul) // form.size] = True
    return found


def _utf8(texts: Array, too_long: int) -> Array:
    """A string that UTF-8 can't store gives one that is `too_long`."""
    length = texts.itemsize // 4
    characters = np.ascontiguousarray(texts).view(np.uint32).reshape(len(texts), length)
    encoded = characters.astype(np.uint8).view(f"S{length}").reshape(-1)
    if characters.max(initial=0) > _LAST_ASCII:
        others = _past_ascii(characters)
        longer = np.array([_encoded(text, too_long) for text in texts[others].tolist()])
        encoded = encoded.astype(np.result_type(encoded, longer))
        encoded[others] = longer
    return encoded


def _encoded(text: str, too_long: int) -> bytes:
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return b"?" * too_long


def _past_ascii(matrix: Array) -> Array:
    return np.flatnonzero((matrix > _LAST_ASCII).any(axis=1))


def _up_to_the_last(flags: Array) -> Array:
    """In each row, true from the start to the last flag.

    NumPy is slow along a short axis, so flags spread over the flat array: by 1, by 2, by 4.
    """
    rows, size = flags.shape
    flat = flags.flatten()
    to_the_end = np.tile(np.arange(size, 0, -1, dtype=np.min_scalar_type(-size - 1)), rows)
    for step in (1 << power for power in range((size - 1).bit_length())):
        flat[:-step] |= flat[step:] & (to_the_end[:-step] > step)
    return flat.reshape(rows, size)
