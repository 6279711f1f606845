"""Build a ring of NVMe commands in place, in mapped memory."""

import mmap

import bitlayout as bl

SLOTS = 8
entry = bl.load("nvme")["submission_entry"]

with mmap.mmap(-1, SLOTS * entry.size) as ring:
    for slot in range(SLOTS):
        entry.pack_into(
            ring, slot * entry.size, opcode="READ", cid=slot, nsid=1, slba=8 * slot, nlb=8
        )

    last = entry.overlay(ring, (SLOTS - 1) * entry.size)
    last.fua = True
    print(f"dword 12 of the last command: {last.cdw[2]:#010x}")
    del last  # A mapping can't be closed while a record overlays it.

    print("first blocks:", [command.slba for command in entry.iter_unpack(ring)])
