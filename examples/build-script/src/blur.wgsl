@group(0) @binding(0) var<storage, read> source: array<f32>;
@group(0) @binding(1) var<storage, read_write> blurred: array<f32>;

fn load_clamped(centre: u32, offset: i32) -> f32 {
    let last_index = i32(arrayLength(&source)) - 1;
    return source[clamp(i32(centre) + offset, 0, last_index)];
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    var sum = 2.0 * load_clamped(id.x, 0);
    sum += load_clamped(id.x, -1);
    sum += load_clamped(id.x, 1);
    if id.x < arrayLength(&blurred) {
        blurred[id.x] = sum / 4.0;
    }
}
