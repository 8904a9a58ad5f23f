// Build: glslang -V -D -e main -Od
// Rule: Vulkan allows the image operand Offset only on gathers (VUID-RuntimeSpirv-Offset-10213, unless
//   maintenance8 is on). An HLSL front end writes Offset when the texel offset comes through a parameter
//   or a local, and relies on the optimizer to turn it into ConstOffset once it is a constant.
// Expected: a valid module with `Lod|ConstOffset`, as spirv-opt writes.
Texture2D<float4> source : register(t0);
SamplerState nearest : register(s1);

float4 tap(float2 uv, int2 shift) { return source.SampleLevel(nearest, uv, 0.0, shift); }

float4 main(float2 uv : TEXCOORD0) : SV_Target { return tap(uv, int2(1, -1)); }
