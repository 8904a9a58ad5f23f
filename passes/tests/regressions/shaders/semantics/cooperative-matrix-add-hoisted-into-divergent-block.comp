// Build: glslang -V --target-env vulkan1.3
// Rule: SPV_KHR_cooperative_matrix: arithmetic on a cooperative matrix is tangled, and needs all or none of the
//   scope's invocations active.
// Expected: `w + w` stays in the loop, which only full subgroups enter.
#version 450
#pragma use_vulkan_memory_model
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x=64) in;
layout(binding=1) buffer B { float b[]; };
layout(push_constant) uniform P { uint n; };
#define M coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>
void main(){ M w; coopMatLoad(w, b, 0, 16, 0);
 uint lane = gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID;
 if (lane < n) { b[300 + lane] = 1.0;
  for (uint i = (gl_SubgroupID + 1) * gl_SubgroupSize; i <= n; i += 64) coopMatStore(w + w, b, 512 * i, 16, 0);
 }
}
