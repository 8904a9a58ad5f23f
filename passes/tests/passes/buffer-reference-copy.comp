// The copy's source has a cast before its wildcard. `.ci/checks/lowering` builds this.
#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
layout(local_size_x = 1) in;
layout(buffer_reference, std430) buffer S { uint count; float f[4]; };
layout(binding = 0) buffer Data { uvec2 p; uint i; float result; } data;

void main() {
    float local[4] = S(data.p).f;
    data.result = local[data.i & 3u];
}
