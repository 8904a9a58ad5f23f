// Build: glslang -V --target-env vulkan1.2
// Rule: Since SPIR-V 1.6 revision 7 at the latest, a shift by the width or more gives poison, modelled on LLVM's. A
//   logical and does not stop poison, while a branch or a select does.
// Expected: The result of the shift decides a branch only where n < 32.
#version 450
layout(local_size_x=1) in;
layout(binding=0) buffer B { uint mask, count, r; };
void main(){ uint m = mask, n = count; if (n < 32u) { if (((m >> n) & 1u) != 0u) r = 1u; } }
