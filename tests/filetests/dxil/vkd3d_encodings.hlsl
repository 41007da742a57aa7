// vkd3d reads only the encodings that DXC writes.
RWBuffer<float> output;

//--- no_precise_flag_on_stores
// RUN: -T cs_6_0 -Gis
[numthreads(1, 1, 1)] void main() { output[0] = sqrt(output[1]); }
// CHECK: @dx.op.unary.f32({{.*}}!dx.precise
// CHECK-NOT: call void {{.*}}!dx.precise

//--- static_scalar_is_an_array
// RUN: -T lib_6_3
static float total = 2;
export void add_to_total() { total += output[0]; }
export float get_total() { return total; }
// CHECK: internal global [1 x float]

//--- constant_address_in_two_functions
// RUN: -T lib_6_3
groupshared float values[4];
export void store_value(float value) { values[1] = value; }
export float load_value() { return values[2] + values[1]; }
// CHECK: store float %0, float addrspace(3)* getelementptr inbounds ({{.*}}, i32 0, i32 1)
// CHECK: load float, float addrspace(3)* getelementptr inbounds ({{.*}}, i32 0, i32 2)
// CHECK: load float, float addrspace(3)* getelementptr inbounds ({{.*}}, i32 0, i32 1)
