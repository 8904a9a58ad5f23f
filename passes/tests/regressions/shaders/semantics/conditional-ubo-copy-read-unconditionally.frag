// Build: glslang -V --target-env vulkan1.2
// Rule: A partially bound descriptor may be invalid if no invocation accesses memory through it. architecture.md
//   promises not to add such a read.
// Expected: `opt` is read only if `use` is not 0.
#version 450
layout(binding=0) uniform U { vec4 tint[4]; } opt;
layout(push_constant) uniform P { int use; int i; };
layout(location=0) out vec4 color;
void main(){ vec4 a[4]; if (use != 0) { a[0]=opt.tint[0]; a[1]=opt.tint[1]; a[2]=opt.tint[2]; a[3]=opt.tint[3]; } color = mix(vec4(1), a[i], bvec4(use != 0)); }
