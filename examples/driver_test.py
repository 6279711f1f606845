"""Unit tests for a DMA driver, with no board: `python driver_test.py`, or run it under pytest.

A `SimulatedBus` stands in for the registers, and `codec.random` makes the descriptors.
"""

import random
import unittest

import bitlayout as bl

CHIP = bl.load(
    {
        "layouts": {
            "control": {
                "width": 32,
                "reset": 0x10,
                "fields": {"ENABLE": {"at": 0}, "BURST": {"at": "5:4"}},
            },
            "status": {
                "width": 32,
                "fields": {
                    "DONE": {"at": 0, "access": "w1c"},
                    "FAULT": {"at": 1, "access": "w1c"},
                    "BUSY": {"at": 8, "access": "ro"},
                },
            },
            "doorbell": {"width": 32, "fields": {"SLOT": {"at": "7:0", "access": "wo"}}},
            "descriptor": {
                "width": 64,
                "requires": ["address % 4096 + length <= 4096", "length % unit == 0"],
                "fields": {
                    "address": {"at": "31:4", "scale": 16},
                    "length": {"at": "43:32", "offset": 1},
                    "unit": {"at": "50:48", "enum": {"BYTE": 1, "HALF": 2, "WORD": 4}},
                    "owned": {"at": 63, "type": "bool"},
                },
            },
        },
        "map": [
            {"name": "DMA.CONTROL", "address": 0x4002_0000, "layout": "control"},
            {"name": "DMA.STATUS", "address": 0x4002_0004, "layout": "status"},
            {"name": "DMA.DOORBELL", "address": 0x4002_0008, "layout": "doorbell"},
        ],
    }
)
DESCRIPTOR = CHIP["descriptor"]
SLOTS = 4


class Driver:
    """The code under test. On a board, it would be given another bus."""

    def __init__(self, bus, ring):
        self.dma, self.ring, self.slot = bl.Device(CHIP, bus).DMA, ring, 0
        self.dma.CONTROL.modify(ENABLE=1)

    def transfer(self, job):
        if self.dma.STATUS.read().BUSY:
            raise BlockingIOError("the engine is busy")
        DESCRIPTOR.pack_into(self.ring, self.slot * DESCRIPTOR.size, job, owned=True)
        self.dma.DOORBELL.write(SLOT=self.slot)
        self.slot = (self.slot + 1) % SLOTS
        if not self.dma.STATUS.read().DONE:
            raise TimeoutError("the engine did not finish")
        self.dma.STATUS.modify(DONE=1)


class Engine(bl.SimulatedBus):
    """The bus obeys each field's access. This adds the engine's answer to its doorbell."""

    def __init__(self, ring):
        super().__init__(CHIP)
        self.ring, self.jobs = ring, []

    def write(self, address, size, value):
        super().write(address, size, value)
        if self.accesses[-1].register == "DMA.DOORBELL":
            slot = self.peek("DMA.DOORBELL").SLOT
            self.jobs.append(DESCRIPTOR.unpack_from(self.ring, slot * DESCRIPTOR.size))
            self.poke("DMA.STATUS", DONE=1)


class DriverTest(unittest.TestCase):
    def setUp(self):
        ring = bytearray(SLOTS * DESCRIPTOR.size)
        self.engine, self.rng = Engine(ring), random.Random(1)
        self.driver = Driver(self.engine, ring)

    def test_starting_keeps_the_burst_size(self):
        control = self.engine.peek("DMA.CONTROL")
        assert (control.ENABLE, control.BURST) == (1, 1)

    def test_any_valid_job_reaches_the_engine(self):
        jobs = [DESCRIPTOR.random(self.rng, owned=False) for _ in range(50)]
        for job in jobs:
            self.driver.transfer(job)
        handed_over = [DESCRIPTOR.pack(job, owned=True) for job in jobs]
        assert [bytes(job) for job in self.engine.jobs] == handed_over

    def test_a_fault_is_not_cleared_with_done(self):
        self.engine.poke("DMA.STATUS", FAULT=1)
        self.driver.transfer(DESCRIPTOR.random(self.rng))
        status = self.engine.peek("DMA.STATUS")
        assert (status.DONE, status.FAULT) == (0, 1)

    def test_a_busy_engine_is_left_alone(self):
        self.engine.poke("DMA.STATUS", BUSY=1)
        self.engine.accesses.clear()
        with self.assertRaises(BlockingIOError):
            self.driver.transfer(DESCRIPTOR.random(self.rng))
        assert [access.kind for access in self.engine.accesses] == ["read"]


if __name__ == "__main__":
    unittest.main()
