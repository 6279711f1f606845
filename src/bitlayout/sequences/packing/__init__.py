"""Packing a sequential record: draft what is given, solve the rest, write it, and read it back.

Each part gets a draft from what is given, and a number that is not given is an unknown. Each size,
count, condition and equality is a task that waits until it can be worked out; arithmetic on
unknowns stays linear, or waits too. When every task waits, the solver gives way on one thing, in
the order of `Resort`. The bytes are then written, sealed, and walked again, to see that they read
back as drafted. An edit is the same with the old parts as its base, or a write in place if nothing
can move.

The packer in C has no solver. It hands the call back here if its order might have changed the
answer, as when a later size would have set a field that it has left at its default. It reads its
bytes back whenever a rule, padding or a condition could make them read differently.
"""
