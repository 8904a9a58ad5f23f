// Build: glslang -V --target-env vulkan1.2
// Rule: Combining constant factors must not overflow or underflow; the rule engine already refuses such constants.
// Expected: For v = 1e-30, r[0] is 1e10; for v = 1e30, r[1] is 1e-20. No infinite constant and no store of zeros.
#version 450
layout(local_size_x=1) in;
layout(binding=0) buffer B { vec4 v; vec4 r[3]; };
void main() { vec4 x = v; r[0] = x * 1e20 * 1e20; r[1] = x * 1e-25 * 1e-25; r[2] = x * 1e30 / 1e-10; }
