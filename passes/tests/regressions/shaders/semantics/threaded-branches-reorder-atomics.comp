// Build: glslang -V --target-env vulkan1.2
// Rule: Invocations reconverge between two consecutive selections, so every atomic of the first precedes every atomic
//   of the second.
// Expected: Both selections stay.
#version 450
layout(local_size_x=4) in;
layout(binding=0) buffer B { uint counter, seen[4]; };
void main() {
  uint id = gl_LocalInvocationIndex;
  bool is_even = (id & 1u) == 0u;
  if (is_even) { atomicAdd(counter, 1u); } else { atomicAdd(counter, 16u); }
  if (is_even) { seen[id] = atomicOr(counter, 0u); } else { seen[id] = atomicMax(counter, 0u); }
}
