//--- texture_1d
// RUN: -T ps_6_8 -Wno-conversion %both
SamplerState s; SamplerComparisonState c; Texture1D t;
float4 main(float4 coords : AT, nointerpolation int4 index : INDEX) : SV_Target {
    float4 sum = 0; uint status = 0, w, h, d, n; sum += t.Sample(s, coords);
sum += t.Sample(s, coords, 1, 1.0, status);
sum += t.SampleBias(s, coords, 0.5, 1);
sum += t.SampleLevel(s, coords, 2, 1, status);
sum += t.SampleGrad(s, coords, coords, coords, 1, 1.0);
sum += t.CalculateLevelOfDetail(s, coords);
sum += t.CalculateLevelOfDetailUnclamped(s, coords);
sum += t.SampleCmp(c, coords, 0.5, 1);
sum += t.SampleCmpLevelZero(c, coords, 0.5, 1, status);
sum += t.SampleCmpLevel(c, coords, 0.5, 1, 1);
sum += t.SampleCmpBias(c, coords, 0.5, 1, 1);
sum += t.SampleCmpGrad(c, coords, 0.5, coords, coords, 1);
sum += t.Load(index);
sum += t.Load(index, 1, status);
t.GetDimensions(w); sum += w; t.GetDimensions(1, w, n); sum += w + n;
    return sum + CheckAccessFullyMapped(status);
}
// SPIRV-DAG: OpImageQueryLod
// SPIRV-DAG: OpImageQueryLevels
// SPIRV-DAG: OpImageSparseSampleExplicitLod

//--- texture_1d_array
// RUN: -T ps_6_8 -Wno-conversion %both
SamplerState s; SamplerComparisonState c; Texture1DArray t;
float4 main(float4 coords : AT, nointerpolation int4 index : INDEX) : SV_Target {
    float4 sum = 0; uint status = 0, w, h, d, n; sum += t.Sample(s, coords);
sum += t.Sample(s, coords, 1, 1.0, status);
sum += t.SampleBias(s, coords, 0.5, 1);
sum += t.SampleLevel(s, coords, 2, 1, status);
sum += t.SampleGrad(s, coords, coords, coords, 1, 1.0);
sum += t.CalculateLevelOfDetail(s, coords);
sum += t.CalculateLevelOfDetailUnclamped(s, coords);
sum += t.SampleCmp(c, coords, 0.5, 1);
sum += t.SampleCmpLevelZero(c, coords, 0.5, 1, status);
sum += t.SampleCmpLevel(c, coords, 0.5, 1, 1);
sum += t.SampleCmpBias(c, coords, 0.5, 1, 1);
sum += t.SampleCmpGrad(c, coords, 0.5, coords, coords, 1);
sum += t.Load(index);
sum += t.Load(index, 1, status);
t.GetDimensions(w, d); sum += w; t.GetDimensions(1, w, d, n); sum += w + n;
    return sum + CheckAccessFullyMapped(status);
}
// SPIRV-DAG: OpImageQueryLod
// SPIRV-DAG: OpImageQueryLevels
// SPIRV-DAG: OpImageSparseSampleExplicitLod

//--- texture_2d
// RUN: -T ps_6_8 -Wno-conversion %both
SamplerState s; SamplerComparisonState c; Texture2D t;
float4 main(float4 coords : AT, nointerpolation int4 index : INDEX) : SV_Target {
    float4 sum = 0; uint status = 0, w, h, d, n; sum += t.Sample(s, coords);
sum += t.Sample(s, coords, 1, 1.0, status);
sum += t.SampleBias(s, coords, 0.5, 1);
sum += t.SampleLevel(s, coords, 2, 1, status);
sum += t.SampleGrad(s, coords, coords, coords, 1, 1.0);
sum += t.CalculateLevelOfDetail(s, coords);
sum += t.CalculateLevelOfDetailUnclamped(s, coords);
sum += t.SampleCmp(c, coords, 0.5, 1);
sum += t.SampleCmpLevelZero(c, coords, 0.5, 1, status);
sum += t.SampleCmpLevel(c, coords, 0.5, 1, 1);
sum += t.SampleCmpBias(c, coords, 0.5, 1, 1);
sum += t.SampleCmpGrad(c, coords, 0.5, coords, coords, 1);
sum += t.Load(index);
sum += t.Load(index, 1, status);
sum += t.Gather(s, coords, 1);
sum += t.GatherAlpha(s, coords, 1, status);
sum += t.GatherCmp(c, coords, 0.5, 1);
t.GetDimensions(w, h); sum += w; t.GetDimensions(1, w, h, n); sum += w + n;
    return sum + CheckAccessFullyMapped(status);
}
// SPIRV-DAG: OpImageQueryLod
// SPIRV-DAG: OpImageQueryLevels
// SPIRV-DAG: OpImageSparseSampleExplicitLod

//--- texture_2d_array
// RUN: -T ps_6_8 -Wno-conversion %both
SamplerState s; SamplerComparisonState c; Texture2DArray t;
float4 main(float4 coords : AT, nointerpolation int4 index : INDEX) : SV_Target {
    float4 sum = 0; uint status = 0, w, h, d, n; sum += t.Sample(s, coords);
sum += t.Sample(s, coords, 1, 1.0, status);
sum += t.SampleBias(s, coords, 0.5, 1);
sum += t.SampleLevel(s, coords, 2, 1, status);
sum += t.SampleGrad(s, coords, coords, coords, 1, 1.0);
sum += t.CalculateLevelOfDetail(s, coords);
sum += t.CalculateLevelOfDetailUnclamped(s, coords);
sum += t.SampleCmp(c, coords, 0.5, 1);
sum += t.SampleCmpLevelZero(c, coords, 0.5, 1, status);
sum += t.SampleCmpLevel(c, coords, 0.5, 1, 1);
sum += t.SampleCmpBias(c, coords, 0.5, 1, 1);
sum += t.SampleCmpGrad(c, coords, 0.5, coords, coords, 1);
sum += t.Load(index);
sum += t.Load(index, 1, status);
sum += t.Gather(s, coords, 1);
sum += t.GatherAlpha(s, coords, 1, status);
sum += t.GatherCmp(c, coords, 0.5, 1);
t.GetDimensions(w, h, d); sum += w; t.GetDimensions(1, w, h, d, n); sum += w + n;
    return sum + CheckAccessFullyMapped(status);
}
// SPIRV-DAG: OpImageQueryLod
// SPIRV-DAG: OpImageQueryLevels
// SPIRV-DAG: OpImageSparseSampleExplicitLod

//--- texture_3d
// RUN: -T ps_6_8 -Wno-conversion %both
SamplerState s; SamplerComparisonState c; Texture3D t;
float4 main(float4 coords : AT, nointerpolation int4 index : INDEX) : SV_Target {
    float4 sum = 0; uint status = 0, w, h, d, n; sum += t.Sample(s, coords);
sum += t.Sample(s, coords, 1, 1.0, status);
sum += t.SampleBias(s, coords, 0.5, 1);
sum += t.SampleLevel(s, coords, 2, 1, status);
sum += t.SampleGrad(s, coords, coords, coords, 1, 1.0);
sum += t.CalculateLevelOfDetail(s, coords);
sum += t.CalculateLevelOfDetailUnclamped(s, coords);
sum += t.Load(index);
sum += t.Load(index, 1, status);
t.GetDimensions(w, h, d); sum += w; t.GetDimensions(1, w, h, d, n); sum += w + n;
    return sum + CheckAccessFullyMapped(status);
}
// SPIRV-DAG: OpImageQueryLod
// SPIRV-DAG: OpImageQueryLevels
// SPIRV-DAG: OpImageSparseSampleExplicitLod

//--- texture_cube
// RUN: -T ps_6_8 -Wno-conversion %both
SamplerState s; SamplerComparisonState c; TextureCube t;
float4 main(float4 coords : AT, nointerpolation int4 index : INDEX) : SV_Target {
    float4 sum = 0; uint status = 0, w, h, d, n; sum += t.Sample(s, coords);
sum += t.Sample(s, coords, 1.0, status);
sum += t.SampleBias(s, coords, 0.5);
sum += t.SampleLevel(s, coords, 2, status);
sum += t.SampleGrad(s, coords, coords, coords, 1.0);
sum += t.CalculateLevelOfDetail(s, coords);
sum += t.CalculateLevelOfDetailUnclamped(s, coords);
sum += t.SampleCmp(c, coords, 0.5);
sum += t.SampleCmpLevelZero(c, coords, 0.5, status);
sum += t.SampleCmpLevel(c, coords, 0.5, 1);
sum += t.SampleCmpBias(c, coords, 0.5, 1);
sum += t.SampleCmpGrad(c, coords, 0.5, coords, coords);
sum += t.Gather(s, coords);
sum += t.GatherAlpha(s, coords, status);
sum += t.GatherCmp(c, coords, 0.5);
t.GetDimensions(w, h); sum += w; t.GetDimensions(1, w, h, n); sum += w + n;
    return sum + CheckAccessFullyMapped(status);
}
// SPIRV-DAG: OpImageQueryLod
// SPIRV-DAG: OpImageQueryLevels
// SPIRV-DAG: OpImageSparseSampleExplicitLod

//--- texture_cube_array
// RUN: -T ps_6_8 -Wno-conversion %both
SamplerState s; SamplerComparisonState c; TextureCubeArray t;
float4 main(float4 coords : AT, nointerpolation int4 index : INDEX) : SV_Target {
    float4 sum = 0; uint status = 0, w, h, d, n; sum += t.Sample(s, coords);
sum += t.Sample(s, coords, 1.0, status);
sum += t.SampleBias(s, coords, 0.5);
sum += t.SampleLevel(s, coords, 2, status);
sum += t.SampleGrad(s, coords, coords, coords, 1.0);
sum += t.CalculateLevelOfDetail(s, coords);
sum += t.CalculateLevelOfDetailUnclamped(s, coords);
sum += t.SampleCmp(c, coords, 0.5);
sum += t.SampleCmpLevelZero(c, coords, 0.5, status);
sum += t.SampleCmpLevel(c, coords, 0.5, 1);
sum += t.SampleCmpBias(c, coords, 0.5, 1);
sum += t.SampleCmpGrad(c, coords, 0.5, coords, coords);
sum += t.Gather(s, coords);
sum += t.GatherAlpha(s, coords, status);
sum += t.GatherCmp(c, coords, 0.5);
t.GetDimensions(w, h, d); sum += w; t.GetDimensions(1, w, h, d, n); sum += w + n;
    return sum + CheckAccessFullyMapped(status);
}
// SPIRV-DAG: OpImageQueryLod
// SPIRV-DAG: OpImageQueryLevels
// SPIRV-DAG: OpImageSparseSampleExplicitLod

//--- multisampled
// RUN: -T ps_6_0 %both
SamplerState s; SamplerComparisonState c; Texture2DMS<float4> t;
float4 main(float4 coords : AT, nointerpolation int4 index : INDEX) : SV_Target {
    float4 sum = 0; uint status = 0, w, h, d, n; t.GetDimensions(w, h, n); sum = t.Load(index.xy, n - 1) + t[index.xy] + t.sample[2][index.zw] + w;
    return sum + CheckAccessFullyMapped(status);
}
// SPIRV-DAG: OpImageQuerySamples
// SPIRV-DAG: Sample
// DXIL-DAG: dx.op.textureLoad.f32

//--- combined_image_sampler
// RUN: -T ps_6_0 -spirv
SamplerState s; SamplerComparisonState c; vk::SampledTexture2D<float4> t;
float4 main(float4 coords : AT, nointerpolation int4 index : INDEX) : SV_Target {
    float4 sum = 0; uint status = 0, w, h, d, n; sum = t.Sample(coords.xy) + t.Load(index.xyz);
    return sum + CheckAccessFullyMapped(status);
}
// CHECK-DAG: OpImageSampleImplicitLod
// CHECK-DAG: OpImageFetch
