"""Compiles the source on standard input with DXC's library, and writes the container to standard output."""

import ctypes
import sys
import uuid
from ctypes import byref, c_size_t, c_void_p, c_wchar_p
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).parent))
from validate_dxil import (
    BLOB_POINTER,
    BLOB_SIZE,
    COMPILER,
    RESULT_INTERFACE,
    RESULT_OBJECT,
    Buffer,
    call,
    check,
    obtain,
)

COMPILE = 3
UTF8 = 65001


def main() -> None:
    library_path, *flags = sys.argv[1:]
    compiler = c_void_p()
    ctypes.CDLL(library_path).DxcCreateInstance(*(uuid.UUID(text).bytes_le for text in COMPILER), byref(compiler))
    source = sys.stdin.buffer.read()
    arguments = (c_wchar_p * len(flags))(*flags)
    buffer = Buffer(source, len(source), UTF8)
    result = obtain(compiler, COMPILE, byref(buffer), arguments, len(flags), None, uuid.UUID(RESULT_INTERFACE).bytes_le)
    check(result)
    blob = obtain(result, RESULT_OBJECT)
    start, size = call(blob, BLOB_POINTER, returns=c_void_p), call(blob, BLOB_SIZE, returns=c_size_t)
    sys.stdout.buffer.write(ctypes.string_at(start, size))


if __name__ == "__main__":
    main()
