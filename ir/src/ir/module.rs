//! A whole shader module.

use super::{Body, Func, Globals, Operand, PassResult, Type, View};
use shadewright_ops::Op;
use std::ops::Deref;

/// A shader module. Only an [`Editor`](crate::edit::Editor) changes one.
#[derive(Clone, Debug, Default)]
pub struct Module {
    pub(crate) globals: Globals,
    pub(crate) bodies: Vec<Body>,
    pub(crate) results: Vec<PassResult>,
}

impl Module {
    /// The functions that are defined here, in order of declaration.
    pub fn iter_functions(&self) -> impl Iterator<Item = Func> + '_ {
        self.iter_all_functions()
            .filter(|&func| !self.get_body(func).is_import())
    }

    /// A function's code.
    #[inline]
    pub fn get_body(&self, func: Func) -> &Body {
        &self.bodies[self.get_body_index(func)]
    }

    /// A function's code together with the declarations that it references.
    #[inline]
    pub fn get_view(&self, func: Func) -> View<'_> {
        View::new(&self.globals, self.get_body(func))
    }

    /// The total number of instructions in all functions.
    pub fn count_instrs(&self) -> usize {
        self.iter_functions()
            .map(|func| self.get_body(func).instr_count())
            .sum()
    }

    /// The values that passes have returned for this module, oldest first.
    pub fn get_all_results(&self) -> &[PassResult] {
        &self.results
    }

    /// Declares a function with an empty body. Its operands are its control mask and its type.
    pub(crate) fn push_function(&mut self, return_type: Type, operands: &[Operand]) -> Func {
        let func = Func(
            self.globals
                .push_decl(
                    Op::Function,
                    return_type,
                    operands,
                    self.bodies.len() as u64,
                )
                .0,
        );
        self.globals.functions.push(func);
        self.bodies.push(Body {
            func: Some(func),
            ..Body::default()
        });
        func
    }
}

impl Deref for Module {
    type Target = Globals;

    #[inline]
    fn deref(&self) -> &Globals {
        &self.globals
    }
}

const _: () = {
    const fn assert_thread_safe<T: Clone + Send + Sync>() {}
    assert_thread_safe::<Module>();
    assert!(size_of::<super::InstrData>() <= 44);
};
