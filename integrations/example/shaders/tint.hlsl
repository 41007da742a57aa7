#include "colour.hlsli"

#ifndef GAIN
#define GAIN 1
#endif

float4 main(float4 colour : COLOR) : SV_Target {
  return colour * TINT * GAIN;
}
