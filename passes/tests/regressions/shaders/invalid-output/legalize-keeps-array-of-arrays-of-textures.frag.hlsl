// Build: glslang -V -D -e main -Od
// Rule: a Vulkan descriptor array has one dimension. spirv-opt's --legalize-hlsl flattens HLSL's arrays of
//   arrays of resources; a legalizer that does not should fail rather than write an illegal module.
// Expected: a valid module with one array of 6 textures, as spirv-opt writes.
Texture2D<float4> cascades[2][3] : register(t0);

float4 main(float4 position : SV_Position) : SV_Target { return cascades[1][2].Load(int3(position.xy, 0)); }
