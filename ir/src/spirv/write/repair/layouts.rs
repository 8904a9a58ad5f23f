//! After SPIR-V 1.4, Vulkan forbids explicit layout decorations in the types of local and private
//! variables. A pass that moves a value of a buffer's type to such a variable need not handle this:
//! the variable gets a logically equal type here, and values are converted as they are loaded and
//! stored.

use crate::edit::Editor;
use crate::effects::AllEffects;
use crate::ir::{Const, Globals, Inspect, Instr, Modes, Operand, Table, Type, Value, Var, Version};
use shadewright_ops::{Decoration, Op};

/// Caches which types have an explicit layout at any depth.
#[derive(Default)]
pub(in crate::spirv::write) struct ExplicitLayouts(Table<Type, Option<bool>>);

impl ExplicitLayouts {
    /// Whether the type of `var` has an explicit layout that its storage class forbids.
    #[inline]
    pub fn is_forbidden_in(&mut self, globals: &Globals, var: Var) -> bool {
        globals.get_header().version > Version::V1_4
            && globals.get_op(var) == Op::Variable
            && globals
                .get_mode(var)
                .intersects(Modes::FUNCTION | Modes::PRIVATE)
            && globals
                .get_value_type(var)
                .is_some_and(|ty| self.has_layout(globals, ty))
    }

    /// Recurses only as deep as the validator lets types nest.
    fn has_layout(&mut self, globals: &Globals, ty: Type) -> bool {
        use Decoration as D;
        if !globals.is_aggregate(ty) {
            return false;
        }
        if let Some(cached) = self.0.get_or_default(ty) {
            return cached;
        }
        let mut decorations = globals
            .iter_annotations(globals.get_annotations(ty))
            .filter_map(|annotation| annotation.get_decoration());
        let has_layout = decorations.any(|decoration| {
            matches!(
                decoration,
                D::Block | D::BufferBlock | D::Offset | D::ArrayStride | D::MatrixStride
            )
        }) || globals
            .get_operands(ty)
            .iter()
            .filter_map(|operand| operand.as_type())
            .any(|element| self.has_layout(globals, element));
        *self.0.entry(ty).insert(has_layout)
    }
}

/// Maps types and constants to their equivalents without a layout.
#[derive(Default)]
struct LayoutRemover {
    layouts: ExplicitLayouts,
    types: Table<Type, Option<Type>>,
    constants: Table<Const, Option<Const>>,
}

/// Retypes every variable whose layout is forbidden, unless a pointer into it escapes.
pub(super) fn remove_explicit_layouts(b: &mut Editor<'_, AllEffects>) {
    let mut remover = LayoutRemover::default();
    let mut variable_derefs = Vec::new();
    let mut is_escaping = Table::<Var, bool>::default();
    for func in b.collect_functions() {
        for (var, deref) in b.get_function_view(func).iter_variable_derefs() {
            if remover.layouts.is_forbidden_in(b.get_globals(), var) {
                *is_escaping.entry(var) |=
                    remover.has_escaping_pointer(b.get_function_view(func), deref);
                variable_derefs.push((func, var, deref));
            }
        }
    }
    for (func, var, deref) in variable_derefs {
        if !is_escaping.get_or_default(var) && remover.retype_variable(b, var) {
            b.enter(func);
            remover.retype_derefs(b, deref);
        }
    }
}

impl LayoutRemover {
    /// Whether a pointer whose type must change is used by anything but a deref, a load, a store or a copy.
    fn has_escaping_pointer(&mut self, ir: crate::ir::View<'_>, deref: Instr) -> bool {
        ir.get_pointee_type(deref)
            .is_some_and(|ty| self.layouts.has_layout(ir.globals, ty))
            && ir
                .iter_uses(deref)
                .any(|pointer_use| match ir.get_op(pointer_use.user) {
                    Op::DerefStruct | Op::DerefArray => {
                        self.has_escaping_pointer(ir, pointer_use.user)
                    }
                    Op::Load | Op::Store => pointer_use.position != 0,
                    op => op != Op::CopyMemory,
                })
    }

    fn convert_type(&mut self, b: &mut Editor<'_, AllEffects>, ty: Type) -> Type {
        if !self.layouts.has_layout(b.get_globals(), ty) {
            return ty;
        }
        if let Some(converted) = self.types.get_or_default(ty) {
            return converted;
        }
        let mut operands = b.get_globals().get_operands(ty).to_vec();
        for operand in &mut operands {
            if let Some(element) = operand.as_type() {
                *operand = self.convert_type(b, element).into();
            }
        }
        let converted = b.add_distinct_type(b.get_globals().get_op(ty), &operands);
        *self.types.entry(ty).insert(converted)
    }

    /// Returns `None` for an aggregate that a specialization operation computes.
    fn convert_constant(
        &mut self,
        b: &mut Editor<'_, AllEffects>,
        constant: Const,
    ) -> Option<Const> {
        let old_type = b.get_globals().get_type(constant);
        let ty = self.convert_type(b, old_type);
        if ty == old_type {
            return Some(constant);
        }
        if let Some(converted) = self.constants.get_or_default(constant) {
            return Some(converted);
        }
        let converted = if matches!(
            b.get_globals().get_op(constant),
            Op::ConstantNull | Op::Undef
        ) {
            b.intern_null(ty)
        } else {
            let mut constituents = Vec::new();
            for index in 0..b.get_globals().get_element_count(old_type)? {
                let constituent = b.get_constituent(constant, index)?;
                constituents.push(self.convert_constant(b, constituent)?);
            }
            b.intern_composite(ty, &constituents)
        };
        Some(*self.constants.entry(constant).insert(converted))
    }

    /// Returns whether `var` now has a type without a layout.
    fn retype_variable(&mut self, b: &mut Editor<'_, AllEffects>, var: Var) -> bool {
        let Some(old_type) = b.get_globals().get_value_type(var) else {
            return false;
        };
        let ty = self.convert_type(b, old_type);
        let old_initializer = b
            .get_globals()
            .get_initializer(var)
            .and_then(Operand::as_constant);
        let initializer = old_initializer.and_then(|constant| self.convert_constant(b, constant));
        if initializer.is_some() != old_initializer.is_some() {
            return false;
        }
        if ty != old_type {
            b.set_value_type(var, ty, initializer);
        }
        true
    }

    fn retype_derefs(&mut self, b: &mut Editor<'_, AllEffects>, deref: Instr) {
        let (Some(old_type), Some(class)) = (
            b.get_pointee_type(deref),
            b.get_globals().get_storage_class(b.get_type(deref)),
        ) else {
            return;
        };
        let ty = self.convert_type(b, old_type);
        if ty == old_type {
            return;
        }
        let pointer_type = b.intern_pointer_type(class, ty);
        b.set_type(deref, pointer_type);
        for user in b.iter_users(deref).collect::<Vec<_>>() {
            if b.is_removed(user) {
                continue;
            }
            b.set_cursor_before(user);
            match b.get_op(user) {
                Op::Load => {
                    let operands = b.get_operands(user).to_vec();
                    let load = b.duplicate_instr(user, &operands);
                    b.set_type(load, ty);
                    let converted = convert_value(b, load.into(), old_type);
                    b.replace_instr(user, converted);
                }
                Op::Store => {
                    let converted = convert_value(b, b.get_arg(user, 1), ty);
                    b.set_operand(user, 1, converted);
                }
                Op::CopyMemory => split_copy(b, user),
                _ => self.retype_derefs(b, user),
            }
        }
    }
}

fn convert_value(b: &mut Editor<'_, AllEffects>, value: Value, ty: Type) -> Value {
    if b.get_type(value) == ty {
        value
    } else {
        b.build_instr(Op::CopyLogical, ty, &[value.into()]).into()
    }
}

/// Replaces `copy` with a load, a conversion and a store, each access with its own memory operands.
fn split_copy(b: &mut Editor<'_, AllEffects>, copy: Instr) {
    let target = b.get_arg(copy, 0);
    let source = b.get_arg(copy, 1);
    let (Some(target_type), Some(source_type)) =
        (b.get_pointee_type(target), b.get_pointee_type(source))
    else {
        return;
    };
    let [target_access, source_access] = b.as_view().split_copy_access(copy);
    let load = b.build_instr(
        Op::Load,
        source_type,
        &[&[source.into()], &source_access[..]].concat(),
    );
    let value = convert_value(b, load.into(), target_type);
    b.build_instr(
        Op::Store,
        Type::VOID,
        &[&[target.into(), value.into()], &target_access[..]].concat(),
    );
    b.remove(copy);
}
