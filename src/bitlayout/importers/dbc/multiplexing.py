"""Which multiplexer each signal of a message depends on, and for which of its values."""

import re
from collections.abc import Mapping, Sequence

from bitlayout.importers.dbc.messages import Message, Signal

# A multiplexer's name, and inclusive ranges of its stored number, as SG_MUL_VAL_ states them.
Stated = tuple[str, list[tuple[int, int]]]

_VALUE = re.compile(r"m([0-9]{1,20})M?")


def link_multiplexers(message: Message, stated: Mapping[str, Sequence[Stated]]) -> None:
    """A signal that exists only at times, and doesn't say when, is in doubt."""
    signals = message.signals
    by_name = {signal.name: signal for signal in reversed(signals)}
    named = {name for links in stated.values() for name, _ in links}
    # Some files mark their one multiplexer with a small letter.
    multiplexers = [signal for signal in signals if signal.marker.endswith("M")] or [
        signal for signal in signals if signal.marker == "m"
    ]
    for signal in signals:
        if links := stated.get(signal.name):
            _link_as_stated(signal, links, by_name)
        elif value := _VALUE.fullmatch(signal.marker):
            others = [one for one in multiplexers if one is not signal]
            if len(others) == 1:
                signal.multiplexer = others[0]
                signal.multiplexer_ranges = [(int(value[1]), int(value[1]))]
            else:
                count = "several multiplexers" if others else "no multiplexer"
                signal.doubt = f"it is marked {signal.marker}, but its message has {count}"
        elif signal.marker not in ("", "M") and not (
            signal.marker == "m" and (signal.name in named or multiplexers == [signal])
        ):
            signal.doubt = f"it is marked {signal.marker}, which says no multiplexer value"


def _link_as_stated(signal: Signal, links: Sequence[Stated], by_name: dict[str, Signal]) -> None:
    name = links[0][0]
    if any(other != name for other, _ in links):
        signal.doubt = "SG_MUL_VAL_ gives it several multiplexers"
    elif by_name.get(name, signal) is signal:
        signal.doubt = f"its multiplexer {name} is no other signal of its message"
    else:
        signal.multiplexer = by_name[name]
        signal.multiplexer_ranges = [span for _, ranges in links for span in ranges]
