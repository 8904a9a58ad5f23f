// Build: glslang -V -D -e main -Od
// Rule: glslang declares an input for every member of an HLSL input struct, and relies on legalization to
//   delete the unused ones, which need not be legal for Vulkan.
// Expected: a valid module without the input `selected`, as spirv-opt --skip-validation --legalize-hlsl
//   and glslang's built-in legalization write.
struct Varyings {
    float4 tint : COLOR0;
    nointerpolation bool selected : SELECTED;
};

float4 main(Varyings v) : SV_Target { return v.tint; }
