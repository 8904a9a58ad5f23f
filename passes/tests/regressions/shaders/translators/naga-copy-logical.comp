// Build: glslang -V --target-env vulkan1.2
// Expected: WGSL, as after spirv-opt -O, which splits the copy.
#version 450
layout(local_size_x=1) in;
struct P { vec4 pos; vec4 vel; };
layout(binding=0) buffer B { P p[]; } b;
void main() { P q = b.p[0]; q.pos += q.vel; b.p[1] = q; }
