"""Talk Modbus TCP. Only the data is given, and `pack` solves every length and count."""

import socket
import threading
from itertools import count
from pathlib import Path

import bitlayout as bl

MODBUS = bl.load(Path(__file__).with_suffix(".yaml"))
REQUESTS, RESPONSES = MODBUS.streams["requests"], MODBUS.streams["responses"]


def server(connection: socket.socket) -> None:
    registers = [0] * 8
    with connection, connection.makefile("rb") as incoming:
        for request in REQUESTS.frames(incoming):
            body = request.body
            span = slice(body.address, body.address + body.quantity)
            if request.name == "write_registers":
                registers[span] = body.values
                packet, values = "written", {"address": body.address, "quantity": body.quantity}
            else:
                packet, values = "registers", {"values": registers[span]}
            header = {"transaction": request.header.transaction, "unit": request.header.unit}
            connection.sendall(RESPONSES.pack(packet, values, header=header))


def main() -> None:
    ours, theirs = socket.socketpair()
    threading.Thread(target=server, args=[theirs]).start()
    with ours, ours.makefile("rb") as incoming:
        responses, transactions = RESPONSES.frames(incoming), count(1)

        def ask(packet: str, **values: object) -> bl.Frame:
            header = {"transaction": next(transactions), "unit": 17}
            request = REQUESTS.pack(packet, values, header=header)
            ours.sendall(request)
            response = next(responses)
            print("sent", request.hex(" "), "\ngot ", bytes(response).hex(" "))
            return response

        ask("write_registers", address=1, values=[10, 258])
        print("read", list(ask("read_registers", address=0, quantity=3).body.values))


if __name__ == "__main__":
    main()
