//! Tests of the shaders in `shaders/translators`: `-O` avoids the forms that naga or SPIRV-Cross
//! rejects or misreads. `.ci/checks/gauges` runs the translators themselves.

use crate::{find_instrs, get_entry_point, optimize_shader};
use shadewright::pipelines::OPTIMIZE;
use shadewright::prelude::*;
use shadewright::testing::Test;

fn check_shader(name: &str, assert_output: impl Fn(View<'_>)) {
    assert_output(get_entry_point(&optimize_shader(&format!(
        "translators/{name}"
    ))));
}

#[test]
fn continue_in_a_case_keeps_its_selection() {
    check_shader("naga-continue-inside-case.comp", |ir| {
        for branch in find_instrs(ir, Op::BranchConditional) {
            assert!(ir.get_merge(ir.block_of(branch)) != Merge::None);
        }
    });
}

#[test]
fn logical_copy_is_split() {
    check_shader("naga-copy-logical.comp", |ir| {
        assert!(find_instrs(ir, Op::CopyLogical).is_empty())
    });
}

#[test]
fn shift_keeps_the_signedness_of_its_operand() {
    check_shader("naga-shift-changes-signedness.comp", |ir| {
        let shift = find_instrs(ir, Op::ShiftRightLogical)[0];
        let kind = ir.globals.get_type_kind(ir.get_type(ir.get_arg(shift, 0)));
        assert!(matches!(kind, TypeKind::Int { signed: false, .. }));
    });
}

#[test]
fn logical_operations_are_not_vectorized() {
    check_shader("naga-vector-logical-and.comp", |ir| {
        let conjunctions = find_instrs(ir, Op::LogicalAnd);
        assert_eq!(conjunctions.len(), 2);
        assert!(
            conjunctions
                .iter()
                .all(|&instr| ir.get_type(instr) == Type::BOOL)
        );
    });
}

#[test]
fn unread_wide_member_is_not_loaded() {
    check_shader("spirv-cross-unread-member.vert", |ir| {
        assert!(
            find_instrs(ir, Op::Load)
                .iter()
                .all(|&load| ir.get_shape(load).is_some())
        );
    });
}

#[test]
fn workgroup_size_is_read_through_its_built_in() {
    check_shader("spirv-cross-workgroup-size.comp", |ir| {
        assert_eq!(find_instrs(ir, Op::CompositeExtract).len(), 1)
    });
}

/// Whether `-O` decorates `@Node` with `Block`, in a shader that runs `body` on `%node`, a physical pointer to it.
fn is_pointee_marked(declarations: &str, body: &str) -> bool {
    let source = format!(
        r#"spirv 1.5
        Capability Shader
        Capability PhysicalStorageBufferAddresses
        MemoryModel PhysicalStorageBuffer64, GLSL450
        EntryPoint GLCompute, @main, "main"
        @Node = struct {{ key: u32 [Offset 0], value: u32 [Offset 4] }}
        @NodePointer = ptr<PhysicalStorageBuffer, @Node> [ArrayStride 8]
        @Roots = struct {{ node: @NodePointer [Offset 0], index: u32 [Offset 8] }} [Block]
        var @roots: PushConstant @Roots
        {declarations}
        fn @main() {{
          %node_pointer = DerefStruct @roots, 0
          %address = Load %node_pointer
          %node: @NodePointer = DerefCast %address
          {body}
          Return
        }}"#
    );
    let output = Test::new(OPTIMIZE, &source).unverified().output();
    let mut decls = output.iter_decls();
    let node = decls.find(|&decl| output.get_name(decl).as_deref() == Some("Node"));
    output.is_decorated(node.unwrap(), Decoration::Block)
}

#[test]
fn physical_pointee_is_a_block_unless_it_has_another_use() {
    let store_key = "%key = DerefStruct %node, 0
        Store %key, 1u, Aligned, 4";
    assert!(is_pointee_marked("", store_key));
    let nested = "@Outer = struct { node: @Node [Offset 0] } [Block]
        var @outer: StorageBuffer @Outer [DescriptorSet 0, Binding 0]";
    let copy = "%member = DerefStruct @outer, 0
        %key = DerefStruct %member, 0
        Store %key, 1u";
    assert!(!is_pointee_marked(nested, copy));
    assert!(!is_pointee_marked(
        "",
        "Store %node, @Node(1u, 2u), Aligned, 4"
    ));
    let index = "%next: @NodePointer = DerefPtrAsArray %node, 1u
        %key = DerefStruct %next, 0
        Store %key, 1u, Aligned, 4";
    assert!(!is_pointee_marked("", index));
}
