// Build: glslang -V
// Rule: clamp(x, 0, 1) is min(max(x, 0), 1). The other order, max(min(x, 1), 0), equals it except for NaN: where
//   min and max return the operand that is a number, one gives 0 and the other 1. The specification leaves FMin and
//   FMax of a NaN open, so the rewrite is legal, but it turned a real tone mapper's pixels from white to black.
// Expected: `same`, as with spirv-opt -O and with --exact-floats.
#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer Data { float v[4]; };

void main() {
    uint id = gl_LocalInvocationIndex;
    float not_a_number = uintBitsToFloat(floatBitsToUint(v[id]) | 0x7fc00000u);
    v[id] = max(min(not_a_number, 1.0), 0.0);
}
