// Build: glslang -V --target-env vulkan1.3
// Rule: what the current glslang writes and spirv-val accepts should be read. The grammar tables lack 16
//   capabilities of glslang 16.6's header, among them the microscaling floats, CooperativeMatrixDecodeVectorNV
//   and QCOM gathers, and the QCOM wait-queue loop control.
// Expected: a valid output, as spirv-opt writes.
#version 450
#extension GL_EXT_float_e2m1 : require
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { float weight; };

void main() {
    floate2m1_t quantized = floate2m1_t(1.5);
    weight *= float(quantized);
}
