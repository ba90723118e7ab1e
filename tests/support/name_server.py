# SPDX-License-Identifier: MIT
"""A name server on the virtual board's Ethernet, which knows a single name."""

import socket
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ADDRESS = "10.0.2.53"
_IP = socket.inet_aton(ADDRESS)
_MAC = bytes.fromhex("020000000053")
_ARP, _IPV4, _UDP, _TYPE_A = b"\x08\x06", b"\x08\x00", 17, b"\0\1"


def _dns(query: bytes, name: str, address: str) -> bytes:
    """RFC 1035, 4.1. Any other question gets no record."""
    question = query[12:]
    labels = b"".join(bytes([len(part)]) + part.encode() for part in [*name.split("."), ""])
    known = question.startswith(labels + _TYPE_A)
    record = struct.pack("!3HIH", 0xC00C, 1, 1, 60, 4) + socket.inet_aton(address)
    return query[:2] + struct.pack("!5H", 0x8180, 1, known, 0, 0) + question + record * known


def _udp(request: bytes, payload: bytes) -> bytes:
    header = struct.pack("!2B3H2BH", 0x45, 0, 28 + len(payload), 0, 0, 64, _UDP, 0)
    header += _IP + request[12:16]
    checksum = -sum(struct.unpack("!10H", header)) % 0xFFFF
    header = header[:10] + struct.pack("!H", checksum) + header[12:]
    ports = request[22:24] + request[20:22]
    return header + ports + struct.pack("!2H", 8 + len(payload), 0) + payload


def _reply(frame: bytes, name: str, address: str) -> bytes | None:
    header, kind, packet = frame[6:12] + _MAC + frame[12:14], frame[12:14], frame[14:]
    if kind == _ARP and packet[24:28] == _IP:
        return header + packet[:6] + b"\0\2" + _MAC + _IP + packet[8:18]
    if kind == _IPV4 and packet[9] == _UDP and packet[16:20] == _IP:
        query = packet[28 : int.from_bytes(packet[2:4], "big")]
        return header + _udp(packet, _dns(query, name, address))
    return None


@contextmanager
def serving(directory: Path, name: str, address: str) -> Iterator[list[str]]:
    """Yields QEMU's options for a netdev called `names`, at whose far end the server listens."""
    ours, qemus = directory / "server", directory / "qemu"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as wire:
        wire.bind(str(ours))

        def serve() -> None:
            while frame := wire.recv(2048):
                if reply := _reply(frame, name, address):
                    wire.sendto(reply, str(qemus))

        thread = threading.Thread(target=serve)
        thread.start()
        ends = f"local.type=unix,local.path={qemus},remote.type=unix,remote.path={ours}"
        try:
            yield ["-netdev", f"dgram,id=names,{ends}"]
        finally:
            wire.sendto(b"", str(ours))
            thread.join()
