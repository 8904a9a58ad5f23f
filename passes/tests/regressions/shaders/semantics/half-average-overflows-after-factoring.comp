// Build: glslang -V --target-env vulkan1.2
// Rule: Vulkan allows distributivity, but halving first is the usual way to avoid overflow.
// Expected: About 45000.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
layout(local_size_x=1) in;
layout(binding=0) buffer B { uint seed; float mean; };
void main(){ float16_t a = float16_t(40000u + (seed & 63u)), b = float16_t(50000u + (seed & 31u)); mean = float(a * 0.5hf + b * 0.5hf); }
