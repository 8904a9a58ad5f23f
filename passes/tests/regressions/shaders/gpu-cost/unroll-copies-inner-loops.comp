// Build: glslang -V
// Expected: The Unroll hint is left to the driver (spirv-opt: 1,100 bytes, 2 loops).
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x=1) in;
layout(constant_id=0) const uint N = 4u;
layout(binding=0) buffer B { float v[]; } b;
void main() {
  [[unroll]] for (uint i = 0u; i < 64u; i++)
    [[unroll]] for (uint j = 0u; j < N; j++) b.v[i * N + j] += b.v[j];
}
