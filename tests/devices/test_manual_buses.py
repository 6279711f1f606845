"""The buses that the manual prints, run on their real libraries over mock hardware."""

import re
from unittest import mock

import pytest
from support import ROOT

import bitlayout as bl


def from_the_manual(name):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/devices.md").read_text(), re.DOTALL)
    [block] = [block for block in blocks if f"class {name}" in block]
    scope = {}
    exec(block, scope)
    return scope[name]


def device(bus, address, width):
    layouts = {"r": {"fields": {"V": {"width": width}}}}
    place = {"name": "R", "address": address, "layout": "r"}
    return bl.Device(bl.load({"layouts": layouts, "map": [place]}), bus)


@pytest.fixture
def i2c(monkeypatch):
    """An SMBus, and each transfer that it asks of the kernel."""
    smbus2, transfers = pytest.importorskip("smbus2"), []

    def ioctl(file, request, data):
        transfers.append([])
        for message in data.msgs[: data.nmsgs]:
            if message.flags:  # A read.
                for i in range(message.len):
                    message.buf[i] = 0xA0 + i
            transfers[-1].append((message.addr, message.flags, bytes(message).hex()))

    monkeypatch.setattr(smbus2.smbus2, "ioctl", ioctl)
    return smbus2.SMBus(), transfers


@pytest.mark.parametrize(
    ("address", "size", "sent"), [(0x12, 1, "12"), (0x12, 2, "0012"), (0x3008, 2, "3008")]
)
def test_i2c_sends_the_whole_address(i2c, address, size, sent):
    smbus, transfers = i2c
    register = device(from_the_manual("I2cBus")(smbus, 0x40, size), address, 16).R
    assert register.modify(V=0x0102).V == 0xA0A1
    assert transfers == [[(0x40, 0, sent), (0x40, 1, "a0a1")], [(0x40, 0, f"{sent}0102")]]


def test_i2c_does_not_cut_an_address_short(i2c):
    smbus, transfers = i2c
    with pytest.raises(ValueError, match="address_size"):
        device(from_the_manual("I2cBus")(smbus, 0x40), 0x3008, 8).R.write(V=1)
    assert transfers == []


class QueuingProbe:
    """As a CMSIS-DAP probe does, it holds writes back until a read or a flush."""

    ADDRESS, DATA, IDENTITY = 0x04, 0x0C, 0xFC

    def __init__(self):
        self.memory, self._registers, self._queue = {}, {self.IDENTITY: 0x24770011}, []

    def write_ap(self, register, value):
        self._queue.append((register & 0xFF, value))

    def read_ap(self, register, now=True):
        self.flush()
        value = self._registers.get(register & 0xFF, 0)
        if register & 0xFF == self.DATA:
            value = self.memory.get(self._registers[self.ADDRESS], 0)
        return value if now else lambda: value

    def flush(self):
        while self._queue:
            register, value = self._queue.pop(0)
            self._registers[register] = value
            if register == self.DATA:
                self.memory[self._registers[self.ADDRESS]] = value


def test_a_write_through_pyocd_has_arrived_when_it_returns(tmp_path):
    pytest.importorskip("pyocd")
    from pyocd.core.session import Session
    from pyocd.coresight.ap import AccessPort, APv1Address
    from pyocd.coresight.cortex_m import CortexM

    hardware = QueuingProbe()
    probe = mock.MagicMock(
        write_ap=hardware.write_ap, read_ap=hardware.read_ap, flush=hardware.flush
    )
    probe.create_associated_board.return_value = probe.associated_board_info = None
    probe.get_memory_interface_for_ap.return_value = None
    session = Session(probe, target_override="cortex_m", no_config=True, project_dir=str(tmp_path))
    target = session.target
    target.dp._probe_managed_ap_select = True
    target.add_core(
        CortexM(session, AccessPort.create(target.dp, APv1Address(0)), target.memory_map)
    )

    register = device(from_the_manual("ProbeBus")(target), 0x4000_1000, 32).R
    register.write(V=0x1234)
    assert hardware.memory == {0x4000_1000: 0x1234}
    assert register.read().V == 0x1234
