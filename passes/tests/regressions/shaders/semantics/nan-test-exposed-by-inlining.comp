// Build: glslang -V --target-env vulkan1.2
// Rule: Float protection is current after every pass: inlining turns `a != b` into the NaN test `x != x`.
// Expected: The multiplication by zero stays.
#version 450
layout(local_size_x=1) in;
layout(binding=0) buffer B { float v[8]; uint count; uint bad; };
bool is_different(float a, float b) { return a != b; }
float sum_zeros() { float sum = 0.0; for (uint i = 0u; i < count; i++) sum += v[i] * 0.0; return sum; }
void main() { float sum = sum_zeros(); bad = uint(is_different(sum, sum)); }
