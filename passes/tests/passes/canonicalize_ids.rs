use crate::common::parse_source;
use shadewright::ir::Module;
use shadewright::testing::{Passes, Test};
use shadewright::{random, spirv, text};
use std::collections::HashSet;

fn run_and_write(passes: &str, mut module: Module) -> Vec<u32> {
    passes.into_manager().run(&mut module).unwrap();
    spirv::write(&module).unwrap()
}

fn write_text(passes: &str, source: &str) -> Vec<u32> {
    run_and_write(passes, parse_source(source))
}

fn split_instructions(words: &[u32]) -> Vec<&[u32]> {
    let mut remaining = &words[5..];
    std::iter::from_fn(|| remaining.split_off(..(*remaining.first()? >> 16) as usize)).collect()
}

/// A shader that adds `term_count` random terms, after `declarations` and `first_instrs`.
fn make_sum(declarations: &str, first_instrs: &str, term_count: u32) -> String {
    let mut rng = fastrand::Rng::with_seed(1);
    let format_term = |index: u32| {
        let op = rng
            .choice(["FMul", "FSub", "FDiv", "FMin", "FMax", "Pow"])
            .unwrap();
        format!(
            "%t{index} = {op} %s{index}, {index}.5\n%s{} = FAdd %s{index}, %t{index}\n",
            index + 1
        )
    };
    let terms: String = (0..term_count).map(format_term).collect();
    format!("EntryPoint Vertex, @main, \"main\", @input, @output\n{declarations}
        fn @main() {{\n{first_instrs}\n%s0 = Load @input\n{terms}Store @output, %s{term_count}\nReturn\n}}")
}

const INPUT: &str = "var @input: Input f32 [Location 0]\n";
const OUTPUT: &str = "var @output: Output f32 [Location 0]\n";

#[test]
fn output_is_independent_of_declaration_order() {
    let input_first = make_sum(&format!("{INPUT}{OUTPUT}"), "", 4);
    let output_first = make_sum(&format!("{OUTPUT}{INPUT}"), "", 4);
    assert_ne!(write_text("", &input_first), write_text("", &output_first));
    assert_eq!(
        write_text("canonicalize_ids", &input_first),
        write_text("canonicalize_ids", &output_first)
    );
}

#[test]
fn an_insertion_leaves_most_instructions_unchanged() {
    let compute_shared_fraction = |passes| {
        let original = write_text(passes, &make_sum(&format!("{INPUT}{OUTPUT}"), "", 400));
        let extended = format!("var @extra: Output u32 [Location 1]\n{INPUT}{OUTPUT}");
        let variant = write_text(
            passes,
            &make_sum(
                &extended,
                "%product = IMul 3u, 5u\nStore @extra, %product",
                400,
            ),
        );
        let variant: HashSet<&[u32]> = split_instructions(&variant).into_iter().collect();
        let original = split_instructions(&original);
        original
            .iter()
            .filter(|instruction| variant.contains(*instruction))
            .count() as f64
            / original.len() as f64
    };
    assert!(compute_shared_fraction("strip_debug") < 0.1);
    assert!(compute_shared_fraction("strip_debug, canonicalize_ids") > 0.8);
}

#[test]
fn compact_ids_reverts_canonicalize_ids() {
    let source = make_sum(&format!("{INPUT}{OUTPUT}"), "", 4);
    assert_eq!(
        write_text("canonicalize_ids, compact_ids", &source),
        write_text("", &source)
    );
}

#[test]
fn wide_switches_forward_pointers_and_unknown_decorations_are_preserved() {
    let source = "spirv 1.5
        Capability Shader
        Capability Int64
        Capability PhysicalStorageBufferAddresses
        MemoryModel PhysicalStorageBuffer64, GLSL450
        EntryPoint Vertex, @main, \"main\"
        @Link = TypePointer PhysicalStorageBuffer, @Node
        @Node = struct { next: @Link [Offset 0], key: u64 [Offset 8] } [Block]
        var @root: PushConstant @Node [60001 2 3]
        fn @main() {
          %pointer = DerefStruct @root, 1
          %key = Load %pointer
          Switch %key, ^done, u64(4294967298) ^case merge ^done
        ^case:
          Branch ^done
        ^done:
          Return
        }";
    let print_written = |passes| text::print(&spirv::read(&write_text(passes, source)).unwrap());
    assert_eq!(print_written("canonicalize_ids"), print_written(""));
}

#[test]
fn random_programs_remain_valid() {
    for seed in 0..16 {
        let default_ids = run_and_write("", random::module(seed));
        let canonical = run_and_write("canonicalize_ids", random::module(seed));
        assert_eq!(canonical.len(), default_ids.len());
        spirv::validate_binary(&canonical).unwrap();
        let reread = Test::of_module("", spirv::read(&canonical).unwrap())
            .unverified()
            .output();
        assert_eq!(
            reread.count_instrs(),
            spirv::read(&default_ids).unwrap().count_instrs()
        );
    }
}

#[test]
fn many_small_functions_keep_the_id_bound_low() {
    let functions: String = (0..4000)
        .map(|index| format!("fn @f{index}() {{\nReturn\n}}\n"))
        .collect();
    let words = write_text(
        "canonicalize_ids",
        &format!("EntryPoint Vertex, @f0, \"main\"\n{functions}"),
    );
    spirv::validate_binary(&words).unwrap();
    assert!(words[3] < 300_000, "the id bound is {}", words[3]);
}
