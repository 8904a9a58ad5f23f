// Build: glslang -V --target-env vulkan1.2
// Rule: A store in a break block happens before the remaining invocations start their next iteration.
// Expected: Each invocation reads what the previous one stored.
#version 450
#extension GL_EXT_maximal_reconvergence : require
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x=4) in;
layout(binding=0) coherent buffer B { uint sum; uint mode; uint log[4]; };
void main() [[maximally_reconverges]] {
  for (;;) { subgroupBarrier(); uint s = sum; bool me = subgroupElect(); if (me && (mode & 1u) == 0u) { log[gl_LocalInvocationIndex] = s; sum = s + 1u; break; } if (me) { sum = s + 2u; break; } }
}
