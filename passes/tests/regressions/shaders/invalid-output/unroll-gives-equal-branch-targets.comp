// Build: glslang -V --target-env vulkan1.3
// Rule: From SPIR-V 1.6, the two targets of OpBranchConditional must differ.
// Expected: Valid output.
#version 460
layout(binding=0) buffer B { uint d[]; };
void main() { int i = 0; do { d[i] = 1u; } while (++i < 1); }
