//! Propagates the memory qualifiers of a parameter to the accesses and variables that remain after
//! inlining.

use crate::deref::add_volatile_operand;
use crate::prelude::*;
use rustc_hash::FxHashSet;

fn has_decoration(ir: View<'_>, param: Instr, decoration: Decoration) -> bool {
    ir.globals
        .iter_annotations(ir.get_annotations(param))
        .any(|annotation| annotation.get_decoration() == Some(decoration))
}

/// Adds the `Volatile` memory operand to every access through a volatile parameter of `functions`,
/// in their callees too. A coherent physical pointer has no variable to decorate, so it counts as
/// volatile, which is stricter.
#[helper]
pub fn mark_volatile_accesses(b: &mut Editor, functions: &[Func]) {
    let mut pointers: Vec<(Func, Instr)> = Vec::new();
    for &func in functions {
        let ir = b.get_function_view(func);
        let is_volatile = |&param: &Instr| {
            has_decoration(ir, param, Decoration::Volatile)
                || has_decoration(ir, param, Decoration::Coherent)
                    && ir.get_modes(param) == Modes::GLOBAL
        };
        pointers.extend(
            ir.iter_params()
                .filter(is_volatile)
                .map(|param| (func, param)),
        );
    }
    let mut visited = FxHashSet::default();
    while let Some((func, pointer)) = pointers.pop() {
        if !visited.insert((func, pointer)) {
            continue;
        }
        b.enter(func);
        for Use { user, position } in b.iter_uses(pointer).collect::<Vec<_>>() {
            match user {
                FunctionCall(callee, ..) => {
                    pointers.extend(
                        b.get_function_view(callee)
                            .iter_params()
                            .nth(position - 1)
                            .map(|param| (callee, param)),
                    );
                }
                Load(..) if b.get_modes(pointer) == Modes::UNIFORM => {}
                Load(..) | Store(..) | CopyMemory(..) => add_volatile_operand(b, user),
                CooperativeMatrixLoadKHR(_, _, _, ..)
                | CooperativeMatrixStoreKHR(_, _, _, _, ..) => {
                    add_volatile_operand(b, user);
                }
                _ if !b.get_modes(user).is_empty() => pointers.push((func, user)),
                _ => {}
            }
        }
    }
}

/// Moves the qualifiers that only a decoration can express from the parameters of `callee` to the
/// variables that the arguments of `call` may point into.
#[helper]
pub fn decorate_arguments(b: &mut Editor, call: Instr, callee: Func) {
    let source = b.get_function_view(callee);
    let mut qualifiers: Vec<(Value, Decoration)> = Vec::new();
    for (param, argument) in source.iter_params().zip(b.iter_args(call)) {
        let decorations: &[Decoration] = match b.get_modes(argument) {
            Modes::UNIFORM => &[
                Decoration::Volatile,
                Decoration::Coherent,
                Decoration::Aliased,
            ],
            modes if modes.intersects(Modes::SSBO) => &[Decoration::Coherent, Decoration::Aliased],
            _ => &[],
        };
        let present = decorations
            .iter()
            .filter(|&&decoration| has_decoration(source, param, decoration));
        qualifiers.extend(present.map(|&decoration| (argument, decoration)));
    }
    for (argument, decoration) in qualifiers {
        let globals = b.get_globals();
        let variables: Vec<Var> = match b.get_root_variable(argument) {
            Some(var) => vec![var],
            None => globals
                .iter_variables()
                .filter(|&var| can_point_into(b.as_view(), argument, var))
                .collect(),
        };
        for var in variables {
            if decoration != Decoration::Aliased
                || !b.get_globals().is_decorated(var, Decoration::Restrict)
            {
                b.set_decoration(var, None, decoration, &[]);
            }
        }
    }
}

/// Whether a pointer of unknown origin can point into `var`.
fn can_point_into(ir: View<'_>, pointer: Value, var: Var) -> bool {
    match ir.globals.get_mode(var) {
        Modes::SSBO => ir.get_modes(pointer).contains(Modes::SSBO),
        Modes::UNIFORM => ir.globals.get_innermost_type(var) == ir.get_pointee_type(pointer),
        _ => false,
    }
}
