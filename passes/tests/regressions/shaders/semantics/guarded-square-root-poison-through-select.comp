// Build: glslang -V --target-env vulkan1.2
// Rule: A select stops the poison of the operand that it does not choose, and a logical operation does not.
// Expected: No OpLogicalAnd or OpLogicalOr.
#version 450
layout(local_size_x=1) in;
layout(binding=0) buffer B { float x; uint r[2]; };
void main() {
  float v = x;
  bool is_large = sqrt(v) > 2.0;
  if (v >= 0.0 ? is_large : false) r[0] = 1u;
  if (v < 0.0 ? true : is_large) r[1] = 1u;
}
