// Build: glslang -V
// Rule: OpImageTexelPointer only forms an address, so two equal ones may be merged, on a volatile image too.
//   The interpreter logs each as a volatile load, and --verify blames a correct rewrite.
// Expected: verified; both atomics stay.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0, r32ui) volatile uniform uimage2D counters;

void main() {
    imageAtomicAdd(counters, ivec2(0), 1u);
    imageAtomicMax(counters, ivec2(0), 9u);
}
