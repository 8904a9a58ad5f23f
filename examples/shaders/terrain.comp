// Builds one tile of a height field: layered noise, terraces, erosion, normals and a colour for each cell.
// glslang -V --target-env vulkan1.2 terrain.comp -o terrain.spv
#version 460
layout(local_size_x = 4, local_size_y = 4) in;

struct Cell {
    vec3 normal;
    float height;
    vec4 color;
    ivec2 chunk;
    int biome;
    uint flags;
};

layout(binding = 0) uniform Settings {
    ivec2 origin;
    float scale;
    float seaLevel;
    vec3 sun;
    float warp;
    vec4 palette[5];
    uint seed;
    int steps;
} settings;
layout(binding = 1) writeonly buffer Tile { Cell cells[16]; } tile;
layout(binding = 2) buffer Statistics { uint count[5]; int maxHeight; } statistics;

const int CHUNK = 8;

uint hashInteger(uint x) {
    x ^= x >> 15;
    x *= 0x2c1b3c6du;
    x ^= x >> 12;
    x *= 0x297a2d39u;
    return x ^ (x >> 15);
}

vec2 computeGradient(ivec2 corner) {
    uint bits = hashInteger(uint(corner.x) + hashInteger(uint(corner.y) + settings.seed));
    return vec2(bits & 0xffu, (bits >> 8) & 0xffu) / 127.5 - 1.0;
}

float sampleGradientNoise(vec2 point) {
    ivec2 corner = ivec2(floor(point));
    vec2 f = fract(point);
    vec2 fade = f * f * f * (f * (f * 6.0 - 15.0) + 10.0);
    float a = dot(computeGradient(corner), f);
    float b = dot(computeGradient(corner + ivec2(1, 0)), f - vec2(1, 0));
    float c = dot(computeGradient(corner + ivec2(0, 1)), f - vec2(0, 1));
    float d = dot(computeGradient(corner + ivec2(1, 1)), f - vec2(1, 1));
    return mix(mix(a, b, fade.x), mix(c, d, fade.x), fade.y);
}

float sampleCellularNoise(vec2 point) {
    ivec2 baseCell = ivec2(floor(point));
    float nearest = 8.0, secondNearest = 8.0;
    for (int index = 0; index < 4; index++) {
        ivec2 cell = baseCell + ivec2(index & 1, index >> 1);
        float cellDistance = distance(vec2(cell) + 0.4 * computeGradient(cell), point);
        if (cellDistance < nearest) {
            secondNearest = nearest;
            nearest = cellDistance;
        } else if (cellDistance < secondNearest) {
            secondNearest = cellDistance;
        }
    }
    return smoothstep(0.0, 0.6, secondNearest - nearest);
}

float sampleFractalNoise(vec2 point) {
    const mat2 rotation = mat2(0.8, 0.6, -0.6, 0.8);
    float sum = 0.0, weight = 0.5;
    for (int octave = 0; octave < 2; octave++) {
        float noiseValue = sampleGradientNoise(point);
        sum += weight * (octave == 0 ? noiseValue : 1.0 - abs(noiseValue));
        point = rotation * point * 2.03;
        weight *= 0.5;
    }
    return sum;
}

float applyTerraces(float height, int steps) {
    if (steps < 2) return height;
    float level = floor(height * float(steps));
    float fraction = height * float(steps) - level;
    return (level + fraction * fraction * (3.0 - 2.0 * fraction)) / float(steps);
}

float computeHeight(vec2 point) {
    point *= settings.scale;
    point += settings.warp * vec2(sin(point.y * 1.7), cos(point.x * 1.3));
    return applyTerraces(sampleFractalNoise(point) + 0.2 * sampleCellularNoise(point * 0.5), settings.steps);
}

float applyErosion(float height, vec2 slope, float rain) {
    float sediment = 0.0;
    for (int iteration = 0; iteration < 3; iteration++) {
        float capacity = length(slope) * rain;
        if (capacity < 0.001) break;
        float displacement = sediment > capacity ? (capacity - sediment) * 0.3 : min((capacity - sediment) * 0.1, 0.05);
        height -= displacement;
        sediment += displacement;
        slope *= 0.8;
    }
    return height;
}

int classifyBiome(float height, float steepness, float rain) {
    if (height < settings.seaLevel) return 0;
    if (height < settings.seaLevel + 0.03 && steepness < 0.2) return 1;
    if (steepness > 0.6 || rain < 0.2) return 3;
    return height > 0.8 ? 4 : 2;
}

vec3 encodeSrgb(vec3 linear) {
    vec3 mapped = clamp(linear / (linear + 0.6) * 1.4, 0.0001, 1.0);
    vec3 curve = 1.055 * pow(mapped, vec3(1.0 / 2.4)) - 0.055;
    return mix(curve, mapped * 12.92, lessThan(mapped, vec3(0.0031308)));
}

vec4 computeColor(int biome, vec3 normal, float height, float rain) {
    vec4 base = settings.palette[biome];
    float specularWeight = 0.0;
    switch (biome) {
    case 0:
        base.rgb *= exp(-4.0 * (settings.seaLevel - height));
        specularWeight = 0.8;
        break;
    case 4:
        specularWeight = 0.3;
    case 3:
        base.rgb *= 0.9 + 0.1 * sin(height * 90.0);
        break;
    default:
        base.rgb = mix(base.rgb, base.rgb * vec3(0.7, 1.1, 0.7), rain);
    }
    vec3 sun = normalize(settings.sun + vec3(0, 0, 200));
    float diffuse = max(dot(normal, sun), 0.0);
    float specular = max(reflect(-sun, normal).z, 0.0);
    vec3 ambient = vec3(0.2, 0.25, 0.35) * (0.5 + 0.5 * normal.z);
    return vec4(encodeSrgb(base.rgb * (diffuse + ambient) + specularWeight * specular * specular), base.a);
}

float computeRiverDepth(vec2 point, float height) {
    vec2 a = vec2(-40, 3), b = vec2(2, -5), c = vec2(60, 20), previous = a;
    float nearest = 1000.0;
    for (int index = 1; index <= 3; index++) {
        float t = float(index) / 3.0;
        vec2 next = mix(mix(a, b, t), mix(b, c, t), t);
        vec2 segment = next - previous, offset = point - previous;
        float projection = clamp(dot(offset, segment) / dot(segment, segment), 0.0, 1.0);
        nearest = min(nearest, length(offset - segment * projection));
        previous = next;
    }
    float width = 1.5 + 2.0 * max(settings.seaLevel + 0.3 - height, 0.0);
    return nearest < width ? 0.05 * (1.0 - nearest / width) : 0.0;
}

float computeTemperature(vec2 point, float height, vec3 normal) {
    float latitude = clamp(point.y * 0.001, -1.0, 1.0);
    float atSeaLevel = 28.0 - 45.0 * latitude * latitude;
    float facing = dot(normal.xy, vec2(0, -sign(latitude)));
    return atSeaLevel - 30.0 * max(height - settings.seaLevel, 0.0) + 4.0 * facing;
}

uint packVegetation(ivec2 position, int biome, float temperature, float rain) {
    if (biome == 0 || temperature < -10.0) return 0u;
    const float density[5] = float[](0.0, 0.05, 0.7, 0.15, 0.02);
    uint randomBits = hashInteger(uint(position.x) * 73u ^ uint(position.y) * 151u ^ settings.seed);
    uint packed = 0u;
    for (int slot = 0; slot < 4; slot++) {
        float randomValue = float(bitfieldExtract(randomBits, slot * 8, 8)) / 255.0;
        if (randomValue > density[biome] * rain) continue;
        uint kind = temperature > 22.0 ? (rain > 0.6 ? 4u : 3u) : (temperature > 5.0 ? 2u : 1u);
        packed = bitfieldInsert(packed, kind, slot * 4, 4);
    }
    return packed;
}

vec4 applyFog(vec4 color, vec2 point, float height) {
    vec3 toEye = vec3(vec2(settings.origin) - point, 2.0 - height);
    float opticalDepth = exp(-max(height, 0.0) * 2.0) * length(toEye) * 0.01;
    vec3 transmittance = exp(-opticalDepth * vec3(0.6, 0.8, 1.2));
    return vec4(color.rgb * transmittance + vec3(0.6, 0.7, 0.8) * (1.0 - transmittance), color.a);
}

uint computeBorderFlags(ivec2 position) {
    ivec2 chunkOffset = position & (CHUNK - 1);
    uint flags = 0u;
    if (chunkOffset.x == 0) flags |= 1u;
    if (chunkOffset.x == CHUNK - 1) flags |= 2u;
    if (chunkOffset.y == 0) flags |= 4u;
    if (chunkOffset.y == CHUNK - 1) flags |= 8u;
    return flags;
}

void main() {
    ivec2 position = settings.origin + ivec2(gl_LocalInvocationID.xy);
    float heights[3];
    for (int index = 0; index < 3; index++) heights[index] = computeHeight(vec2(position) + 0.25 * vec2(index == 1, index == 2));
    vec2 slope = vec2(heights[1] - heights[0], heights[2] - heights[0]) * 4.0;
    float rain = 0.5 + 0.5 * sampleGradientNoise(vec2(position) * 0.05);

    Cell cell;
    cell.height = applyErosion(heights[0], slope, rain) - computeRiverDepth(vec2(position), heights[0]);
    cell.normal = normalize(vec3(-slope, 1.0));
    cell.biome = classifyBiome(cell.height, 1.0 - cell.normal.z, rain);
    cell.color = applyFog(computeColor(cell.biome, cell.normal, cell.height, rain), vec2(position), cell.height);
    cell.chunk = position / CHUNK;
    float temperature = computeTemperature(vec2(position), cell.height, cell.normal);
    cell.flags = computeBorderFlags(position) | packVegetation(position, cell.biome, temperature, rain) << 16;
    tile.cells[gl_LocalInvocationIndex] = cell;
    atomicAdd(statistics.count[cell.biome], 1u);
    atomicMax(statistics.maxHeight, int(clamp(cell.height, -1.0, 1.0) * 100.0));
}
