// Build: glslang -V
// Rule: --check (spirv-opt's --validate-after-all) passes for the standard passes on valid input. `unroll_loops` skips
//   functions without a phi, yet it also removes a loop that never repeats and so has none.
// Expected: exit status 0, as with spirv-opt.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { uint v; };

void main() {
    do { v += 1u; } while (false);
}
