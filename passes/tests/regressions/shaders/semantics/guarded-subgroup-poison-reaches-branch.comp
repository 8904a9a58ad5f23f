// Build: glslang -V --target-env vulkan1.2
// Rule: FindLSB of an empty ballot and a quad swap with an inactive invocation are undefined; no branch may gain them.
// Expected: No OpLogicalAnd.
#version 450
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x=32) in;
layout(binding=0) buffer B { uint r[32]; };
void main(){ uint x=r[0]; uvec4 b = subgroupBallot(x>3u); uint f = subgroupBallotFindLSB(b); if (b.x!=0u) { if (f>2u) r[1]=1u; } 
 uint s = subgroupQuadSwapHorizontal(x); if (x>9u) { if (s>2u) r[2]=1u; } }
