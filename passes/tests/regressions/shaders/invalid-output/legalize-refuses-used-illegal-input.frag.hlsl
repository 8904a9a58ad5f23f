// Build: glslang -V -D -e main -Od
// Rule: --legalize-hlsl gives a legal module or fails.
// Expected: an error that names the boolean input.
float4 main(nointerpolation bool selected : SELECTED) : SV_Target { return selected ? 1.0 : 0.5; }
