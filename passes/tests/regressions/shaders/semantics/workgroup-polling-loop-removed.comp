// Build: glslang -V --target-env vulkan1.2
// Rule: Workgroup memory is implicitly coherent, so a load in a loop can observe a store of another invocation.
// Expected: The loop stays and loads `counter` in each iteration, and the store to `r` stays.
#version 450
layout(local_size_x=128) in;
layout(binding=0) buffer B { uint r[128]; };
shared uint counter;
void main() {
  uint initial = counter;
  if (gl_LocalInvocationIndex < 64u) { while (counter == initial) {} r[gl_LocalInvocationIndex] = counter; }
  else counter = initial + 1u;
}
