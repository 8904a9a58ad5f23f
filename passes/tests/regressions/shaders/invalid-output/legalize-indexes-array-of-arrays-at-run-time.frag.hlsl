// Build: glslang -V -D -e main -Od
// Rule: a descriptor array has one dimension, however it is indexed and whichever rows are copied or passed on.
// Expected: one array of 24 textures and one of 4 samplers.
Texture2D<float4> atlas[2][3][4] : register(t0);
SamplerState filters[2][2] : register(s1);
cbuffer Indices : register(b2) { uint layer; int page; };

float4 sample_row(Texture2D<float4> row[4], float2 uv) { return row[3].Sample(filters[1][layer], uv); }

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  return atlas[layer][page][1].Load(int3(uv, 0)) + sample_row(atlas[1][page], uv);
}
