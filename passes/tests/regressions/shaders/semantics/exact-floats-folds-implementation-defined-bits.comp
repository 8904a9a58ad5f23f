// Build: glslang -V --target-env vulkan1.2
// Rule: command.md says that --exact-floats keeps every float result bit for bit. The sign of sign(-0) and min(0, -0),
//   and denormal flushing, are up to the implementation.
// Expected: same
#version 450
layout(local_size_x=1) in;
layout(binding=0) buffer B { float r[3]; };
float signOf(float a){ return sign(a); }
float least(float a, float b){ return min(a, b); }
float product(float a, float b){ return a * b; }
void main(){ r[0] = signOf(-0.0); r[1] = least(0.0, -0.0); r[2] = product(1e-20, 1e-20); }
