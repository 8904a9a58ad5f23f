// Build: glslang -V --target-env vulkan1.2
// Rule: architecture.md says that no rewrite folds away a test for NaN or infinity. Vulkan itself allows it.
// Expected: Both OpIsNan stay.
#version 450
layout(local_size_x=1) in;
layout(binding=0) buffer B { vec4 v; uint bad[2]; };
void main(){ bad[0] = uint(isnan(v.x * 0.0 + v.y * 0.0)); bad[1] = uint(any(isnan((v * 0.0).xy))); }
