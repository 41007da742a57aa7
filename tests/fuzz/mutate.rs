//! Small changes that often keep a shader well formed, but incompatible with its stage or its target.

use fastrand::Rng;

use super::Job;

/// A token is replaced by another of its row.
const KIN: &[&str] = &[
    "float int uint bool half double min16float min16int min16uint int64_t uint64_t float16_t int16_t float1 float1x1",
    "float2 int2 uint2 bool2 half2 double2 uint64_t2 float3 float1x2 float2x1",
    "float3 int3 uint3 bool3 half3 double3 min16float3 float4 float1x3",
    "float4 int4 uint4 bool4 half4 double4 min16uint4 int64_t4 float2x2 float4x1",
    "float4x4 float3x3 float3x4 float4x3 float2x3 int4x4 bool3x3 double4x4 half3x3",
    "in out inout const uniform precise nointerpolation linear centroid sample noperspective",
    "static groupshared const uniform precise globallycoherent row_major column_major",
    "cbuffer tbuffer",
    "StructuredBuffer RWStructuredBuffer Buffer RWBuffer ConstantBuffer RasterizerOrderedStructuredBuffer RWTexture1D",
    "ByteAddressBuffer RWByteAddressBuffer RasterizerOrderedByteAddressBuffer",
    "Texture1D Texture2D Texture3D TextureCube Texture1DArray Texture2DArray Texture2DMS RWTexture2D RasterizerOrderedTexture2D",
    "SamplerState SamplerComparisonState",
    "Sample SampleLevel SampleBias SampleCmp SampleCmpLevelZero Gather GatherRed GatherCmp CalculateLevelOfDetail",
    "Load Load2 Load4",
    "PointStream LineStream TriangleStream",
    "InputPatch OutputPatch",
    "point line triangle lineadj triangleadj",
    "vertices primitives indices payload",
    r#""tri" "quad" "isoline" "point" "line" "triangle" "triangle_cw" "integer" "pow2""#,
    r#""raygeneration" "closesthit" "anyhit" "miss" "intersection" "callable" "compute" "pixel" "vertex""#,
    "POSITION NORMAL COLOR COLOR1 TEXCOORD0 TEXCOORD1 SV_Position SV_Position1 SV_Target SV_Target1 SV_Target7 SV_Target8 \
     SV_Depth SV_DepthLessEqual SV_Coverage SV_InnerCoverage SV_StencilRef SV_IsFrontFace SV_SampleIndex SV_PrimitiveID \
     SV_VertexID SV_InstanceID SV_ClipDistance SV_CullDistance SV_RenderTargetArrayIndex SV_ViewportArrayIndex SV_ViewID \
     SV_Barycentrics SV_ShadingRate SV_CullPrimitive SV_TessFactor SV_InsideTessFactor SV_DomainLocation SV_GSInstanceID \
     SV_OutputControlPointID",
    "SV_DispatchThreadID SV_GroupID SV_GroupThreadID SV_GroupIndex SV_ViewID SV_VertexID",
    "b0 b1 t0 t1 t2 u0 u1 s0 s1 c0",
    "unroll loop branch flatten fastopt",
    "break continue return discard",
    "if while switch",
    "abs saturate normalize length sqrt frac sin exp2 round sign ddx fwidth any all isnan countbits firstbithigh reversebits \
     asuint asfloat f32tof16 WaveActiveSum WaveActiveMax WavePrefixProduct WaveReadLaneFirst WaveActiveBitOr QuadReadAcrossX \
     EvaluateAttributeCentroid NonUniformResourceIndex transpose",
    "min max dot pow mul step fmod atan2 reflect distance WaveReadLaneAt QuadReadLaneAt",
    "lerp clamp mad fma smoothstep select",
    "InterlockedAdd InterlockedMin InterlockedXor InterlockedExchange InterlockedCompareStore",
    "+ - * / % & | ^ << >> < > <= >= == != && ||",
    "= += -= *= /= %= ^= <<=",
    "x y z w xy xx zyx xyz xyzw",
];

const NUMBERS: &str = "0 1 2 3 4 5 8 9 31 32 33 64 65 129 257 1025 9000 65536 -1 -9 0.5 1e39 2147483648 4294967295";

/// Each is inserted as a separate line. `@` is a placeholder for a name from the shader.
const INSERTIONS: &[&str] = &[
    "discard;",
    "return;",
    "break;",
    "clip(@);",
    "GroupMemoryBarrierWithGroupSync();",
    "DeviceMemoryBarrier();",
    "@ = ddx(@);",
    "@ = @;",
    "@++;",
    "@ = 0;",
    "@ /= 0;",
    "@ += WaveGetLaneIndex();",
    "@ = @[@];",
    "@[9] = 1;",
    "InterlockedAdd(@, 1);",
    "if (@)",
    "if (any(@ > 0))",
    "if (WaveIsFirstLane())",
    "if (false)",
    "for (int n = 0; n < 3; ++n)",
    "while (@)",
    "for (;;)",
    "IgnoreHit();",
    "precise",
    "static",
    "const",
    "row_major",
    "nointerpolation",
    "sample",
    "globallycoherent",
    "snorm",
    "[earlydepthstencil]",
    "[WaveSize(32)]",
    "[numthreads(2, 2, 1)]",
    "[instance(2)]",
    "[noinline]",
    "[RootSignature(\"CBV(b0)\")]",
    "[[vk::location(1)]]",
    "[[vk::binding(0)]]",
    "[[vk::offset(4)]]",
    "[[vk::push_constant]]",
    "float added[3];",
    "bool2 added : ADDED;",
];

const FLAGS: &str =
    "-Od -Zi -Zpr -Gis -enable-16bit-types -HV2018 -pack-optimized -all-resources-bound --keep-unused-resources";

/// The same mutant for the same seeds and number.
pub fn create_mutant(seeds: &[Job], number: u64) -> Job {
    let random = &mut Rng::with_seed(number);
    let mut job = random.choice(seeds).unwrap().clone();
    for _ in 0..random.usize(1..=3) {
        match random.u8(..10) {
            _ if !job.source.lines().any(is_code) => break,
            0 => job.flags = change_flags(&job.flags, random),
            1..=3 => job.source = change_line(&job.source, random),
            _ => job.source = change_token(&job.source, random),
        }
    }
    job
}

fn pick<'a>(words: &'a str, random: &mut Rng) -> &'a str {
    random.choice(words.split_whitespace().collect::<Vec<_>>()).unwrap()
}

/// The last `-T` wins.
fn change_flags(flags: &str, random: &mut Rng) -> String {
    let stage = flags.split("_6_").next().and_then(|before| before.split_whitespace().last()).unwrap_or("lib");
    match random.u8(..4) {
        0 => format!("{flags} -T {}_6_{}", pick("vs ps cs gs hs ds ms as lib", random), random.u8(..=8)),
        1 => format!("{flags} -T {stage}_6_{}", random.u8(..=8)),
        _ => format!("{flags} {}", pick(FLAGS, random)),
    }
}

fn change_line(source: &str, random: &mut Rng) -> String {
    let mut lines: Vec<String> = source.lines().filter(|line| is_code(line)).map(str::to_owned).collect();
    let at = random.usize(..lines.len());
    let near = (at + random.usize(..7)).saturating_sub(3).min(lines.len() - 1);
    match random.u8(..6) {
        0 => lines[at].clear(),
        1 => lines.insert(near, lines[at].clone()),
        2 => lines.swap(at, near),
        _ => {
            let nearby = lines[at.saturating_sub(2)..=at].concat();
            let names: Vec<_> = tokens(&nearby).into_iter().filter(|token| is_name(token)).collect();
            let parts = random.choice(INSERTIONS).unwrap().split('@');
            let inserted =
                parts.map(str::to_owned).reduce(|text, part| text + random.choice(&names).unwrap_or(&"x") + &part);
            lines.insert(at, inserted.unwrap_or_default());
        }
    }
    lines.join("\n")
}

fn change_token(source: &str, random: &mut Rng) -> String {
    let code: String = source.lines().filter(|line| is_code(line)).flat_map(|line| [line, "\n"]).collect();
    let mut tokens = tokens(&code);
    for _ in 0..100 {
        let at = random.usize(..tokens.len());
        let rows: Vec<_> = KIN.iter().filter(|row| row.split_whitespace().any(|word| word == tokens[at])).collect();
        tokens[at] = match random.choice(rows) {
            Some(row) => pick(row, random),
            None if tokens[at].parse::<u32>().is_ok() => pick(NUMBERS, random),
            None if is_name(tokens[at]) && random.u8(..4) == 0 => {
                random.choice(tokens[..=at].iter().copied().filter(|token| is_name(token)).collect::<Vec<_>>()).unwrap()
            }
            None => continue,
        };
        break;
    }
    tokens.concat()
}

fn is_code(line: &str) -> bool {
    !line.is_empty() && !line.starts_with("//")
}

fn is_name(token: &str) -> bool {
    token.starts_with(char::is_alphabetic) && !KIN.iter().any(|row| row.split_whitespace().any(|word| word == token))
}

/// Words, runs of operator characters, and single other characters.
fn tokens(source: &str) -> Vec<&str> {
    let class = |byte: &u8| match byte {
        b'_' | b'"' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' | 128.. => Some(0),
        _ => b"+-*/%&|^<>=!".contains(byte).then_some(1),
    };
    let runs = source.as_bytes().chunk_by(|a, b| class(a).is_some() && class(a) == class(b));
    runs.map(|run| std::str::from_utf8(run).unwrap()).collect()
}
