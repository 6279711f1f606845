"""Finds the registers among masks by their names alone, where nothing else in a header says."""

import re
from collections.abc import Iterator

from bitlayout.importers.c.macros.masks import Mask, prefixes, share_bits

_MOST_WORDS = 32
REGISTER_WORD = re.compile(
    r".*?(?:^|_)(?:CTRL|CTL|CONTROL|STAT|STS|STATUS|CFG|CONF|CONFIG|CSR|CR|SR|ISR|IER|IMR|ICR)\d*",
    re.IGNORECASE,
)


def registers_by_place(masks: dict[str, Mask], names: list[str]) -> Iterator[tuple[str, str]]:
    """Each field's stem and register, where an SDK lists the fields after their register.

    In ESP-IDF that is `X_REG`, and the fields' names don't show it. In pico-sdk it is `X_OFFSET`.
    """
    last = {"REG": "", "OFFSET": ""}
    for name in names:
        stem, _, word = name.rpartition("_")
        own = masks[stem].macros if stem in masks else []
        if word in last and (word == "OFFSET" or name not in masks):
            last[word] = stem
        elif word == "S" and {name, f"{stem}_V"} <= set(own) and last["REG"]:
            yield stem, last["REG"]
        elif word == "LSB" and f"{stem}_BITS" in own and last["OFFSET"] in (stem, *prefixes(stem)):
            yield stem, last["OFFSET"]


def grouped_by_prefix(masks: list[Mask]) -> dict[str, list[Mask]]:
    """Masks by the name of their register."""
    groups: dict[str, list[Mask]] = {}
    for first_word, members in _by_next_word(masks, 0).items():
        if first_word:
            _settle(first_word, 1, members, groups, has_neighbours=False)
        else:  # A name of one word is both the register's and the field's.
            groups |= {mask.stem: [mask] for mask in members}
    return groups


def _by_next_word(masks: list[Mask], words: int) -> dict[str, list[Mask]]:
    """By their prefix of one more word. Those with only one word to go are under ''."""
    parts: dict[str, list[Mask]] = {}
    for mask in masks:
        longer = prefixes(mask.stem)[::-1][words:]
        parts.setdefault(longer[0] if longer else "", []).append(mask)
    return parts


def _settle(
    prefix: str,
    words: int,
    masks: list[Mask],
    groups: dict[str, list[Mask]],
    *,
    has_neighbours: bool,
) -> None:
    """A prefix is a register's if the masks under it share no bits, and it is long enough.

    So `UART_CTRL_TX_EN` and `UART_CTRL_RX_EN` make `UART_CTRL`. With `UART_FIFO_LEVEL` beside
    them, `UART` is still no register: it is one word, and has no field of one word.
    """
    parts = _by_next_word(masks, words)
    direct = parts.pop("", [])
    holds_registers = any(REGISTER_WORD.fullmatch(longer) for longer in parts)
    is_long_enough = direct or (words > 1 and (has_neighbours or len(parts) > 1))
    is_register = REGISTER_WORD.fullmatch(prefix) or (is_long_enough and not holds_registers)
    if (is_register and not share_bits(mask.bits for mask in masks)) or words == _MOST_WORDS:
        groups.setdefault(prefix, []).extend(masks)
        return
    if direct:
        groups.setdefault(prefix, []).extend(direct)
    for longer, members in parts.items():
        is_one_more_field = direct and len(members) == 1 and not REGISTER_WORD.fullmatch(longer)
        if is_one_more_field and not any(other.bits & members[0].bits for other in direct):
            groups[prefix] += members
        else:
            _settle(longer, words + 1, members, groups, has_neighbours=len(parts) > 1)
