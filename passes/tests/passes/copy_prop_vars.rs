use crate::memory::{assert_remaining_accesses, build_source, format_accesses};
use shadewright::passes::copy_prop_vars;
use shadewright::prelude::*;
use shadewright::testing::Test;

#[track_caller]
fn check_accesses(body: &str, expected: &str) {
    assert_remaining_accesses(&copy_prop_vars, body, expected);
}

/// Whether a value that is stored to `path` reaches a load after `between`.
fn is_store_forwarded(path: &str, between: &str) -> bool {
    let body = format!("Store {path}, %x; {between}; %r0 = Load {path}");
    !format_accesses(&Test::new(&copy_prop_vars, &build_source(&body)).output())
        .rsplit(' ')
        .next()
        .unwrap()
        .starts_with('L')
}

fn build_if_else(then: &str, otherwise: &str) -> String {
    format!(
        "BranchConditional %c, ^then, ^else merge ^end; ^then:; {then}; Branch ^end; ^else:; {otherwise}; Branch ^end; ^end:"
    )
}

fn build_two_iteration_loop(body: &str) -> String {
    format!(
        "Branch ^head; ^head:; %again = Phi true ^entry, false ^head; {body}
         BranchConditional %again, ^head, ^done merge ^done continue ^head; ^done:"
    )
}

const ACQUIRE_BUFFERS: &str = "MemoryBarrier 1u, 66u";
const ACQUIRE_SHARED: &str = "MemoryBarrier 1u, 258u";
const RELEASE_BOTH: &str = "MemoryBarrier 1u, 324u";

#[test]
fn repeated_loads_merge_within_and_across_blocks() {
    check_accesses("%r0 = Load @one.0; %r1 = Load @one.0", "L@one.0");
    check_accesses(
        &format!(
            "%r0 = Load @g; {}; %r1 = Load @g",
            build_if_else("%t = Load @g; Store @h, %t", "")
        ),
        "L@g S@h",
    );
}

#[test]
fn the_latest_store_is_forwarded() {
    check_accesses("Store @g, %x; Store @g, %y; %r0 = Load @g", "S@g S@g");
    assert!(is_store_forwarded("@one.0", &build_if_else("", "")));
}

#[test]
fn a_store_of_the_stored_value_is_removed() {
    check_accesses(
        "%r0 = Load @one.0; Store @one.0, %r0; Store @g, %x; Store @g, %x",
        "L@one.0 S@g",
    );
}

#[test]
fn unchanged_components_are_not_stored_except_to_outputs() {
    let build_update =
        |path| format!("Store {path}, %xy; %new = CompositeInsert %x, %xy, 1; Store {path}, %new");
    check_accesses(&build_update("@one.2"), "S@one.2 S@one.2[1]");
    check_accesses(&build_update("@color"), "S@color S@color");
}

#[test]
fn volatile_and_coherent_accesses_are_preserved_and_adjacent_accesses_merge() {
    check_accesses(
        "%r0 = Load @one.0; %r1 = Load @one.0, Volatile; %r2 = Load @one.0",
        "L@one.0 L@one.0",
    );
    check_accesses(
        "Store @g, %x; Store @g, %x, Volatile; %r0 = Load @g",
        "S@g S@g L@g",
    );
    assert!(
        !is_store_forwarded("@volatile.0", "")
            && !is_store_forwarded("@coherent.0", "")
            && !is_store_forwarded("@one.0", "Store @volatile.1, %y")
    );
}

#[test]
fn a_branch_clobbers_only_the_locations_it_writes_and_only_for_later_blocks() {
    assert!(
        is_store_forwarded("@g", &build_if_else("Store @h, %y", ""))
            && !is_store_forwarded("@g", &build_if_else("", "Store @g, %y"))
    );
    check_accesses(
        &format!(
            "Store @g, %x; {}",
            build_if_else("Store @g, %y", "%t = Load @g; Store @out, %t")
        ),
        "S@g S@g S@out",
    );
    check_accesses(
        &format!("{}; %r0 = Load @g", build_if_else("Store @g, %x", "")),
        "S@g L@g",
    );
}

#[test]
fn a_case_observes_the_writes_of_the_case_that_falls_through() {
    let switch =
        "Switch %i, ^end, 0u ^first, 1u ^second merge ^end; ^first:; Store @g, %y; Branch ^second
                  ^second:; %t = Load @g; Store @out, %t; Branch ^end; ^end:";
    check_accesses(&format!("Store @g, %x; {switch}"), "S@g S@g L@g S@out");
}

#[test]
fn a_store_at_the_end_of_a_loop_prevents_forwarding_at_its_start() {
    let body = build_two_iteration_loop("%r0 = Load @g; %r1 = Load @h; Store @g, %y");
    check_accesses(
        &format!("Store @g, %x; Store @h, %x; {body}"),
        "S@g S@h L@g S@g",
    );
}

#[test]
fn a_loop_above_the_write_limit_still_clobbers() {
    let body = build_two_iteration_loop(&format!(
        "%r0 = Load @g; {} Store @g, %y",
        "Store @h, %x, Volatile;".repeat(200)
    ));
    assert!(
        format_accesses(
            &Test::new(
                &copy_prop_vars,
                &build_source(&format!("Store @g, %x; {body}"))
            )
            .output()
        )
        .contains("L@g")
    );
}

#[test]
fn copies_forward_their_sources_and_known_values() {
    check_accesses(
        "CopyMemory @h, @g; CopyMemory @k, @h; %r0 = Load @k",
        "C@h<@g C@k<@g L@g",
    );
    check_accesses("Store @g, %x; CopyMemory @h, @g; %r0 = Load @h", "S@g S@h");
    check_accesses("CopyMemory @a, @b; %r0 = Load @a[%i]", "C@a<@b L@b[%i]");
    check_accesses("CopyMemory @v, @w; %r0 = Load @v[1u]", "C@v<@w L@w[1]");
}

#[test]
fn self_copies_are_removed_unless_they_are_volatile() {
    check_accesses("CopyMemory @g, @g", "");
    check_accesses("CopyMemory @g, @g, Volatile", "C@g<@g");
    check_accesses("CopyMemory @g, @g, None, Volatile", "C@g<@g");
}

#[test]
fn removing_a_reverse_copy_reports_progress() {
    let mut module =
        shadewright::text::parse(&build_source("CopyMemory @h, @g; CopyMemory @g, @h")).unwrap();
    assert_eq!(pipeline![copy_prop_vars].run(&mut module), Ok(true));
    assert_eq!(format_accesses(&module), "C@h<@g");
}

#[test]
fn a_store_to_the_source_invalidates_a_copy_across_modes() {
    check_accesses(
        "CopyMemory @g, @one.0; Store @one.0, %x; %r0 = Load @g",
        "C@g<@one.0 S@one.0 L@g",
    );
}

#[test]
fn components_are_tracked_extracted_and_assembled() {
    check_accesses(
        &format!(
            "Store @v, %xy; Store @v[0u], %x; {}; %r0 = Load @v[1u]",
            build_if_else("", "")
        ),
        "S@v S@v[0]",
    );
    check_accesses(
        "Store @v, %xy; Store @v[0u], %x; %t = Load @v; Store @color, %t",
        "S@v S@v[0] S@color",
    );
    check_accesses(
        "%r0 = Load @v[0u]; Store @v[1u], %y; %t = Load @v; Store @color, %t",
        "L@v[0] S@v[1] S@color",
    );
}

#[test]
fn forwards_the_available_components_of_a_partially_stored_vector() {
    let passes = "copy_prop_vars,fixpoint(remove_unused)";
    assert_remaining_accesses(
        passes,
        "Store @v[0u], %x; %t = Load @v; %r0 = CompositeExtract %t, 0",
        "S@v[0]",
    );
    assert_remaining_accesses(
        passes,
        "Store @v[0u], %x; %t = Load @v; %r0 = CompositeExtract %t, 1",
        "S@v[0] L@v",
    );
}

#[test]
fn components_out_of_range_are_undefined() {
    check_accesses("Store @v[2u], %x; %r0 = Load @w[7u]", "");
}

#[test]
fn dynamic_indices_are_separate_memory_locations() {
    assert!(
        is_store_forwarded("@a[%i]", "")
            && is_store_forwarded("@v[%i]", "")
            && is_store_forwarded("@structs[%i].0", "Store @structs[%j].1, %y")
    );
    assert!(
        !is_store_forwarded("@a[%i]", "Store @a[%j], %y")
            && !is_store_forwarded("@a[1u]", "Store @a[%j], %y")
    );
    check_accesses(
        "Store @v, %xy; %r0 = Load @v[%i]; %r1 = Load @v[%i]",
        "S@v L@v[%i]",
    );
}

#[test]
fn other_buffers_are_disjoint_only_with_restrict() {
    assert!(
        !is_store_forwarded("@one.0", "Store @two.1, %y")
            && is_store_forwarded("@one.0", "Store @restrict.0, %y")
    );
    assert!(
        !is_store_forwarded("@buffer_array[0u].0", "Store @buffer_array[1u].1, %y")
            && is_store_forwarded("@restrict_array[0u].0", "Store @restrict_array[1u].0, %y")
    );
    assert!(
        !is_store_forwarded("@restrict_array[0u].0", "Store @restrict_array[%i].0, %y")
            && !is_store_forwarded("@restrict.0", "Store @aliased.1, %y")
    );
    assert!(!is_store_forwarded("@tile.0", "Store @overlay.0, %y"));
}

#[test]
fn an_acquire_clobbers_its_modes_and_a_release_clobbers_nothing() {
    assert!(
        !is_store_forwarded("@one.0", ACQUIRE_BUFFERS)
            && is_store_forwarded("@one.0", ACQUIRE_SHARED)
    );
    assert!(
        !is_store_forwarded("@shared", ACQUIRE_SHARED)
            && is_store_forwarded("@shared", ACQUIRE_BUFFERS)
    );
    assert!(
        is_store_forwarded("@one.0", RELEASE_BOTH) && is_store_forwarded("@shared", RELEASE_BOTH)
    );
    check_accesses(
        &format!("%r0 = Load @one.0; {ACQUIRE_BUFFERS}; %r1 = Load @one.0"),
        "L@one.0 L@one.0",
    );
    check_accesses(
        &format!("%r0 = Load @one.0; {RELEASE_BOTH}; %r1 = Load @one.0"),
        "L@one.0",
    );
}

#[test]
fn an_acquire_of_the_source_invalidates_a_copy_even_inside_a_branch() {
    let build_body = |barrier: &str| format!("CopyMemory @g, @one.0; {barrier}; %r0 = Load @g");
    check_accesses(&build_body(ACQUIRE_BUFFERS), "C@g<@one.0 L@g");
    check_accesses(
        &build_body(&build_if_else(ACQUIRE_BUFFERS, "")),
        "C@g<@one.0 L@g",
    );
    check_accesses(&build_body(RELEASE_BOTH), "C@g<@one.0 L@g");
}

#[test]
fn a_read_of_workgroup_memory_does_not_move_past_a_release() {
    let build_body = |release: &str| format!("CopyMemory @g, @shared; {release}; %r0 = Load @g");
    check_accesses(&build_body(""), "C@g<@shared L@shared");
    check_accesses(&build_body(RELEASE_BOTH), "C@g<@shared L@g");
    check_accesses(
        &build_body(&build_if_else(RELEASE_BOTH, "")),
        "C@g<@shared L@g",
    );
    check_accesses(
        &build_body("AtomicStore @one.0, 2u, 260u, 1u"),
        "C@g<@shared L@g",
    );
    let build_delayed_store =
        |release| format!("%all = Load @row; {release}; Store @a, %all; %r0 = Load @a[%i]");
    check_accesses(&build_delayed_store(""), "L@row S@a L@row[%i]");
    check_accesses(&build_delayed_store(RELEASE_BOTH), "L@row S@a L@a[%i]");
}

#[test]
fn an_emit_clobbers_outputs_and_does_not_mask_a_barrier() {
    assert!(
        !is_store_forwarded("@out", "EmitVertex") && is_store_forwarded("@one.0", "EmitVertex")
    );
    assert!(!is_store_forwarded(
        "@one.0",
        &build_if_else(&format!("{ACQUIRE_BUFFERS}; EmitVertex"), "")
    ));
}

#[test]
fn a_control_barrier_without_semantics_clobbers_outputs() {
    assert!(
        !is_store_forwarded("@out", "ControlBarrier 2u, 4u, 0u")
            && is_store_forwarded("@g", "ControlBarrier 2u, 4u, 0u")
    );
}

#[test]
fn calls_atomics_and_ray_instructions_clobber_the_memory_they_can_access() {
    assert!(
        ["@g", "@out", "@one.0", "@shared", "@payload"]
            .iter()
            .all(|path| !is_store_forwarded(path, "FunctionCall @callee"))
    );
    assert!(
        !is_store_forwarded("@one.0", "AtomicIAdd @one.0, 1u, 0u, %y")
            && is_store_forwarded("@one.0", "AtomicIAdd @one.1, 1u, 0u, %y")
    );
    assert!(!is_store_forwarded(
        "@one.0",
        "AtomicIAdd @shared, 1u, 66u, %y"
    ));
    let report = "%hit: bool = ReportIntersectionKHR 1.0, 0u";
    assert!(
        !is_store_forwarded("@payload", report)
            && !is_store_forwarded("@one.0", report)
            && is_store_forwarded("@g", report)
    );
    assert!(!is_store_forwarded(
        "@payload",
        "ExecuteCallableKHR 0u, @payload"
    ));
}

#[test]
fn wildcards_are_substituted_in_order() {
    check_accesses(
        "CopyMemory @a[*], @one.4[*].1; %r0 = Load @a[%i]",
        "C@a[*]<@one.4[*].1 L@one.4[%i].1",
    );
    check_accesses(
        "CopyMemory @a[*], @b[*]; Store @a[%j], %x; %r0 = Load @a[%i]",
        "C@a[*]<@b[*] S@a[%j] L@a[%i]",
    );
    check_accesses(
        "var %p: array<array<u32, 4>, 4>; var %q: array<array<u32, 4>, 4> = null<array<array<u32, 4>, 4>>
         CopyMemory %p[*][*], %q[*][*]; %r0 = Load %p[%i][%j]",
        "C@p[*][*]<@q[*][*] L@q[%i][%j]",
    );
}

#[test]
fn a_cast_before_a_wildcard_is_reused() {
    let body = "%p: ptr<PhysicalStorageBuffer, u32> = ConvertUToPtr u64(64)
                %cast: ptr<PhysicalStorageBuffer, @Data> = DerefCast %p
                var %local: array<u32, 4>; CopyMemory %local[*], %cast.3[*], Aligned 4; %r0 = Load %local[%i]";
    let module = Test::new(&copy_prop_vars, &build_source(body)).output();
    assert_eq!(format_accesses(&module), "C@local[*]<(%p).3[*] L(%p).3[%i]");
    let ir = module.get_view(module.iter_functions().last().unwrap());
    let filter_by_op = |op| {
        ir.iter_all_instrs()
            .filter(move |&instr| ir.get_op(instr) == op)
    };
    assert_eq!(
        (
            filter_by_op(Op::DerefCast).count(),
            filter_by_op(Op::DerefStruct).count()
        ),
        (1, 1)
    );
    assert!(filter_by_op(Op::Load).all(|load| ir.get_memory_access(load) == MemoryAccess::Aligned));
}

#[test]
fn a_stored_load_is_a_copy_across_layouts() {
    let build_copy = |between| {
        format!(
            "%t = Load @one.3; {between}; %u: array<u32, 4> = CopyLogical %t; Store @a, %u; %r0 = Load @a[%i]"
        )
    };
    check_accesses(&build_copy(""), "L@one.3 S@a L@one.3[%i]");
    check_accesses(
        &build_copy("Store @two.0, %x"),
        "L@one.3 S@two.0 S@a L@a[%i]",
    );
}

#[test]
fn one_run_of_the_standard_pipeline_forwards_a_load_at_a_forwarded_index() {
    let format_lookup = |index: u32| {
        format!(
            "%index{index} = Load %first
             %next{index} = IAdd %index{index}, 1u
             %at{index} = DerefArray %words, %next{index}
             %word{index} = Load %at{index}"
        )
    };
    let source = format!(
        "@Table = struct {{ array<u32, 64> [Offset 0] }} [Block]
         var @table: StorageBuffer @Table [DescriptorSet 0, Binding 0]
         EntryPoint GLCompute, @main, \"main\"
         ExecutionMode @main, LocalSize 1 1 1
         fn @main() {{
           %words = DerefStruct @table, 0
           %first = DerefArray %words, 0u
           {}
           {}
           %product = IMul %word0, %word1
           Store %first, %product
           Return
         }}",
        format_lookup(0),
        format_lookup(1)
    );
    let module =
        shadewright::testing::Test::new(shadewright::pipelines::OPTIMIZE, &source).output();
    assert_eq!(shadewright::text::print(&module).matches("Load").count(), 2);
}

#[test]
fn an_unused_extract_is_not_replaced() {
    let source = "var @pair: Private vec2<u32>
        fn @f(%whole: vec2<u32>) -> vec2<u32> {
          Store @pair, %whole
          %second = DerefArray @pair, 1u
          %old = AtomicIAdd %second, 1u, 0u, 1u
          %loaded = Load @pair
          %unused = CompositeExtract %loaded, 0
          ReturnValue %loaded
        }";
    shadewright::testing::check_unchanged("copy_prop_vars", source);
}
