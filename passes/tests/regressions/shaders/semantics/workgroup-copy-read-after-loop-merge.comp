// Build: glslang -V --target-env vulkan1.2
// Rule: No access to memory that other invocations can see crosses a reconvergence point.
// Expected: `table` is read in the break block, not after the loop's merge block.
#version 450
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x=32) in;
layout(binding=0) buffer B { uint r[32]; };
shared uint table[32];
void main() {
  uint id = gl_LocalInvocationIndex;
  table[id] = r[id];
  barrier();
  uint copy[32];
  for (;;) { if (subgroupElect()) { copy = table; break; } }
  r[id] = copy[id ^ 1u];
}
