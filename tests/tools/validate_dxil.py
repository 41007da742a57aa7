"""Checks DXIL containers with DXC's validator, and disassembles them.

Each request on standard input is a line with a size, then a container of that size. Each answer is a line with `valid`
or `invalid` and a size, then that much text: DXC's disassembly, or its error.

It is a separate process because the validator may abort, and a persistent one because DXC is slow to load.
"""

import ctypes
import sys
import uuid
from ctypes import byref, c_int32, c_size_t, c_uint32, c_void_p
from typing import Any

COMPILER = ("73e22d93-e6ce-47f3-b5bf-f0664f39c1b0", "228b4687-5a6a-4730-900c-9702b2203f54")
UTILS = ("6245d6af-66e0-48fd-80b4-4d271796748c", "4605c4cb-2019-492a-ada4-65f20bb7d67f")
VALIDATOR = ("8ca3e215-f728-4cf3-8cdd-88af917587a1", "a6e82bd2-1fd7-4826-9811-2857e797f49a")
RESULT_INTERFACE = "58346cda-dde7-4497-9461-6f87af5e0659"

# Indices in the COM method tables.
RELEASE = 2
BLOB_POINTER, BLOB_SIZE = 3, 4
RESULT_STATUS, RESULT_OBJECT, RESULT_ERRORS = 3, 4, 5
CREATE_BLOB, VALIDATE, DISASSEMBLE = 6, 3, 4


class DxcError(Exception):
    pass


class Buffer(ctypes.Structure):
    _fields_ = [("data", ctypes.c_char_p), ("size", c_size_t), ("code_page", c_uint32)]


def call(instance: c_void_p, slot: int, *arguments: Any, returns: Any = c_int32) -> Any:
    methods = ctypes.cast(instance, ctypes.POINTER(ctypes.POINTER(c_void_p)))[0]
    return ctypes.CFUNCTYPE(returns)(methods[slot])(instance, *arguments)


# The objects that were made for the current request.
owned: list[c_void_p] = []


def obtain(instance: c_void_p, slot: int, *arguments: Any) -> c_void_p:
    """Calls a method whose last parameter receives an object."""
    result = c_void_p()
    if call(instance, slot, *arguments, byref(result)) < 0:
        raise DxcError(b"DXC rejected the container")
    owned.append(result)
    return result


def contents(blob: c_void_p) -> bytes:
    start, size = call(blob, BLOB_POINTER, returns=c_void_p), call(blob, BLOB_SIZE, returns=c_size_t)
    return ctypes.string_at(start, size).rstrip(b"\0")


def check(result: c_void_p) -> None:
    status = c_int32()
    call(result, RESULT_STATUS, byref(status))
    if status.value < 0:
        raise DxcError(contents(obtain(result, RESULT_ERRORS)) or b"the validator failed and gave no reason")


def main() -> None:
    library = ctypes.CDLL(sys.argv[1])

    def create(identifiers: tuple[str, str]) -> c_void_p:
        instance = c_void_p()
        library.DxcCreateInstance(*(uuid.UUID(text).bytes_le for text in identifiers), byref(instance))
        return instance

    utils, validator, compiler = map(create, [UTILS, VALIDATOR, COMPILER])
    while size := sys.stdin.buffer.readline():
        container = sys.stdin.buffer.read(int(size))
        try:
            check(obtain(validator, VALIDATE, obtain(utils, CREATE_BLOB, container, len(container), 0), 0))
            buffer = Buffer(container, len(container), 0)
            result = obtain(compiler, DISASSEMBLE, byref(buffer), uuid.UUID(RESULT_INTERFACE).bytes_le)
            check(result)
            verdict, text = b"valid", contents(obtain(result, RESULT_OBJECT))
        except DxcError as error:
            verdict, text = b"invalid", error.args[0]
        while owned:
            call(owned.pop(), RELEASE)
        sys.stdout.buffer.write(b"%s %d\n%s" % (verdict, len(text), text))
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
