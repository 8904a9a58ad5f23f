// Build: glslang -V
// Expected: WGSL, as after spirv-opt -O.
#version 450
layout(local_size_x=1) in;
layout(binding=0) buffer B { vec2 p, q, r; } b;
void main() {
  bvec2 x = lessThan(b.p, b.q), y = lessThan(b.q, b.r);
  bool x0 = x.x, x1 = x.y, y0 = y.x, y1 = y.y;
  b.r = mix(b.p, b.q, bvec2(x0 && y0, x1 && y1));
}
