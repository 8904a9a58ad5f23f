// Build: glslang -V --target-env vulkan1.2
// Rule: Hardware returns the other operand of `max` for a NaN, which shaders use to remove NaNs.
// Expected: Both FMax and the FClamp stay.
#version 450
layout(local_size_x=1) in;
layout(binding=0) buffer B { float v[3]; };
void main() { v[0] = max(sqrt(v[0]), 0.0); v[1] = max(abs(v[1]), 0.0); v[2] = clamp(fract(v[2]), 0.0, 1.0); }
