use shadewright::prelude::*;

/// Keeps each dynamic index within its array, vector or matrix. A negative index gives the last element.
#[instr_pass(preserves(dominance))]
pub fn clamp_indices(b: &mut Editor, instr: Instr) -> Result<(), Diagnostic> {
    if let DerefArray(parent, index) = instr
        && !matches!(index, Const(_))
        && let Some(last_index) = build_last_index(b, parent, b.get_type(index))?
    {
        b.set_operand(instr, 1, b.umin(index, last_index));
    }
    Ok(())
}

/// The greatest valid index, or `None` if the shader cannot compute it, as for an unsized array of
/// descriptors.
#[helper]
fn build_last_index(
    b: &mut Editor,
    array: Value,
    index_type: Type,
) -> Result<Option<Value>, Diagnostic> {
    let Some(ty) = b.get_pointee_type(array) else {
        return Ok(None);
    };
    let width = b
        .get_globals()
        .get_scalar_width(index_type)
        .ok_or("the index is not an integer")?;
    if let Some(count) = b.get_globals().get_element_count(ty) {
        let greatest_signed = (1 << (width - 1)) - 1;
        return Ok(Some(
            b.intern_splat(index_type, u64::from(count - 1).min(greatest_signed))
                .into(),
        ));
    }
    let length: Value = match (b.get_globals().get_type_kind(ty), array) {
        (TypeKind::Array { length, .. }, _) => length.into(),
        (TypeKind::RuntimeArray { .. }, DerefStruct(block, member))
            if b.get_modes(block) == Modes::SSBO =>
        {
            let length = b.build_instr(
                Op::ArrayLength,
                b.intern_int_type(32, false),
                &[block.into(), Operand::from_small_literal(member)],
            );
            b.umax(length, b.intern_uint(1))
        }
        _ => return Ok(None),
    };
    if b.get_globals().get_scalar_width(b.get_type(length)) != Some(width) {
        return Err(Diagnostic::new(format!(
            "cannot clamp a {width}-bit index by a length of another width"
        )));
    }
    Ok(Some(b.isub(length, b.intern_splat(b.get_type(length), 1))))
}

#[cfg(test)]
mod tests {
    use super::clamp_indices;
    use shadewright::testing::{Test, check_unchanged, expect};

    #[test]
    fn clamps_by_a_fixed_a_specialized_or_a_run_time_length() {
        let source = "
            @count: u32 = SpecConstant 3 [SpecId 0]
            @Floats = array<f32> [ArrayStride 4]
            @Block = struct { values: @Floats [Offset 0] } [Block]
            var @buffer: StorageBuffer @Block [DescriptorSet 0, Binding 0]
            var @table: Workgroup array<vec4<f32>, @count>
            fn @f(%i: i32) {
              %row = DerefArray @table, %i
              %element = DerefArray %row, %i
              %values = DerefStruct @buffer, 0
              %value = DerefArray %values, %i
              CopyMemory %value, %element
              Return
            }";
        Test::new(&clamp_indices, source)
            .unverified()
            .gives(expect![[r#"
            @count: u32 = SpecConstant 3 [SpecId 0]
            @Floats = array<f32> [ArrayStride 4]
            @Block = struct {
              values: @Floats [Offset 0],
            } [Block]

            var @buffer: StorageBuffer @Block [DescriptorSet 0, Binding 0]
            var @table: Workgroup array<vec4<f32>, @count>

            fn @f(%i: i32) {
              %0: u32 = ISub @count, 1u
              %1: i32 = UMin %i, %0
              %row: ptr<Workgroup, vec4<f32>> = DerefArray @table, %1
              %2: i32 = UMin %i, 3i
              %element: ptr<Workgroup, f32> = DerefArray %row, %2
              %values: ptr<StorageBuffer, @Floats> = DerefStruct @buffer, 0
              %3: u32 = ArrayLength @buffer, 0
              %4: u32 = UMax %3, 1u
              %5: u32 = ISub %4, 1u
              %6: i32 = UMin %i, %5
              %value: ptr<StorageBuffer, f32> = DerefArray %values, %6
              CopyMemory %value, %element
              Return
            }
        "#]]);
    }

    #[test]
    fn preserves_constant_indices() {
        check_unchanged(
            &clamp_indices,
            "var @table: Private array<u32, 2> = array<u32, 2>(5, 6)
             fn @f() -> u32 {
               %element = DerefArray @table, 1u
               %value = Load %element
               ReturnValue %value
             }",
        );
    }
}
