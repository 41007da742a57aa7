"""Prints what DXC's library reads from standard input: the sources in a PDB, or the reflection of a container."""

import ctypes
import sys
import uuid
from ctypes import byref, c_char_p, c_uint32, c_void_p
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).parent))
from validate_dxil import CREATE_BLOB, UTILS, Buffer, call, contents, obtain

PDB_UTILS = ("54621dfb-f2ce-457e-ae8c-ec355faeec7c", "4315d938-f369-4f93-95a2-252017cc3807")
SHADER_REFLECTION = "5a58797d-a72c-478d-8ba2-efc6b0efe88e"

# Indices in the COM method tables. Constant buffers, variables and types start with their description and their child.
LOAD, SOURCE_COUNT, SOURCE, SOURCE_NAME = 3, 4, 5, 6
CREATE_REFLECTION = 13
CONSTANT_BUFFER, BINDING = 4, 6
DESCRIBE, CHILD, MEMBER_NAME = 0, 1, 3


class Description(ctypes.Structure):
    """Holds any of the `D3D12_SHADER_…_DESC` structs that start with a name."""

    _fields_ = [("name", c_char_p), ("words", c_uint32 * 16)]


def print_type(name: str, shape: c_void_p) -> None:
    words = (c_uint32 * 16)()
    call(shape, DESCRIBE, words)
    kind, scalar, rows, columns, elements, members, offset = words[:7]
    print(f"type {name} class={kind} scalar={scalar} {rows}x{columns} elements={elements} offset={offset}")
    for index in range(members):
        member = call(shape, MEMBER_NAME, index, returns=c_char_p).decode()
        print_type(f"{name}.{member}", c_void_p(call(shape, CHILD, index, returns=c_void_p)))


def print_reflection(reflection: c_void_p) -> None:
    item, index = Description(), 0
    while call(reflection, BINDING, index, byref(item)) >= 0:
        kind, register, count, flags, result, dimension, samples, space = item.words[:8]
        print(f"binding {item.name.decode()} kind={kind} register={register} space={space} count={count}", end=" ")
        print(f"flags={flags} result={result} dimension={dimension} samples={samples}")
        index += 1
    for number in range(index):
        buffer = c_void_p(call(reflection, CONSTANT_BUFFER, number, returns=c_void_p))
        if call(buffer, DESCRIBE, byref(item)) < 0:
            break
        print(f"buffer {item.name.decode()} size={item.words[2]}")
        for index in range(item.words[1]):
            variable = c_void_p(call(buffer, CHILD, index, returns=c_void_p))
            call(variable, DESCRIBE, byref(item))
            offset, size, flags = item.words[:3]
            print(f"variable {item.name.decode()} offset={offset} size={size} {'used' if flags & 2 else 'unused'}")
            print_type(item.name.decode(), c_void_p(call(variable, CHILD, returns=c_void_p)))


def print_sources(reader: c_void_p, blob: c_void_p) -> None:
    if call(reader, LOAD, blob) < 0:
        sys.exit("DXC rejected the PDB")
    count = c_uint32()
    call(reader, SOURCE_COUNT, byref(count))
    for index in range(count.value):
        # Names are wide strings, and in the tests of ASCII.
        name = contents(obtain(reader, SOURCE_NAME, index)).replace(b"\0", b"").decode()
        print(f"source {name}:", contents(obtain(reader, SOURCE, index)).decode())


def main() -> None:
    library, data = ctypes.CDLL(sys.argv[1]), sys.stdin.buffer.read()

    def create(identifiers: tuple[str, str]) -> c_void_p:
        instance = c_void_p()
        library.DxcCreateInstance(*(uuid.UUID(text).bytes_le for text in identifiers), byref(instance))
        return instance

    if data.startswith(b"DXBC"):
        buffer, interface = Buffer(data, len(data), 0), uuid.UUID(SHADER_REFLECTION).bytes_le
        print_reflection(obtain(create(UTILS), CREATE_REFLECTION, byref(buffer), interface))
    else:
        print_sources(create(PDB_UTILS), obtain(create(UTILS), CREATE_BLOB, data, len(data), 0))


if __name__ == "__main__":
    main()
