// Build: glslang -V
// Expected: WGSL, as after spirv-opt -O.
#version 450
layout(local_size_x=1) in;
layout(binding=0) buffer B { int n; int v[8]; } b;
void main() {
  for (int i = 0; i < b.n; i++) {
    switch (b.v[i & 7]) {
      case 0: b.v[1] = i; break;
      case 1: if (b.v[2] > i) continue; b.v[3] = i; break;
    }
    b.v[4] += i;
  }
}
