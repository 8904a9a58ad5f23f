//! Properties of the IR that passes rely on.

use crate::effects::Effects;
use crate::ir::{Inspect, Instr, Modes, Module, View};
use shadewright_ops::{FunctionControl, Kind, Op};

bitflags::bitflags! {
    /// A set of forms. Passes require and ensure forms, and their effects determine which they can
    /// break.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Forms: u8 {
        /// There are no registers or parallel copies.
        const SSA = 1 << 0;
        /// There are no calls, except of imported functions and those marked `DontInline`.
        const INLINED = 1 << 1;
        /// There is no `CopyMemory`.
        const NO_COPIES = 1 << 2;
        /// No deref names an input or output variable.
        const LOWERED_IO = 1 << 3;
        /// Each deref has the modes of its variable or parent.
        const DEREF_MODES = 1 << 4;
    }
}

/// Each form, with its name and the effect that breaks it.
pub(super) const FORMS: [(Forms, &str, Effects); 5] = [
    (Forms::SSA, "ssa", Effects::BUILDS_REGISTER),
    (Forms::INLINED, "inlined", Effects::BUILDS_CALL),
    (Forms::NO_COPIES, "no_copies", Effects::BUILDS_COPY),
    (Forms::LOWERED_IO, "lowered_io", Effects::BUILDS_IO_DEREF),
    (Forms::DEREF_MODES, "deref_modes", Effects::CHANGES_MODE),
];

impl Forms {
    /// The forms of a module that was just read from SPIR-V, which a pipeline assumes of its input.
    pub const INITIAL: Forms = Forms::SSA.union(Forms::DEREF_MODES);

    /// The forms that edits with these effects can break.
    pub const fn from_breaking_effects(effects: Effects) -> Forms {
        let mut broken = Forms::empty();
        let mut row = 0;
        while row < FORMS.len() {
            let (form, _, breaking_effect) = FORMS[row];
            if effects.contains(breaking_effect) {
                broken = broken.union(form);
            }
            row += 1;
        }
        broken
    }

    /// Those of these forms that `module` is not in.
    pub fn find_missing(self, module: &Module) -> Forms {
        let is_satisfied = |form: Forms| {
            module
                .iter_functions()
                .all(|func| form.is_satisfied_by(module, module.get_view(func)))
        };
        self.iter().filter(|&form| !is_satisfied(form)).collect()
    }

    fn is_satisfied_by(self, module: &Module, ir: View<'_>) -> bool {
        let lacks_op =
            |op| !ir.may_contain_op(op) || ir.iter_all_instrs().all(|instr| ir.get_op(instr) != op);
        match self {
            Forms::SSA => lacks_op(Op::ParallelCopy) && lacks_op(Op::Register),
            Forms::INLINED => {
                let calls = ir
                    .iter_all_instrs()
                    .filter(|&instr| ir.get_op(instr) == Op::FunctionCall);
                calls
                    .filter_map(|call| ir.get_operands(call)[0].as_func())
                    .all(|callee| {
                        module.get_body(callee).is_import()
                            || module
                                .get_function_control(callee)
                                .contains(FunctionControl::DontInline)
                    })
            }
            Forms::NO_COPIES => lacks_op(Op::CopyMemory),
            Forms::LOWERED_IO => ir.iter_variable_derefs().all(|(var, _)| {
                !ir.globals
                    .get_mode(var)
                    .intersects(Modes::INPUT | Modes::OUTPUT)
            }),
            _ => ir
                .iter_all_instrs()
                .all(|instr| has_consistent_modes(ir, instr)),
        }
    }
}

fn has_consistent_modes(ir: View<'_>, instr: Instr) -> bool {
    if ir.get_op(instr).get_kind() != Kind::Deref || ir.get_op(instr) == Op::DerefCast {
        return true;
    }
    let source = ir.get_operands(instr)[0];
    let parent = source
        .as_instr()
        .filter(|&parent| ir.get_op(parent).get_kind() == Kind::Deref)
        .map(|parent| ir.get_modes(parent));
    let expected = source
        .as_var()
        .map(|var| ir.globals.get_mode(var))
        .or(parent);
    expected.is_none_or(|modes| !modes.is_single_mode() || modes == ir.get_modes(instr))
}

/// One form: a built-in one, or one that `#[form]` defines.
#[derive(Clone, Copy, Debug)]
pub struct Form {
    /// Its name in attributes and messages.
    pub name: &'static str,
    /// The effects that can break it.
    pub broken_by: Effects,
    module: &'static str,
    /// Empty for a custom form.
    built_in: Forms,
    is_satisfied: fn(View<'_>) -> bool,
}

impl Form {
    /// A custom form, which `module` and `name` identify.
    pub const fn new(
        name: &'static str,
        module: &'static str,
        broken_by: Effects,
        is_satisfied: fn(View<'_>) -> bool,
    ) -> Form {
        Form {
            name,
            broken_by,
            module,
            built_in: Forms::empty(),
            is_satisfied,
        }
    }

    /// The built-in form that is the first member of `forms`.
    pub const fn from_built_in(forms: Forms) -> Form {
        let (built_in, name, broken_by) = FORMS[forms.bits().trailing_zeros() as usize];
        Form {
            built_in,
            ..Form::new(name, "", broken_by, |_| true)
        }
    }

    /// The built-in forms among `forms`.
    pub const fn collect_built_in(mut forms: &[Form]) -> Forms {
        let mut built_in = Forms::empty();
        while let [form, rest @ ..] = forms {
            built_in = built_in.union(form.built_in);
            forms = rest;
        }
        built_in
    }

    /// Whether `module` is in this form.
    pub fn is_satisfied_by(&self, module: &Module) -> bool {
        self.built_in.find_missing(module).is_empty()
            && module
                .iter_functions()
                .all(|func| (self.is_satisfied)(module.get_view(func)))
    }

    pub(crate) const fn is_custom(&self) -> bool {
        self.built_in.is_empty()
    }

    pub(super) const fn is_in(&self, mut forms: &[Form]) -> bool {
        while let [form, rest @ ..] = forms {
            if form.name.eq_ignore_ascii_case(self.name)
                && form.module.eq_ignore_ascii_case(self.module)
            {
                return true;
            }
            forms = rest;
        }
        false
    }

    /// Whether this is a member of `built_in` or of `listed`.
    pub(super) const fn is_in_either(&self, built_in: Forms, listed: &[Form]) -> bool {
        if self.is_custom() {
            self.is_in(listed)
        } else {
            built_in.contains(self.built_in)
        }
    }
}
