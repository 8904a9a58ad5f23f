use crate::deref::{
    get_deref_chain, get_local_variables, is_non_volatile_access, visit_transitive_uses,
};
use crate::prelude::*;
use crate::transform::copies::deduct_element_count;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The maximum element count of a value that is loaded or stored at once, since each becomes an
/// instruction.
const MAX_ACCESS_ELEMENT_COUNT: u32 = 1024;
/// The maximum element count of a register, which keeps a flattened index within 32 bits.
const MAX_REGISTER_ELEMENT_COUNT: u32 = 1 << 20;

/// Turns the local variables that are only loaded and stored into registers: one for each scalar,
/// vector or matrix member, with its enclosing arrays flattened into one dimension.
#[function_pass(matches(DerefVar), preserves(dominance))]
pub fn lower_locals_to_regs(b: &mut Editor) {
    for (var, root) in get_local_variables(b.as_view()) {
        let Some((accesses, derefs)) = collect_variable_uses(b.as_view(), var, root) else {
            continue;
        };
        let mut local = LoweredVariable {
            var,
            registers: FxHashMap::default(),
        };
        let ty = b
            .get_pointee_type(root)
            .expect("a variable that can be lowered is typed");
        let variable_element = FlattenedElement {
            ty,
            members: SmallVec::new(),
            index: None,
            length: 1,
        };
        if let Some(initializer) = b
            .get_globals()
            .get_initializer(var)
            .and_then(Operand::as_value)
        {
            let is_prologue = |&instr: &Instr| {
                matches!(
                    b.get_op(instr),
                    Op::FunctionParameter | Op::DerefVar | Op::Register
                )
            };
            b.set_cursor_before(
                b.instrs(b.get_entry_block())
                    .find(|instr| !is_prologue(instr))
                    .expect("a block ends in a jump"),
            );
            write_element(b, &variable_element, initializer, &mut local);
        }
        for access in accesses {
            rewrite_access(b, access, variable_element.clone(), &mut local);
        }
        b.remove_instrs(&derefs);
    }
}

/// Returns the accesses and the derefs of `var`, if it can be lowered to registers.
fn collect_variable_uses(ir: View<'_>, var: Var, root: Instr) -> Option<(Vec<Instr>, Vec<Instr>)> {
    let is_within_budget = |pointer, mut budget| {
        ir.get_pointee_type(pointer)
            .and_then(|ty| deduct_element_count(ir.globals, ty, 1, &mut budget))
            .is_some()
    };
    let is_small_constant = |initializer: Operand| {
        initializer.as_constant().is_some()
            && is_within_budget(Value::from(root), MAX_ACCESS_ELEMENT_COUNT)
    };
    let mut accesses = Vec::new();
    let mut derefs = vec![root];
    let can_lower = ir.globals.is_non_opaque_type(ir.get_pointee_type(root)?)
        && is_within_budget(root.into(), MAX_REGISTER_ELEMENT_COUNT)
        && ir
            .globals
            .get_initializer(var)
            .is_none_or(is_small_constant)
        && visit_transitive_uses(ir, root, |used| match ir.get_op(used.user) {
            op @ (Op::DerefStruct | Op::DerefArray) => {
                derefs.push(used.user);
                let is_32_bit = |index| ir.globals.get_scalar_width(ir.get_type(index)) == Some(32);
                let is_parent_indexable = ir
                    .get_pointee_type(ir.get_arg(used.user, 0))
                    .is_some_and(|ty| {
                        is_flattened(ir.globals, ty) || ir.globals.get_shape(ty).is_some()
                    });
                is_parent_indexable
                    && (op == Op::DerefStruct || is_32_bit(ir.get_arg(used.user, 1)))
            }
            _ => {
                accesses.push(used.user);
                is_non_volatile_access(ir, used)
                    && is_within_budget(ir.get_arg(used.user, 0), MAX_ACCESS_ELEMENT_COUNT)
            }
        });
    can_lower.then_some((accesses, derefs))
}

fn is_flattened(globals: &Globals, ty: Type) -> bool {
    matches!(
        globals.get_op(ty),
        Op::TypeStruct | Op::TypeArray | Op::TypeMatrix
    )
}

struct LoweredVariable {
    var: Var,
    registers: FxHashMap<SmallVec<u32, 4>, Instr>,
}

/// An element of a variable: its member path, and its flattened index among the `length` instances
/// of that path.
#[derive(Clone)]
struct FlattenedElement {
    ty: Type,
    members: SmallVec<u32, 4>,
    index: Option<Value>,
    length: u32,
}

#[helper]
fn get_array_element(b: &mut Editor, parent: &FlattenedElement, index: Value) -> FlattenedElement {
    let count = b.get_globals().get_element_count(parent.ty).unwrap_or(1);
    let word_type = b.intern_int_type(32, false);
    let index = match parent
        .index
        .map(|outer| (outer, b.get_bits(outer).zip(b.get_bits(index))))
    {
        None => index,
        Some((_, Some((outer, inner)))) => b
            .intern_uint(
                (outer as u32)
                    .wrapping_mul(count)
                    .wrapping_add(inner as u32),
            )
            .into(),
        Some((outer, None)) => {
            let start = b.build_instr(
                Op::IMul,
                word_type,
                &[outer.into(), b.intern_uint(count).into()],
            );
            b.build_instr(Op::IAdd, word_type, &[start.into(), index.into()])
                .into()
        }
    };
    let ty = b
        .get_globals()
        .get_element_type(parent.ty, 0)
        .expect("the deref chain was checked against the type");
    FlattenedElement {
        ty,
        members: parent.members.clone(),
        index: Some(index),
        length: parent.length * count,
    }
}

#[helper]
fn get_child_element(b: &mut Editor, parent: &FlattenedElement, index: u32) -> FlattenedElement {
    if b.get_globals().get_op(parent.ty) != Op::TypeStruct {
        return get_array_element(b, parent, b.intern_uint(index).into());
    }
    let members = parent.members.iter().copied().chain([index]).collect();
    FlattenedElement {
        ty: b
            .get_globals()
            .get_element_type(parent.ty, index)
            .expect("the deref chain was checked against the type"),
        members,
        ..*parent
    }
}

/// Returns the register, or the element of one, that stores the scalar or vector `element`.
#[helper]
fn get_register(b: &mut Editor, element: &FlattenedElement, local: &mut LoweredVariable) -> Instr {
    let register = local
        .registers
        .get(&element.members)
        .copied()
        .unwrap_or_else(|| {
            let ty = if element.index.is_some() {
                b.intern_array_type(element.ty, element.length)
            } else {
                element.ty
            };
            let is_relaxed = b
                .get_globals()
                .is_decorated(local.var, Decoration::RelaxedPrecision);
            let name = b
                .filter_annotations(b.get_globals().get_annotations(local.var), |annotation| {
                    annotation.op == Op::Name
                });
            b.add_register(
                ty,
                if is_relaxed {
                    Flags::RELAXED
                } else {
                    Flags::empty()
                },
                name,
            )
        });
    local.registers.insert(element.members.clone(), register);
    element
        .index
        .map_or(register, |index| b.register_element(register, index))
}

#[helper]
fn read_element(b: &mut Editor, element: &FlattenedElement, local: &mut LoweredVariable) -> Value {
    let count = match b.get_globals().get_element_count(element.ty) {
        Some(count) if is_flattened(b.get_globals(), element.ty) => count,
        _ => {
            let register = get_register(b, element, local);
            return b
                .build_instr(Op::CopyObject, element.ty, &[register.into()])
                .into();
        }
    };
    let constituents: Vec<Value> = (0..count)
        .map(|index| read_element(b, &get_child_element(b, element, index), local))
        .collect();
    b.construct(element.ty, &constituents)
}

#[helper]
fn write_element(
    b: &mut Editor,
    element: &FlattenedElement,
    value: Value,
    local: &mut LoweredVariable,
) {
    let count = match b.get_globals().get_element_count(element.ty) {
        Some(count) if is_flattened(b.get_globals(), element.ty) => count,
        _ => {
            b.copy_to_register(get_register(b, element, local), value);
            return;
        }
    };
    for index in 0..count {
        let constant_element = value
            .as_constant()
            .and_then(|constant| b.get_constituent(constant, index));
        let constituent = constant_element.map_or_else(|| b.extract(value, &[index]), Value::from);
        write_element(b, &get_child_element(b, element, index), constituent, local);
    }
}

#[helper]
fn rewrite_access(
    b: &mut Editor,
    access: Instr,
    mut element: FlattenedElement,
    local: &mut LoweredVariable,
) {
    b.set_cursor_at(access);
    let mut component = None;
    for link in get_deref_chain(b.as_view(), b.get_arg(access, 0)) {
        match link {
            DerefStruct(_, member) => element = get_child_element(b, &element, member),
            DerefArray(_, index) if is_flattened(b.get_globals(), element.ty) => {
                element = get_array_element(b, &element, index)
            }
            _ => component = Some(b.get_arg(link, 1)),
        }
    }
    if b.get_op(access) == Op::Load {
        let loaded = read_element(b, &element, local);
        let extracted = component.map(|component| {
            b.build_instr(
                Op::VectorExtractDynamic,
                b.get_type(access),
                &[loaded.into(), component.into()],
            )
        });
        return b.replace_with(extracted.map_or(loaded, Value::from));
    }
    let mut value = b.get_arg(access, 1);
    if let Some(component) = component {
        let old = read_element(b, &element, local);
        value = b
            .build_instr(
                Op::VectorInsertDynamic,
                element.ty,
                &[old.into(), value.into(), component.into()],
            )
            .into();
    }
    write_element(b, &element, value, local);
    b.remove(access);
}
