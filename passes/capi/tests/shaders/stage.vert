#version 450
layout(location = 0) in vec4 position;
layout(location = 0) out vec4 color;
layout(location = 1) out vec4 unread;

void main() {
    gl_Position = position;
    color = abs(position);
    unread = sin(position) * cos(position);
}
