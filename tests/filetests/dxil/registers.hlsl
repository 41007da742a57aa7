//--- implicit_registers_skip_unused_resources
// RUN: -T ps_6_0
Texture2D unused, pair[2], fixed : register(t1), single, open[] : register(space1);
float4 main(int i : I) : SV_Target { return pair[i][i.xx] + fixed[i.xx] + single[i.xx] + open[i][i.xx]; }
// CHECK-COUNT-0: {{^}}; unused {{.}}
// CHECK-DAG: ; pair {{.*}} t2 {{.}}
// CHECK-DAG: ; fixed {{.*}} t1 {{.}}
// CHECK-DAG: ; single {{.*}} t0 {{.}}
// CHECK-DAG: t0,space1
