// Resources in locals, statics, structs, arrays, parameters and results.
Texture2D albedo : register(t0);
Texture2D normals : register(t1);
Texture2D layers[4] : register(t2);
SamplerState smooth : register(s6);
StructuredBuffer<float4> tints : register(t7);
RWTexture2D<uint> counts : register(u8);
cbuffer Frame : register(b9) { int steps; int layer; };

struct Material { Texture2D image; SamplerState filter; float scale; };
static Texture2D current;

Texture2D pick(bool bumpy) {
    if (bumpy) return normals;
    return albedo;
}

float4 look(Material material, float2 uv) { return material.image.Sample(material.filter, uv * material.scale); }
float4 tint(StructuredBuffer<float4> from, int index) { return from[index]; }
void count(RWTexture2D<uint> image, uint2 at) { InterlockedAdd(image[at], 1); }
float4 look_at_current(float2 uv) { return current.Sample(smooth, uv); }

float4 main(float2 uv : TEXCOORD0) : SV_Target {
    Material material;
    material.image = pick(false);
    material.filter = smooth;
    material.scale = 1;
    float4 sum = 0;
    for (int i = 0; i < steps; i++) {
        sum += look(material, uv);
        material.scale *= 2;
        material.image = albedo;
    }

    Texture2D pair[2];
    pair[0] = pick(true);
    pair[1] = layers[layer];
    [unroll] for (int j = 0; j < 2; j++) sum += pair[j].Sample(smooth, uv);

    Texture2D either;
    if (steps > 2) { either = albedo; sum += either.Sample(smooth, uv); }
    else { either = normals; sum *= either.Sample(smooth, uv); }

    Texture2D perhaps;
    if (layer > 0) perhaps = layers[1];
    if (layer > 1) sum += perhaps.Sample(smooth, uv);

    current = normals;
    count(counts, uint2(uv));
    return sum + look_at_current(uv) + tint(tints, layer) + EvaluateAttributeSnapped(uv, int2(1, 2)).xyxy;
}
