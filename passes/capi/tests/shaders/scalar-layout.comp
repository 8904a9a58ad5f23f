#version 450
#extension GL_EXT_scalar_block_layout : require
// Valid only with the validator's scalar block layout option.
layout(scalar, binding = 0) buffer Points { vec3 points[]; };

void main() {
    points[gl_GlobalInvocationID.x] *= 2.0;
}
