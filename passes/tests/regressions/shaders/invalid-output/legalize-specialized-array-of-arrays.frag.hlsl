// Build: glslang -V -D -e main -Od
// Rule: a Vulkan descriptor array has one dimension, also where specialization constants give the lengths.
// Expected: a valid module with one array, whose length and strides are specialization constants.
[[vk::constant_id(0)]] const int LIGHT_COUNT = 2;
[[vk::constant_id(1)]] const uint CASCADE_COUNT = 3;
Texture2D<float4> textures[LIGHT_COUNT][2][CASCADE_COUNT] : register(t0);

float4 main(float4 position : SV_Position) : SV_Target { return textures[1][1][2].Load(int3(position.xy, 0)); }
