// Build: glslang -V --target-env vulkan1.2
// Rule: A self-comparison, a comparison with infinity and a test of the exponent bits are tests for NaN or infinity,
//   also through a call and through memory.
// Expected: All three multiplications by zero stay.
#version 450
layout(local_size_x=1) in;
layout(binding=0) buffer B { vec4 v; uint bad[3]; };
float sums[2];
bool is_nan(float x) { return x != x; }
void main() {
  sums[bad[0] & 1u] = v.x * 0.0 + v.w;
  bad[0] = uint(is_nan(sums[0]));
  bad[1] = uint(abs(v.y * 0.0 + v.w) < uintBitsToFloat(0x7f800000u) && v.w < 3.402823e38);
  bad[2] = floatBitsToUint(v.z * 0.0 + v.w) & 0x7f800000u;
}
