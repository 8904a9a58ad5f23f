//! Fixtures for the tests of the memory passes: variables, and a notation for the remaining accesses.

use shadewright::prelude::*;
use shadewright::testing::{Passes, Test};

const DECLARATIONS: &str = "swir 1
    spirv 1.5
    @Words = array<u32, 4> [ArrayStride 4]
    @Pair = struct { u32 [Offset 0], u32 [Offset 4] }
    @Pairs = array<@Pair, 4> [ArrayStride 8]
    @Data = struct { u32 [Offset 0], u32 [Offset 4], vec2<u32> [Offset 8], @Words [Offset 16], @Pairs [Offset 32] } [Block]
    @CoherentData = struct { u32 [Offset 0, Coherent] } [Block]
    @Tile = struct { u32 [Offset 0] } [Block]
    @Element = struct { u32, u32 }
    var @one: StorageBuffer @Data [DescriptorSet 0, Binding 0]
    var @two: StorageBuffer @Data [DescriptorSet 0, Binding 1]
    var @restrict: StorageBuffer @Data [DescriptorSet 0, Binding 2, Restrict]
    var @aliased: StorageBuffer @Data [DescriptorSet 0, Binding 3, Aliased]
    var @buffer_array: StorageBuffer array<@Data, 4> [DescriptorSet 0, Binding 4]
    var @restrict_array: StorageBuffer array<@Data, 4> [DescriptorSet 0, Binding 5, Restrict]
    var @volatile: StorageBuffer @Data [DescriptorSet 0, Binding 6, Volatile]
    var @coherent: StorageBuffer @CoherentData [DescriptorSet 0, Binding 7]
    var @tile: Workgroup @Tile
    var @overlay: Workgroup @Tile
    var @shared: Workgroup u32
    var @row: Workgroup array<u32, 4>
    var @out: Output u32 [Location 0]
    var @color: Output vec2<u32> [Location 1]
    var @payload: RayPayloadKHR u32
    var @g: Private u32 = 1u
    var @h: Private u32 = 2u
    var @k: Private u32 = 3u
    var @v: Private vec2<u32> = vec2<u32>(4u, 5u)
    var @w: Private vec2<u32> = vec2<u32>(6u, 7u)
    var @a: Private array<u32, 4> = array<u32, 4>(1u, 2u, 3u, 4u)
    var @b: Private array<u32, 4> = array<u32, 4>(5u, 6u, 7u, 8u)
    var @structs: Private array<@Element, 4> = null<array<@Element, 4>>
    fn @callee() {
      Store @g, 9u
      Return
    }";

/// A module with `body` in its last function, which returns the sum of the values `%r0`, `%r1` and so on.
///
/// `;` ends a line. A path such as `@one.3[%i]` or `@a[*]` expands to its derefs. `%i` and `%j` are
/// 0 or 1.
pub fn build_source(body: &str) -> String {
    let mut lines = Vec::new();
    for line in body.split([';', '\n']) {
        let words: Vec<String> = line
            .split_whitespace()
            .map(|word| expand_path(word, &mut lines))
            .collect();
        lines.push(words.join(" "));
    }
    let results = (0..).take_while(|number| body.contains(&format!("%r{number} ")));
    let sum = results.fold("0u".to_string(), |sum, number| {
        lines.push(format!(
            "%times{number} = IMul {sum}, 31u\n%sum{number} = IAdd %times{number}, %r{number}"
        ));
        format!("%sum{number}")
    });
    format!(
        "{}\nfn @f(%c: bool, %m: u32, %n: u32, %x: u32, %y: u32, %xy: vec2<u32>) -> u32 {{\n^entry:
         %i = BitwiseAnd %m, 1u\n%j = BitwiseAnd %n, 1u\n{}\nReturnValue {sum}\n}}",
        DECLARATIONS,
        lines.join("\n")
    )
}

fn expand_path(word: &str, lines: &mut Vec<String>) -> String {
    if !word.starts_with(['@', '%']) {
        return word.to_string();
    }
    let mut segments = word.trim_end_matches(',').split(['.', '[']);
    let root = segments.next().unwrap().to_string();
    let deref = segments.fold(root, |parent, link| {
        let name = format!("%step{}", lines.len());
        lines.push(match link.strip_suffix(']') {
            Some("*") => format!("{name} = DerefWildcard {parent}"),
            Some(index) => format!("{name} = DerefArray {parent}, {index}"),
            None => format!("{name} = DerefStruct {parent}, {link}"),
        });
        name
    });
    deref + if word.ends_with(',') { "," } else { "" }
}

/// The loads, stores and copies of the last function, as in `L@g S@one.3[%i] C@a[*]<@b[*]`.
pub fn format_accesses(module: &Module) -> String {
    let ir = module.get_view(module.iter_functions().last().unwrap());
    let format_path = |instr: Instr, position| {
        let path = shadewright::deref::Path::from_pointer(ir, ir.get_arg(instr, position));
        let get_name = |value: Value| {
            value
                .as_instr()
                .and_then(|def| module.find_name(ir.get_annotations(def)))
                .unwrap_or_default()
        };
        let root = path
            .get_variable(ir)
            .map_or(format!("%{}", get_name(path.root)), |var| {
                format!("@{}", module.get_name(var).unwrap())
            });
        path.links
            .iter()
            .fold(root, |text, &link| match ir.get_op(link) {
                Op::DerefStruct => format!("{text}.{}", ir.get_literal(link, 1)),
                Op::DerefWildcard => format!("{text}[*]"),
                Op::DerefCast => format!("({text})"),
                _ if let Some(index) = ir.get_bits(ir.get_arg(link, 1)) => {
                    format!("{text}[{index}]")
                }
                _ => format!("{text}[%{}]", get_name(ir.get_arg(link, 1))),
            })
    };
    let format_access = |instr| match ir.get_op(instr) {
        Op::Load => Some(format!("L{}", format_path(instr, 0))),
        Op::Store => Some(format!("S{}", format_path(instr, 0))),
        Op::CopyMemory => Some(format!(
            "C{}<{}",
            format_path(instr, 0),
            format_path(instr, 1)
        )),
        _ => None,
    };
    let instrs = ir
        .block_index()
        .order()
        .iter()
        .flat_map(|&block| ir.body.instrs(block));
    instrs
        .filter_map(format_access)
        .collect::<Vec<_>>()
        .join(" ")
}

/// Asserts that `passes` preserve the behaviour of `body`, and that [`format_accesses`] then
/// returns `expected`.
#[track_caller]
pub fn assert_remaining_accesses(passes: impl Passes, body: &str, expected: &str) {
    assert_eq!(
        format_accesses(&Test::new(passes, &build_source(body)).output()),
        expected,
        "{body}"
    );
}
