// Build: glslang -V
// Expected: The WGSL computes 255.0.
#version 450
layout(local_size_x=1) in;
layout(binding=0) buffer B { int i; float f; } b;
void main() { b.f = float(uint(min(b.i, -1)) >> 24); }
