// Build: glslang -V -D -e main -Od
// Rule: --legalize-hlsl gives a legal module or fails.
// Expected: an error, since the texel offset comes from a buffer.
Texture2D<float4> source : register(t0);
SamplerState nearest : register(s1);
cbuffer Parameters : register(b2) { int2 shift; };

float4 main(float2 uv : TEXCOORD0) : SV_Target { return source.SampleLevel(nearest, uv, 0.0, shift); }
