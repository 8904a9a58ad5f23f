// Build: glslang -V --target-env vulkan1.2
// Rule: A value that a test for NaN or infinity depends on keeps its NaNs and infinities.
// Expected: All five multiplications by zero stay.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x=1) in;
layout(binding=0) buffer B { float v[4]; float w; uint r[5]; float16_t a, b; };
void main() {
  r[0] = uint((floatBitsToInt(v[0] * 0.0 + w) & 0x7fffffff) > 0x7f800000);
  r[1] = uint((floatBitsToUint(v[1] * 0.0 + w) & 0x7fffffffu) <= 0x7f800000u);
  r[2] = uint(((floatBitsToUint(v[2] * 0.0 + w) >> 23) & 0xffu) == 0xffu);
  float sum = v[3] * 0.0 + w;
  r[3] = uint(!(sum < 0.0 || sum >= 0.0));
  r[4] = uint((float16BitsToUint16(a * 0.0hf + b) & 0x7c00us) == 0x7c00us);
}
