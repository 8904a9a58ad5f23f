// Build: glslang -V
// Expected: GLSL that compiles, as after spirv-opt -O.
#version 450
layout(local_size_x_id = 0) in;
layout(binding=0) buffer B { uint v[]; } b;
void main() { for (uint i = 0u; i < gl_WorkGroupSize.x; i++) b.v[i] = i; }
