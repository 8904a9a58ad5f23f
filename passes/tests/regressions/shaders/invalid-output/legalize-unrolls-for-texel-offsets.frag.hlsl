// Build: glslang -V -D -e main -Od
// Rule: a texel offset that follows from loop counters, directly or through a table, becomes a ConstOffset.
// Expected: 9 + 3 + 2 samples with ConstOffset. The outer loop, on which no offset depends, stays.
Texture2D<float4> source : register(t0);
SamplerState nearest : register(s1);
static const int2 taps[3] = {int2(-2, 0), int2(0, 2), int2(3, 1)};

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  float4 sum = 0;
  for (int level = 0; level < 8; level++) {
    for (int y = -1; y <= 1; y++)
      for (int x = -1; x <= 1; x++) sum += source.SampleLevel(nearest, uv, level, int2(x, y));
  }
  for (int i = 0; i < 3; i++) sum += source.SampleGrad(nearest, uv, uv, uv, taps[i]);
  int2 computed[2];
  for (int j = 0; j < 2; j++) computed[j] = int2(j, -j);
  for (int k = 0; k < 2; k++) sum += source.Load(int3(uv, 0), computed[k]);
  return sum;
}
