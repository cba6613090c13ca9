"""Restricts itself and becomes a command. It runs as a script, and imports nothing of Pawl.

Arguments: the rules that landlock.py made, as JSON, and then the command. The numbers are those of the kernel's
linux/landlock.h, linux/seccomp.h and linux/filter.h. A "level" is what the kernel calls Landlock's ABI version.
"""

import ctypes
import errno
import json
import os
import struct
import sys
from typing import Any

LIBC = ctypes.CDLL(None, use_errno=True)
CREATE_RULESET, ADD_RULE, RESTRICT_SELF, IO_URING_SETUP = 444, 445, 446, 425  # the same on every processor
MACHINES = {"x86_64": (0xC000003E, 41), "aarch64": (0xC00000B7, 198)}  # its audit number, and that of socket()
PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS = 22, 38
DAC_OVERRIDE = 1 << 1  # the capability to pass a file's mode, though not Landlock's rules

EXECUTE, WRITE_FILE, READ_FILE, READ_DIR = 1, 2, 4, 8
MAKE_DEVICE, TRUNCATE, IOCTL_DEV, RESOLVE_UNIX = 1 << 6 | 1 << 11, 1 << 14, 1 << 15, 1 << 16
OF_A_FILE = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE | IOCTL_DEV | RESOLVE_UNIX
RIGHTS = {"list": READ_DIR, "read": EXECUTE | READ_FILE | READ_DIR, "write": ~MAKE_DEVICE}
# What each level adds.
FILE_RIGHTS = {2: (1 << 14) - 1, 3: TRUNCATE, 5: IOCTL_DEV, 9: RESOLVE_UNIX}
NETWORK_RIGHTS = {4: 1 << 1, 10: 1 << 3}  # connecting by TCP, and sending by UDP
SCOPES = {6: 0b11}  # abstract sockets and signals

AF_UNIX, AF_INET, AF_INET6, AF_NETLINK, SOCK_STREAM, SOCK_DGRAM, TCP, UDP = 1, 2, 10, 16, 1, 2, 6, 17
LOAD, AND, IF_EQUAL, IF_AT_LEAST, RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
NUMBER, ARCHITECTURE, FAMILY, TYPE, PROTOCOL = 0, 4, 16, 24, 32  # offsets in struct seccomp_data
ALLOW, REFUSE, UNKNOWN_CALL = 0x7FFF0000, 0x50000 | errno.EACCES, 0x50000 | errno.ENOSYS
X32_CALLS = 0x40000000

Instruction = tuple[int, int, int, int]  # the operation, how many to skip if true and if false, and the operand


def restrict(rules: dict[str, Any]) -> None:
    level = checked(LIBC.syscall(CREATE_RULESET, None, 0, 1))
    level = min(level, rules["level"] or level)
    if level < 2:
        raise OSError("this kernel's Landlock cannot move a file between folders")
    files, network, scopes = (
        sum(bits for since, bits in table.items() if since <= level) for table in (FILE_RIGHTS, NETWORK_RIGHTS, SCOPES)
    )
    network = network if rules["network"] else 0
    ruleset = checked(LIBC.syscall(CREATE_RULESET, struct.pack("QQQ", files, network, scopes), 24, 0))
    for path, how in rules["paths"]:
        allow_path(ruleset, path, RIGHTS[how] & files, RESOLVE_UNIX & files)
    for port in open_ports(**rules["network"]) if network else ():
        checked(LIBC.syscall(ADD_RULE, ruleset, 2, struct.pack("QQ", network, port), 0))
    checked(LIBC.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
    kept = DAC_OVERRIDE if rules["as_nobody"] else 0  # root keeps no special right
    checked(LIBC.capset(struct.pack("Ii", 0x20080522, 0), struct.pack("6I", kept, kept, kept, 0, 0, 0)))
    checked(LIBC.syscall(RESTRICT_SELF, ruleset, 0))
    if rules["filter"]:
        install(socket_filter(level, offline=bool(rules["network"])))


def allow_path(ruleset: int, path: str, rights: int, to_connect: int) -> None:
    try:
        descriptor = os.open(path, os.O_PATH)
    except OSError:
        return
    if not os.path.isdir(path):  # a socket that is named itself may be connected to
        rights = (rights | to_connect) & OF_A_FILE
    checked(LIBC.syscall(ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, descriptor), 0))
    os.close(descriptor)


def open_ports(open: list[int], ephemeral: list[int], taken: list[int]) -> set[int]:
    return set(range(ephemeral[0], ephemeral[1] + 1)).difference(taken).union(open)


def socket_filter(level: int, offline: bool) -> list[Instruction]:
    """A seccomp program that refuses each kind of socket which Landlock cannot restrict at this level."""
    if not (machine := MACHINES.get(os.uname().machine)):
        raise OSError(f"there is no socket filter for {os.uname().machine}")
    kinds: list[dict[int, int]] = [{FAMILY: AF_NETLINK}, *([{FAMILY: AF_UNIX}] if level >= 9 else [])]
    for family in (AF_INET, AF_INET6):
        kinds += [] if offline else [{FAMILY: family}]
        for since, type, protocol in ((4, SOCK_STREAM, TCP), (10, SOCK_DGRAM, UDP)):
            kinds += [{FAMILY: family, TYPE: type, PROTOCOL: each} for each in (0, protocol) if level >= since]
    program = [(LOAD, 0, 0, ARCHITECTURE), (IF_EQUAL, 1, 0, machine[0]), (RETURN, 0, 0, UNKNOWN_CALL)]
    program += [(LOAD, 0, 0, NUMBER), (IF_AT_LEAST, 0, 1, X32_CALLS), (RETURN, 0, 0, UNKNOWN_CALL)]
    program += [(IF_EQUAL, 0, 1, IO_URING_SETUP), (RETURN, 0, 0, UNKNOWN_CALL)]  # it can make sockets too
    program += [(IF_EQUAL, 1, 0, machine[1]), (RETURN, 0, 0, ALLOW)]
    for kind in kinds:
        rest = [(RETURN, 0, 0, ALLOW)]
        for field, value in kind.items():
            mask = 0xF if field == TYPE else 0xFFFFFFFF  # the type's higher bits are flags
            rest = [(LOAD, 0, 0, field), (AND, 0, 0, mask), (IF_EQUAL, 0, len(rest), value), *rest]
        program += rest
    return [*program, (RETURN, 0, 0, REFUSE)]


def install(program: list[Instruction]) -> None:
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *each) for each in program))
    checked(LIBC.prctl(PR_SET_SECCOMP, 2, struct.pack("HP", len(program), ctypes.addressof(code)), 0, 0))


def checked(result: int) -> int:
    if result < 0:
        raise OSError(os.strerror(ctypes.get_errno()))
    return result


if __name__ == "__main__":
    try:
        restrict(json.loads(sys.argv[1]))
    except OSError as error:
        sys.exit(f"Landlock cannot be used: {error}")
    os.execv(sys.argv[2], sys.argv[2:])
