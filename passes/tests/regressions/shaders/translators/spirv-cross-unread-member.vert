// Build: glslang -V
// Expected: HLSL, as after spirv-opt -O.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
struct I { vec4 a, b, c; uint64_t unread; };
layout(binding=0) readonly buffer B { I i[]; } b;
void main() { I x = b.i[gl_InstanceIndex]; gl_Position = x.a * x.b + x.c; }
