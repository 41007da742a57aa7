RWByteAddressBuffer data;
typedef row_major int2x3 RowMajor;
typedef column_major int2x3 ColumnMajor;

//--- matrix_orientation
// RUN(COLUMNS): %all -Wno-raw-buffer-layout
// RUN(ROWS): %all -Wno-raw-buffer-layout -Zpr
// RUN(ROWS): -spirv --wgpu -Wno-raw-buffer-layout -Zpr
#include "expect.hlsli"
[numthreads(1, 1, 1)] void main() {
    int2x3 value = { 1, 2, 3, 4, 5, 6 };
    row_major int2x3 declared = value;
    RowMajor list[2] = { value, value + 10 };
    data.Store<int2x3>(0, value);
    data.Store<RowMajor>(24, value);
    data.Store<ColumnMajor>(48, declared);
    data.Store(72, declared);
    data.Store(96, list);
    EXPECT(data.Load<int2x3>(opaque(0))._12, 2);
    EXPECT(data.Load<RowMajor>(opaque(24))._12, 2);
    EXPECT(data.Load<ColumnMajor>(opaque(48))._12, 2);
    typedef RowMajor RowMajorList[2];
    EXPECT(data.Load<RowMajorList>(opaque(96))[1]._12, 12);
}
// COLUMNS-BUFFER: data i32 1 4 2 5 3 6 1 2 3 4 5 6 1 4 2 5 3 6 1 2 3 4 5 6 1 2 3 4 5 6 11 12 13 14 15 16
// ROWS-BUFFER: data i32 1 2 3 4 5 6 1 2 3 4 5 6 1 4 2 5 3 6 1 2 3 4 5 6 1 2 3 4 5 6 11 12 13 14 15 16

//--- pragma_sets_orientation
// RUN: %all -Wno-raw-buffer-layout
#pragma pack_matrix(row_major)
[numthreads(1, 1, 1)] void main() {
    data.Store(0, int2x2(1, 2, 3, 4));
    data.Store(16, data.Load<int2x2>(0)._12);
}
// CHECK-BUFFER: data i32 1 2 3 4 2

//--- legacy_flag_forces_rows
// RUN: %all -fspv-use-legacy-buffer-matrix-order
[numthreads(1, 1, 1)] void main() {
    data.Store(0, int2x2(1, 2, 3, 4)); // dxil-warning {{stored by rows, but by columns in DXC}}
    data.Store(16, data.Load<int2x2>(0)._12);
}
// CHECK-BUFFER: data i32 1 2 3 4 2

//--- struct_occupies_sizeof_bytes
// RUN: -Wno-raw-buffer-layout
// RUN: -spirv {,--wgpu,-fvk-use-gl-layout,-fvk-use-dx-layout,-fvk-use-scalar-layout} -Wno-raw-buffer-layout
struct Base { int id; };
struct Item : Base { int3 bounds[2]; uint low : 4; uint high : 4; int2 tail; };
[numthreads(1, 1, 1)] void main() {
    Item item = { 1, 2, 3, 4, 5, 6, 7, 8, 0, 9, 10 };
    data.Store<Item>(sizeof(Item), item);
    data.Store<Item>(0, item);
    data.Store(2 * sizeof(Item), data.Load<Item>(sizeof(Item)).tail.y);
}
// CHECK-BUFFER: data i32 1 2 3 4 5 6 7 8 9 10 1 2 3 4 5 6 7 8 9 10 10

//--- warns_where_dxc_differs
// RUN: -T cs_6_2 %all -WX
struct Padded { int id; int4 bounds; };
struct Dense { int4 bounds; int4 more; };
[numthreads(1, 1, 1)] void main() {
    data.Store(0, data.Load<ColumnMajor>(64)._12); // dxil-warning {{loaded by columns, but by rows in DXC}}
    data.Store(4, data.Load<RowMajor>(64)._12); // spirv-warning {{accessed by rows, but by columns in DXC}}
    data.Store(8, data.Load<Padded>(64).id); // spirv-warning {{a member is at offset 4, but at offset 16 in DXC}}
    data.Store(16, data.Load<Dense>(64));
    data.Store(48, data.Load<int1x4>(64));
    data.Store<ColumnMajor>(128, 0);
}
