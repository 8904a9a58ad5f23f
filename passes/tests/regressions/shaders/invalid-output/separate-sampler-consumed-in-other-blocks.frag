// Build: glslang -V --target-env vulkan1.2
// Rule: each block that samples loads its image and sampler and combines them, and every copy keeps NonUniform.
// Expected: three sampled images, each NonUniform and made of loads in its own block.
#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) uniform texture2D textures[];
layout(binding = 1) uniform sampler nearest;
layout(location = 0) in vec3 uv;
layout(location = 1) flat in int index;
layout(location = 0) out vec4 color;

#define SAMPLE(position) textureLod(nonuniformEXT(sampler2D(textures[index], nearest)), position, 0.0)

void main() {
  color = SAMPLE(uv.xy);
  if (uv.z > 0.5) color += SAMPLE(uv.yx);
  for (int i = 0; i < index; i++) color += SAMPLE(color.xy);
}
