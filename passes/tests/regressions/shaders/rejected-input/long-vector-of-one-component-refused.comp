// Build: glslang -V --target-env vulkan1.3
// Rule: with the LongVectorEXT capability a vector may have one component. The capability is known to the reader.
// Expected: a valid output, as spirv-opt writes.
#version 450
#extension GL_EXT_long_vector : require
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { vector<float, 1> weight; };

void main() { weight = weight * weight; }
