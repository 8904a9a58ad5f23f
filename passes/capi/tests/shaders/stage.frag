#version 450
// Each option changes the output for this shader.
layout(binding = 0) uniform sampler2D unused_texture;
layout(location = 0) in vec4 color;
layout(location = 0) out vec4 result;
float unused_private;

void main() {
    result = vec4((color.x * 3.0) * 5.0 + 0.0, color.y / 3.0, pow(color.z, 2.0), 1.0);
}
