// Build: glslang -V --target-env vulkan1.2
// Rule: Under maximal reconvergence a break block runs within the iteration that breaks, and the loop's merge block
//   waits for all invocations.
// Expected: The critical section and the unlock stay inside the loop.
#version 450
#extension GL_EXT_maximal_reconvergence : require
layout(local_size_x=4) in;
layout(binding=0) coherent buffer B { uint total; };
shared uint lock, sum;
void main() [[maximally_reconverges]] {
  if (gl_LocalInvocationIndex == 0) { lock = 0; sum = 0; }
  barrier();
  for (;;) {
    if (atomicCompSwap(lock, 0u, 1u) == 0u) {
      memoryBarrierShared();
      sum += 1u;
      memoryBarrierShared();
      atomicExchange(lock, 0u);
      break;
    }
  }
  barrier();
  if (gl_LocalInvocationIndex == 0) total = sum;
}
