// Build: glslang -V --target-env vulkan1.2
// Rule: With maintenance5 the point size is 1.0 if no value is written to PointSize. This takes the sentence to apply
//   to each invocation.
// Expected: No store if both conditions are false.
#version 450
layout(location=0) in vec4 p;
void main(){ gl_Position = p; if (p.w > 2.0) gl_PointSize = 8.0; if (p.z > 2.0) gl_PointSize = 4.0; }
