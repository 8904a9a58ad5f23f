// Build: glslang -V --target-env vulkan1.2
// Rule: SPIR-V 2.16.1, data rules: a load of an image or a sampler must be in the block that consumes it. spirv-val
//   does not check this.
// Expected: One OpLoad of `tex` in each block that samples it.
#version 450
layout(binding=0) uniform sampler2D tex;
layout(location=0) in vec3 uv;
layout(location=0) out vec4 color;
void main(){ color = textureLod(tex, uv.xy, 0.0); if (uv.z > 0.5) color += textureLod(tex, uv.yx, 0.0); }
