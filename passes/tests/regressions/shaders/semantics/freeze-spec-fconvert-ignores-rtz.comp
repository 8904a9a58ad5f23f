// Build: glslang -V --target-env vulkan1.2
// Rule: RoundingModeRTZ and DenormFlushToZero apply to an OpSpecConstantOp FConvert.
// Expected: 1.0, rounded toward zero, or the conversion left in place.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_EXT_spirv_intrinsics : require
spirv_execution_mode(extensions=["SPV_KHR_float_controls"], capabilities=[4468], 4463, 16);
layout(local_size_x=1) in;
layout(constant_id=0) const float k = 1.0009;
const float16_t h = float16_t(k);
layout(binding=0) buffer B { float16_t r; };
void main(){ r = h; }
