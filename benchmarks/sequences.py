"""One record of varying size, with its solving and checks, against compiled construct."""

from harness import best_seconds, compare, comparison_table, describe_machine, duration, row, table
from protocols import Protocol, dns, mqtt, report, usb


def against_construct(protocol: Protocol, targets: tuple[float | None, float | None]) -> None:
    name, codec, given, peer = protocol
    data = codec.pack(given)
    parsed = peer.parse(data)
    if peer.build(parsed) != data or codec.pack(codec.unpack_dict(data)) != data:
        raise SystemExit(f"construct gave another {name}")
    scope = {"codec": codec, "peer": peer, "data": data, "given": given, "parsed": parsed}
    calls = ("unpack_dict(data)", "parse(data)"), ("pack(given)", "build(parsed)")
    for (ours, theirs), target in zip(calls, targets, strict=True):
        own, other = best_seconds(f"codec.{ours}", f"peer.{theirs}", scope=scope)
        compare(f"{name} of {len(data)} bytes, `{ours}`", own, "construct, compiled", other, target)


def growth() -> None:
    table("Options in a report", "`unpack_dict`, for each", "`pack`, for each")
    for count in (300, 3_000, 30_000, 300_000):
        _, codec, given, _ = report(count)
        scope = {"codec": codec, "given": given, "data": codec.pack(given)}
        times = best_seconds("codec.unpack_dict(data)", "codec.pack(given)", scope=scope, rounds=5)
        row(f"{count:,}", *(duration(seconds / count) for seconds in times))


if __name__ == "__main__":
    describe_machine()
    comparison_table()
    against_construct(report(), (8, 15))
    for other in (dns(), usb(), mqtt()):
        against_construct(other, (None, None))
    growth()
