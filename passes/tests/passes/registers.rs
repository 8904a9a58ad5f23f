use crate::memory::{assert_remaining_accesses, build_source};
use shadewright::passes::{from_ssa, lower_locals_to_regs, regs_to_ssa};
use shadewright::prelude::*;
use shadewright::testing::{Passes, Test, check, expect};
use shadewright::text;

fn count_ops(module: &Module, op: Op) -> usize {
    let bodies = module.iter_functions().map(|func| module.get_body(func));
    bodies
        .map(|body| {
            body.iter_all_instrs()
                .filter(|&instr| body.get_op(instr) == op)
                .count()
        })
        .sum()
}

/// Returns the number of registers and of moves after `passes`.
fn count_registers_and_moves(passes: impl Passes, input: &str) -> (usize, usize) {
    let module = Test::new(passes, input).output();
    assert_eq!(count_ops(&module, Op::Phi), 0);
    (
        count_ops(&module, Op::Register),
        count_ops(&module, Op::CopyObject),
    )
}

/// A function that runs a loop of three iterations with `phis`, and returns `result`.
fn build_loop(phis: &str, result: &str) -> String {
    format!(
        "fn @f(%x: u32, %y: u32) -> u32 {{
         ^entry:
           Branch ^head
         ^head:
           %i = Phi 0u ^entry, %next ^head
           {phis}
           %next = IAdd %i, 1u
           %more = ULessThan %next, 3u
           BranchConditional %more, ^head, ^done merge ^done continue ^head
         ^done:
           %result = {result}
           ReturnValue %result
         }}"
    )
}

#[test]
fn a_counter_uses_one_register() {
    check(
        &from_ssa,
        &build_loop("", "IAdd %next, %x"),
        expect![[r#"
        fn @f(%x: u32, %y: u32) -> u32 {
        ^entry:
          %next: u32 = Register
          %next: u32 = CopyObject 0u
          Branch ^head
        ^head:
          %next: u32 = IAdd %next, 1u
          %more: bool = ULessThan %next, 3u
          BranchConditional %more, ^head, ^done merge ^done continue ^head
        ^done:
          %result: u32 = IAdd %next, %x
          ReturnValue %result
        }
    "#]],
    );
}

#[test]
fn a_swap_uses_a_temporary() {
    let swap = build_loop(
        "%a = Phi %x ^entry, %b ^head\n%b = Phi %y ^entry, %a ^head",
        "ISub %a, %b",
    );
    Test::new(&from_ssa, &swap).output();
    let swap = swap.replace(
        "BranchConditional %more, ^head, ^done merge ^done continue ^head",
        "BranchConditional %more, ^latch, ^done merge ^done continue ^latch\n^latch:\nBranch ^head",
    );
    let swap = swap
        .replace("%next ^head", "%next ^latch")
        .replace("%a ^head", "%a ^latch")
        .replace("%b ^head", "%b ^latch");
    assert_eq!(count_registers_and_moves(&from_ssa, &swap), (4, 6));
    let parallel = Test::new("from_ssa{parallel_copies=true}", &swap).output();
    assert_eq!(
        (
            count_ops(&parallel, Op::ParallelCopy),
            count_ops(&parallel, Op::CopyObject)
        ),
        (2, 0)
    );
}

#[test]
fn a_phi_that_interferes_with_its_next_value_keeps_a_copy() {
    assert_eq!(
        count_registers_and_moves(&from_ssa, &build_loop("", "IAdd %i, %x")),
        (1, 2)
    );
}

#[test]
fn undefined_sources_are_not_copied_and_constants_are() {
    let build_input = |first| {
        build_loop(
            &format!("%a = Phi {first} ^entry, %b ^head\n%b = IAdd %a, %x"),
            "IAdd %b, %y",
        )
    };
    assert_eq!(
        (
            count_registers_and_moves(&from_ssa, &build_input("undef<u32>")),
            count_registers_and_moves(&from_ssa, &build_input("7u"))
        ),
        ((2, 1), (2, 2))
    );
}

#[test]
fn values_of_different_divergence_or_precision_are_not_coalesced() {
    let build_input = |first| {
        build_loop(
            "%a = Phi %first ^entry, %b ^head\n%b = IAdd %a, %x",
            "IAdd %b, %y",
        )
        .replace("^entry:", &format!("^entry:\n%first = {first}"))
    };
    assert_eq!(
        count_registers_and_moves(&from_ssa, &build_input("IAdd %x, 1u")),
        (2, 1)
    );
    assert_eq!(
        count_registers_and_moves(&from_ssa, &build_input("IAdd 1u, 1u")),
        (2, 2)
    );
    assert_eq!(
        count_registers_and_moves(&from_ssa, &build_input("IAdd %x, 1u [RelaxedPrecision]")),
        (2, 2)
    );
}

#[test]
fn a_struct_with_a_layout_is_kept_in_a_variable_without_one() {
    let phi = "%pair = Phi null<@Pair> ^entry, %new ^head\n%new = CompositeInsert %i, %pair, 0";
    let input = format!(
        "spirv 1.5\nCapability Linkage\n@Pair = struct {{ u32 [Offset 0], u32 [Offset 4] }}\n{}",
        build_loop(phi, "CompositeExtract %pair, 0")
    );
    let words = shadewright::spirv::write(&Test::new("from_ssa", &input).output()).unwrap();
    let printed = text::print(&shadewright::spirv::read(&words).unwrap());
    let has_variable_with_layout = printed
        .lines()
        .any(|line| line.contains("var ") && line.contains("@Pair"));
    assert!(
        printed.contains("CopyLogical") && !has_variable_with_layout,
        "{printed}"
    );
}

#[test]
fn option_all_assigns_a_register_to_every_value() {
    assert_eq!(
        count_registers_and_moves("from_ssa{all=true}", &build_loop("", "IAdd %next, %x")),
        (3, 1)
    );
}

#[test]
fn register_passes_preserve_the_block_analyses() {
    let preserved = Analyses::BLOCK_INDEX | Analyses::DOMINANCE;
    assert_eq!(
        [
            from_ssa.get_preserved_analyses(),
            regs_to_ssa.get_preserved_analyses(),
            lower_locals_to_regs.get_preserved_analyses()
        ],
        [preserved; 3]
    );
}

#[test]
fn locals_become_flat_arrays_of_registers() {
    let body = "var %rows: array<array<@Element, 2>, 2> = null<array<array<@Element, 2>, 2>>; var %components: vec2<u32>
                Store %rows[%i][%j].1, %x; %r0 = Load %rows[1u][%i].1; %whole = Load %rows[%j]; %r1 = CompositeExtract %whole, 0, 1
                Store %components, %xy; Store %components[%i], %y; %r2 = Load %components[%j]";
    assert_remaining_accesses(&lower_locals_to_regs, body, "");
    let module = Test::new(&lower_locals_to_regs, &build_source(body)).output();
    assert_eq!(
        (
            count_ops(&module, Op::Register),
            text::print(&module)
                .matches("array<u32, 4> = Register")
                .count()
        ),
        (3, 2)
    );
}

#[test]
fn registers_become_phis_undefs_and_inserts() {
    check(
        &regs_to_ssa,
        "fn @f(%c: bool, %x: u32, %xy: vec2<u32>) -> vec2<u32> {
         ^entry:
           %v: vec2<u32> = Register
           %flag: bool = Register
           %late: u32 = Register
           %v = CopyObject %xy
           %flag = LogicalNot %c
           BranchConditional %flag, ^then, ^end merge ^end
         ^then:
           %component = RegisterElement %v, 1u
           %component = IAdd %component, %x
           %late = CopyObject %x
           Branch ^end
         ^end:
           %seen = Phi %late ^entry, %late ^then
           ReturnValue %v
         }",
        expect![[r#"
            fn @f(%c: bool, %x: u32, %xy: vec2<u32>) -> vec2<u32> {
            ^entry:
              %flag: bool = LogicalNot %c
              BranchConditional %flag, ^then, ^end merge ^end
            ^then:
              %0: u32 = CompositeExtract %xy, 1
              %component: u32 = IAdd %0, %x
              %1: vec2<u32> = CompositeInsert %component, %xy, 1
              Branch ^end
            ^end:
              %2: vec2<u32> = Phi %xy ^entry, %1 ^then
              %seen: u32 = Phi undef<u32> ^entry, %x ^then
              ReturnValue %2
            }
        "#]],
    );
}

const INDIRECT: &str = "swir 1
    fn @g(%x: u32) -> u32 {
      ReturnValue %x
    }
    fn @f(%c: bool, %x: u32) -> u32 {
    ^entry:
      var %local: array<u32, 2>
      %array: array<u32, 2> = Register
      %i: u32 = Register
      %i = BitwiseAnd %x, 1u
      %j = BitwiseXor %i, 1u
      %at_i = RegisterElement %array, %i
      %at_j = RegisterElement %array, %j
      %at_i = FunctionCall @g, %x
      %at_j = ISub %at_i, %x
      ParallelCopy %at_i, %at_j, %i, %j
      %element = DerefArray %local, %j
      Store %element, %at_i
      BranchConditional %c, ^case, ^end merge ^end
    ^case:
      Switch %j, ^on, 1u ^on merge ^on
    ^on:
      %first = Phi %x ^case
      Branch ^end
    ^end:
      %result = Phi %at_i ^entry, %first ^on
      ReturnValue %result
    }";

#[test]
fn a_module_with_registers_prints_parses_runs_and_is_written() {
    let module = text::parse(INDIRECT).unwrap();
    let printed = text::print(&module);
    assert_eq!(text::print(&text::parse(&printed).unwrap()), printed);
    assert_eq!(
        count_ops(&Test::new(&regs_to_ssa, INDIRECT).output(), Op::Register),
        0
    );
    shadewright::spirv::write(&module).unwrap();
    let error = pipeline![shadewright::passes::cse]
        .run(&mut module.clone())
        .unwrap_err();
    assert!(error.to_string().contains("ssa"), "{error}");
}

#[test]
fn misused_registers_are_rejected() {
    let get_parse_error = |old, new| {
        text::parse(&INDIRECT.replace(old, new))
            .unwrap_err()
            .to_string()
    };
    assert!(
        get_parse_error("%i = BitwiseAnd %x, 1u", "%i = LogicalNot %c").contains("type differs")
    );
    assert!(get_parse_error("%array, %j", "%array, %at_i").contains("index itself"));
    assert!(get_parse_error("%at_j, %i, %j", "%at_j, %j, %i").contains("must be a register"));
}

#[test]
fn visitors_follow_the_specified_order() {
    let module = text::parse(INDIRECT).unwrap();
    let ir = module.get_view(module.iter_functions().last().unwrap());
    let get_name = |value: Value| {
        value.as_instr().map_or("const".into(), |def| {
            module
                .find_name(
                    ir.get_root_variable(def)
                        .map_or(ir.get_annotations(def), |var| module.get_annotations(var)),
                )
                .unwrap()
        })
    };
    let find_instr = |op| {
        ir.iter_all_instrs()
            .find(|&instr| ir.get_op(instr) == op)
            .unwrap()
    };
    let format_sources = |op| {
        let format_source = |source| match source {
            Source::Ssa(value) => get_name(value),
            Source::Register(reference) => get_name(reference.register.into()),
        };
        ir.sources(find_instr(op))
            .map(format_source)
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(format_sources(Op::BitwiseAnd), "x const");
    assert_eq!(format_sources(Op::ISub), "array i x j");
    assert_eq!(format_sources(Op::FunctionCall), "x i");
    assert_eq!(format_sources(Op::ParallelCopy), "array j j i");
    assert_eq!(format_sources(Op::DerefArray), "local j");
    assert_eq!(
        [
            Op::DerefVar,
            Op::Branch,
            Op::BranchConditional,
            Op::Switch,
            Op::Phi
        ]
        .map(format_sources),
        ["", "", "c", "j", "x"]
    );

    let mut visited = 0;
    assert!(
        !ir.sources(find_instr(Op::ISub))
            .all(|_| std::mem::replace(&mut visited, 1) > 1)
            && visited == 1
    );

    let ops = [
        Op::BitwiseXor,
        Op::ISub,
        Op::ParallelCopy,
        Op::Store,
        Op::Branch,
    ]
    .map(find_instr);
    assert_eq!(
        ops.map(|instr| ir.destinations(instr).count()),
        [1, 1, 2, 0, 0]
    );
    assert_eq!(
        ops.map(|instr| ir.def_is_register(instr)),
        [false, true, true, false, false]
    );
    assert_eq!(
        ops.map(|instr| ir.ssa_def(instr).is_some()),
        [true, false, false, false, false]
    );

    let get_outgoing_sources = |block| {
        ir.phi_sources_leaving(block)
            .map(|(_, value)| get_name(value))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        (
            get_outgoing_sources(ir.get_entry_block()),
            get_outgoing_sources(ir.block_of(find_instr(Op::Switch)))
        ),
        (vec!["at_i".into()], vec!["x".into()])
    );
    assert_eq!(
        ir.instrs(ir.get_entry_block()).next_back(),
        Some(find_instr(Op::BranchConditional))
    );
    assert!(
        !ir.live_defs()
            .is_live_out_of_defining_block(find_instr(Op::RegisterElement))
    );
}
