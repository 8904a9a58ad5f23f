// Build: glslang -V --target-env vulkan1.2
// Rule: OpConvertFToS and OpConvertFToU have undefined behaviour for a value out of range, unless ArithmeticPoisonKHR
//   is declared.
// Expected: The conversion stays behind its guard.
#version 450
layout(local_size_x=1) in;
layout(binding=0) buffer B { float x; int r; };
void main(){ float v = x; int i = 0; if (abs(v) < 1e9) i = int(v); r = i; }
