#version 450
// One shader for many materials: specialization constants select the features.

layout(constant_id = 0) const bool FOG = false;
layout(constant_id = 1) const int LIGHTS = 2;

struct Light { vec4 position; vec4 colour; };
layout(binding = 0) uniform Scene { vec4 eye; vec4 fog; Light lights[8]; } scene;
layout(binding = 1) uniform sampler2D albedo;

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 0) out vec4 colour;

float falloff(float distance, float range) {
    if (distance >= range) return 0.0;
    float t = 1.0 - distance / range;
    return t * t;
}

vec3 shade(Light light, vec3 n, vec3 view) {
    vec3 to_light = light.position.xyz - position;
    vec3 l = normalize(to_light);
    float diffuse = max(dot(n, l), 0.0);
    float specular = pow(max(dot(n, normalize(l + view)), 0.0), 32.0);
    return light.colour.rgb * (diffuse + specular) * falloff(length(to_light), light.position.w);
}

void main() {
    vec4 base = texture(albedo, uv);
    vec3 n = normalize(normal), view = normalize(scene.eye.xyz - position), lit = vec3(0.0);
    for (int i = 0; i < LIGHTS; i++) lit += shade(scene.lights[i], n, view);
    colour = vec4(base.rgb * lit, base.a);
    if (FOG) colour.rgb = mix(scene.fog.rgb, colour.rgb, exp(-scene.fog.w * distance(scene.eye.xyz, position)));
}
