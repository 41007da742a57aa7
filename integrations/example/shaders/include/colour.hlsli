static const float4 TINT = float4(1, 0.5, 0.25, 1);
