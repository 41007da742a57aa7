// RUN(TASK_EXT): -spirv -T as_6_5 -E amplify -fspv-target-env=vulkan1.2
// TASK_EXT-DAG: TaskEXT
// TASK_EXT-DAG: TaskPayloadWorkgroupEXT
// TASK_EXT-DAG: OpEmitMeshTasksEXT
// RUN(MESH_EXT): -spirv -T ms_6_5 -E mesh -fspv-target-env=vulkan1.2
// MESH_EXT-DAG: MeshEXT
// MESH_EXT-DAG: OpSetMeshOutputsEXT
// MESH_EXT-DAG: PrimitiveTriangleIndicesEXT
// MESH_EXT-DAG: %out_var_ID PerPrimitiveEXT
// RUN(TASK_NV): -spirv -T as_6_5 -E amplify
// TASK_NV-DAG: TaskNV
// TASK_NV-DAG: TaskCountNV
// TASK_NV-DAG: %out_var_scale Offset 16
// RUN(MESH_NV): -spirv -T ms_6_5 -E mesh
// MESH_NV-DAG: MeshNV
// MESH_NV-DAG: PrimitiveIndicesNV
// MESH_NV-DAG: %in_var_scale PerTaskNV
struct Payload { float4 centre; float scale; };
struct Vertex { float4 position : SV_Position; };
struct Primitive { uint id : ID; };

groupshared Payload shared_payload;

[numthreads(1, 1, 1)]
void amplify(uint group : SV_GroupID) {
  shared_payload.centre = group;
  shared_payload.scale = 2;
  DispatchMesh(2, 1, 1, shared_payload);
}

[numthreads(3, 1, 1)] [outputtopology("triangle")]
void mesh(uint i : SV_GroupIndex, in payload Payload task, out vertices Vertex corners[3], out indices uint3 faces[1],
          out primitives Primitive extras[1]) {
  SetMeshOutputCounts(3, 1);
  corners[i].position = task.centre + i * task.scale;
  faces[0] = uint3(0, 1, 2);
  extras[0].id = 7;
}
