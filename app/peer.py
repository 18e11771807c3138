"""Which account on this machine a connection comes from. Linux alone can tell."""

import ipaddress
import os
import socket
import struct
import sys

from cachetools import LRUCache

Address = tuple[str, int]
_SOCK_DIAG, _BY_FAMILY, _REQUEST = 4, 20, 1  # see sock_diag(7)
_OWNER_AT = 80  # in the answer: its header, and `inet_diag_msg` up to the uid and the inode
_seen = LRUCache[int, tuple[Address, bool]](1024)


def is_stranger(client: Address, server: Address) -> bool:
    """Whether the other end is neither this account nor root. A proxy has an account of its own.

    The server keeps one `client` tuple for each connection, so that is asked about once.
    """
    if (known := _seen.get(id(client))) is None:
        known = _seen[id(client)] = client, _ask(client, server)  # held, so its id stays its own
    return known[1]


def _ask(client: Address, server: Address) -> bool:
    if sys.platform != "linux":
        return False
    ends = [ipaddress.ip_address(host).packed for host, _ in (client, server)]
    family = socket.AF_INET if len(ends[0]) == 4 else socket.AF_INET6
    wanted = struct.pack("=BBxxi", family, socket.IPPROTO_TCP, -1)
    wanted += struct.pack("!HH16s16sIq", client[1], server[1], *ends, 0, -1)
    try:
        with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _SOCK_DIAG) as kernel:
            kernel.send(
                struct.pack("=IHHII", 16 + len(wanted), _BY_FAMILY, _REQUEST, 0, 0) + wanted
            )
            answer = kernel.recv(4096)
    except OSError:  # a sandbox may forbid the question
        return False
    if struct.unpack_from("=H", answer, 4)[0] != _BY_FAMILY:
        return False
    owner, inode = struct.unpack_from("=II", answer, _OWNER_AT)
    return not inode or owner not in (0, os.geteuid())  # a socket that is closed has no owner
