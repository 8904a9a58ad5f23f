// Build: glslang -V -D -e main -Od
// Rule: glslang declares an output without a Location for an empty struct, and relies on legalization to delete it.
// Expected: no output. The unused but legal input `normal` stays.
struct Empty {};

Empty main(float3 normal : NORMAL) {
  Empty result;
  return result;
}
