// Build: glslang -V
// Expected: One division. The quotient has another use, so a multiplication and a subtraction are cheaper.
#version 450
layout(binding = 0) buffer B { uint index, width, row, column; };
void main() { uint i = index, w = width, q = i / w; row = q; column = i - q * w; }
