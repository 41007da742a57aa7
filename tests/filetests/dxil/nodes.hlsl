// RUN(OPT): -T lib_6_8
// RUN: -T lib_6_8 -Od
// OPT-DAG: getNodeRecordPtr
// OPT-DAG: indexNodeHandle
// OPT-DAG: barrierByNodeRecordHandle
struct Grid { uint3 size : SV_DispatchGrid; float2 origin; };
struct Item { uint id; float weights[3]; };

[Shader("node")] [NodeLaunch("broadcasting")] [NodeMaxDispatchGrid(4, 1, 1)] [NumThreads(4, 1, 1)]
void spread(RWDispatchNodeInputRecord<Grid> grid, [MaxRecords(4)] NodeOutput<Item> items,
            [MaxRecords(2)] [NodeArraySize(3)] NodeOutputArray<Item> bins, [MaxRecords(1)] EmptyNodeOutput done,
            uint id : SV_GroupIndex) {
    ThreadNodeOutputRecords<Item> mine = items.GetThreadNodeOutputRecords(1);
    mine.Get().weights[id] = grid.Get().origin.y;
    mine.OutputComplete();
    InterlockedAdd(grid.Get().size.x, 1);
    GroupNodeOutputRecords<Item> ours = bins[1].GetGroupNodeOutputRecords(2);
    ours[1].id = items.IsValid();
    Barrier(ours, GROUP_SCOPE);
    ours.OutputComplete();
    done.GroupIncrementOutputCount(1);
}
