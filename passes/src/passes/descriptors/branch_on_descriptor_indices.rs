use crate::analysis::descriptors::{DescriptorBinding, is_descriptor_struct};
use crate::analysis::interface_legality::has_nested_type;
use crate::analysis::resource_types::get_array_element;
use crate::deref::get_deref_chain;
use crate::prelude::*;
use crate::transform::ssa_repair::{convert_width, get_spill_type};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// SPIR-V's limit on the cases of a `Switch`.
const MAX_CASE_COUNT: u32 = 16_383;
/// Each access is copied for each case, and nested switches multiply their cases. The pass fails
/// once this many instructions have been created in the module, which nears the limit on ids.
const MAX_INSTR_COUNT: usize = 1 << 21;

/// Replaces each access to a descriptor array at a computed index with a `switch` whose cases use constant indices.
///
/// An index that is out of bounds accesses nothing and yields zero, unless the array has one
/// element. An array without a constant length is left unchanged.
#[function_pass(matches(DerefArray))]
pub fn branch_on_descriptor_indices(b: &mut Editor) -> Result<(), Diagnostic> {
    // The last access is rewritten first, so that splitting a block moves each instruction only
    // once.
    let mut accesses = find_indexed_accesses(b.as_view());
    while let Some(access) = accesses.pop() {
        let operand_instrs = collect_handle_operands(b.as_view(), access);
        let indexed = operand_instrs
            .iter()
            .find_map(|&instr| Some((instr, get_indexed_array_length(b.as_view(), instr)?)));
        let Some((deref, length)) = indexed else {
            continue;
        };
        if length > MAX_CASE_COUNT || b.count_created_instrs_in_module() > MAX_INSTR_COUNT {
            let message = format!("a switch over {length} descriptors exceeds SPIR-V's limits");
            return Err(Diagnostic::new(message).with_instr(deref));
        }
        let access_path = AccessPath {
            access,
            index: b.get_arg(deref, 1),
            operand_instrs,
        };
        if length == 1 {
            b.set_cursor_before(access);
            let copy = copy_access(b, &access_path, 0);
            b.replace_instr(access, copy);
            accesses.push(copy);
        } else {
            accesses.extend(build_switch(b, &access_path, length));
        }
        for &instr in access_path.operand_instrs.iter().rev() {
            if !b.is_used(instr) {
                b.remove(instr);
            }
        }
    }
    Ok(())
}

/// An instruction that consumes descriptors, and how it obtains them.
struct AccessPath {
    access: Instr,
    /// The index to branch on.
    index: Value,
    /// The pointers and handles that `access` depends on, each after its operands.
    operand_instrs: Vec<Instr>,
}

/// The length of the descriptor array that `instr` indexes, if it does so at a computed index.
fn get_indexed_array_length(ir: View<'_>, instr: Instr) -> Option<u32> {
    if ir.get_op(instr) != Op::DerefArray || ir.get_bits(ir.get_arg(instr, 1)).is_some() {
        return None;
    }
    DescriptorBinding::from_variable(ir.globals, ir.get_root_variable(instr)?)?;
    let get_parent_type = |deref| ir.get_pointee_type(ir.get_arg(deref, 0));
    let is_outside_buffer = get_deref_chain(ir, instr.into())
        .into_iter()
        .filter_map(get_parent_type)
        .all(|ty| {
            get_array_element(ir.globals, ty).is_some() || is_descriptor_struct(ir.globals, ty)
        });
    if !is_outside_buffer {
        return None;
    }
    ir.globals.get_element_count(get_parent_type(instr)?)
}

/// Whether `instr` yields a pointer or a handle, and a copy of it yields the same one.
fn is_copyable_handle(ir: View<'_>, instr: Instr) -> bool {
    let ty = ir.get_type(instr);
    let loads_descriptor =
        ir.get_op(instr) == Op::Load && ir.get_modes(ir.get_arg(instr, 0)) == Modes::UNIFORM;
    ty != Type::VOID
        && !ir.globals.is_non_opaque_type(ty)
        && !ir.is_prologue_instr(instr)
        && (loads_descriptor || ir.is_repeatable(instr))
}

/// The instructions that consume a descriptor at a computed index and yield data or nothing, in program order.
fn find_indexed_accesses(ir: View<'_>) -> Vec<Instr> {
    let mut is_indexed = Table::<Instr, bool>::default();
    let mut accesses = Vec::new();
    for instr in ir
        .block_index()
        .order()
        .iter()
        .flat_map(|&block| ir.body.instrs(block))
    {
        let has_indexed_operand = ir
            .iter_args(instr)
            .filter_map(Value::as_instr)
            .any(|def| is_indexed.get_or_default(def));
        if !has_indexed_operand && get_indexed_array_length(ir, instr).is_none() {
            continue;
        }
        let ty = ir.get_type(instr);
        if is_copyable_handle(ir, instr) {
            *is_indexed.entry(instr) = true;
        } else if !matches!(ir.get_op(instr).get_kind(), Kind::Phi | Kind::Jump)
            && (ty == Type::VOID || ir.globals.is_non_opaque_type(ty))
        {
            accesses.push(instr);
        }
    }
    accesses
}

fn collect_handle_operands(ir: View<'_>, access: Instr) -> Vec<Instr> {
    let mut postorder = Vec::new();
    let mut visited = FxHashSet::default();
    let mut stack = vec![(access, false)];
    while let Some((instr, is_finished)) = stack.pop() {
        if is_finished {
            postorder.push(instr);
        } else if visited.insert(instr) {
            stack.push((instr, true));
            let defs = ir.iter_args(instr).filter_map(Value::as_instr);
            stack.extend(
                defs.filter(|&def| is_copyable_handle(ir, def))
                    .map(|def| (def, false)),
            );
        }
    }
    postorder.pop();
    postorder
}

/// Builds a copy of the access at the cursor, for the index value `element`.
#[helper]
fn copy_access(b: &mut Editor, path: &AccessPath, element: u32) -> Instr {
    let constant_index = b.intern_splat(b.get_type(path.index), element.into());
    let mut copies = FxHashMap::<Operand, Operand>::default();
    let mut copy = path.access;
    for &original in path.operand_instrs.iter().chain([&path.access]) {
        let operands = b.get_operands(original).iter();
        let mut operands: SmallVec<Operand, 6> = operands
            .map(|operand| *copies.get(operand).unwrap_or(operand))
            .collect();
        if get_indexed_array_length(b.as_view(), original).is_some_and(|length| element < length)
            && b.get_arg(original, 1) == path.index
        {
            operands[1] = constant_index.into();
        }
        copy = b.duplicate_instr(original, &operands);
        copies.insert(original.into(), copy.into());
    }
    copy
}

/// Replaces the access with a `switch`, and returns its copies.
#[helper]
fn build_switch(b: &mut Editor, path: &AccessPath, length: u32) -> Vec<Instr> {
    let access = path.access;
    let index_type = b.get_type(path.index);
    let index_width = b
        .get_globals()
        .get_scalar_width(index_type)
        .unwrap_or(u32::BITS);
    let case_count = length.min(1u32.checked_shl(index_width).unwrap_or(u32::MAX));

    b.set_cursor_before(access);
    let IfBlocks {
        then,
        otherwise,
        merge,
    } = b.insert_if(b.intern_bool(true));
    let header = b
        .get_single_predecessor(then)
        .expect("only the header branches to an arm");
    let mut blocks = vec![then];
    for _ in 1..case_count {
        let block = b.add_block();
        b.set_jump(block, Jump::Branch(merge));
        blocks.push(block);
    }
    let cases: Vec<(Const, Block)> = (0..)
        .zip(&blocks)
        .map(|(element, &block)| (b.intern_splat(index_type, element), block))
        .collect();
    b.set_jump(
        header,
        Jump::Switch {
            selector: path.index,
            default: otherwise,
            cases: &cases,
        },
    );

    let phi_type = get_spill_type(b, access);
    let mut copies = Vec::new();
    let mut sources = Vec::new();
    for (element, block) in (0..).zip(blocks) {
        b.set_cursor_at_end(block);
        let copy = copy_access(b, path, element);
        sources.push((block, convert_width(b, copy.into(), phi_type)));
        copies.push(copy);
    }
    if b.is_used(access) {
        // A physical pointer has no null constant.
        let has_pointer = has_nested_type(b.get_globals(), phi_type, |ty| {
            b.get_globals().get_op(ty) == Op::TypePointer
        });
        let default_value = if has_pointer {
            b.intern_undef(phi_type)
        } else {
            b.intern_null(phi_type)
        };
        sources.push((otherwise, default_value.into()));
        let phi = b.phi(merge, phi_type, &sources);
        b.set_flags(
            phi,
            b.flags(phi) | b.flags(access) & (Flags::RELAXED | Flags::EXACT),
        );
        b.set_cursor_before(access);
        b.replace_uses(access, convert_width(b, phi.into(), b.get_type(access)));
    }
    b.remove(access);
    copies
}
