//! The metadata and the code of one pass.

use super::generated::{PipelineElement, get_options_mut};
use super::{Diagnostic, Form, Forms, OptionSpec, Options, Settings, Step};
use crate::edit::{EditState, Editor};
use crate::effects::{Analyses, Contract, Effects};
use crate::ir::Instr;
use shadewright_ops::OpSet;
use std::any::Any;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

/// The unit of IR that one call of a pass's function processes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// One instruction.
    Instr,
    /// One function.
    Function,
    /// The module.
    Module,
}

/// The properties of a pass that are not derived from its contract.
#[derive(Clone, Copy, Debug)]
pub struct PassMetadata {
    /// The name in pipeline text.
    pub name: &'static str,
    /// The first paragraph of its documentation.
    pub summary: &'static str,
    /// The path of the Rust module that defines it.
    pub module: &'static str,
    /// The opcodes without which it does nothing.
    pub matches: OpSet,
    /// The analyses that it takes as parameters.
    pub uses: Analyses,
    /// The forms that its input must be in.
    pub requires: Forms,
    /// The forms that its output is in.
    pub ensures: Forms,
    /// The forms that its attribute names in `requires`, including custom ones.
    pub required_forms: &'static [Form],
    /// The forms that its attribute names in `ensures`, including custom ones.
    pub ensured_forms: &'static [Form],
    /// Whether it may change rounding, and so must not match protected operations.
    pub is_inexact: bool,
    /// Whether it changes a shader's results by design, which verification would report.
    pub changes_behavior: bool,
    /// Whether it reads no other function, returns no result, and declares only types, constants and local variables,
    /// so that it can run on several functions at the same time.
    pub is_function_local: bool,
    /// Whether it is validated even if it is a standard pass.
    pub requests_validation: bool,
    /// The maximum operand depth that it inspects, or `None` if that is unbounded.
    pub max_match_depth: Option<u8>,
    /// Whether running it on its own output changes nothing.
    pub is_idempotent: bool,
}

/// The code of a pass, implemented on its contract. The pass attributes write this.
pub trait PassBody: Contract + Sized {
    /// Its options.
    type Options: Options;
    /// The instruction to visit, or for a pass with its own traversal, the opcodes to visit.
    type Subject;

    /// Runs the pass on the subject, the current function or the module.
    fn run(
        b: &mut Editor<'_, Self>,
        subject: Self::Subject,
        options: &Self::Options,
    ) -> Result<(), Diagnostic>;
}

type PassFn<Subject> = fn(&mut EditState, Subject, &dyn Any) -> Result<(), Diagnostic>;
pub(crate) type Visit = PassFn<Instr>;

#[derive(Clone, Copy)]
pub(crate) enum Code {
    /// The manager traverses the function, so it can fuse traversals and revisit instructions.
    Visit(Visit),
    Whole(PassFn<&'static OpSet>),
}

fn call_pass<P: PassBody>(
    state: &mut EditState,
    subject: P::Subject,
    options: &dyn Any,
) -> Result<(), Diagnostic> {
    if size_of::<P::Options>() == 0 {
        return P::run(&mut state.get_editor(), subject, &P::Options::default());
    }
    P::run(
        &mut state.get_editor(),
        subject,
        options
            .downcast_ref()
            .expect("`options` has the options type of this pass"),
    )
}

/// A pass with its options type erased. It has every field of [`PassMetadata`].
pub struct PassInfo {
    metadata: PassMetadata,
    scope: Scope,
    effects: Effects,
    options: &'static [OptionSpec],
    pub(crate) default_settings: fn() -> Settings,
    pub(crate) code: Code,
    get_contract_name: fn() -> &'static str,
}

impl PassInfo {
    /// The unit of IR that one call of its function processes.
    pub const fn get_scope(&self) -> Scope {
        self.scope
    }

    /// The metadata that it was defined with.
    pub const fn get_metadata(&self) -> &PassMetadata {
        &self.metadata
    }

    /// The edits that its contract allows.
    pub const fn get_effects(&self) -> Effects {
        self.effects
    }

    /// The analyses that none of its edits can make stale.
    pub const fn get_preserved_analyses(&self) -> Analyses {
        self.effects.get_preserved_analyses()
    }

    /// The forms that its input may be in and its output not.
    pub const fn get_broken_forms(&self) -> Forms {
        Forms::from_breaking_effects(self.effects).difference(self.metadata.ensures)
    }

    /// Whether the manager validates its output, declares the capabilities and extensions that it
    /// requires and updates float protection. Only the standard passes are exempt. They are
    /// recognized by the name that the compiler gives their contract type, which no metadata
    /// influences.
    pub fn is_validated(&self) -> bool {
        self.requests_validation
            || self.is_inexact
            || !(self.get_contract_name)().starts_with("shadewright::")
    }

    /// Its options.
    pub const fn get_options(&self) -> &'static [OptionSpec] {
        self.options
    }

    /// The name of the crate that defines it.
    pub fn get_crate_name(&self) -> &'static str {
        self.metadata
            .module
            .split_once("::")
            .map_or(self.metadata.module, |(crate_name, _)| crate_name)
    }
}

impl Deref for PassInfo {
    type Target = PassMetadata;

    #[inline]
    fn deref(&self) -> &PassMetadata {
        &self.metadata
    }
}

/// Passes are statics, so each is equal only to itself.
impl PartialEq for PassInfo {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl fmt::Debug for PassInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// A pass whose options have the type `O`, and that returns values of the type `R`.
/// It has every method of [`PassInfo`].
pub struct Pass<O = (), R = ()> {
    info: PassInfo,
    options: PhantomData<fn() -> (O, R)>,
}

impl<O: Options, R> Pass<O, R> {
    const fn new<P: PassBody<Options = O>>(
        metadata: PassMetadata,
        scope: Scope,
        code: Code,
    ) -> Self {
        let default_settings = || Box::new(O::default()) as Settings;
        let info = PassInfo {
            metadata,
            scope,
            effects: Effects::from_contract::<P>(),
            options: O::SPECS,
            default_settings,
            code,
            get_contract_name: std::any::type_name::<P>,
        };
        Pass {
            info,
            options: PhantomData,
        }
    }

    /// A pass that the manager calls for each instruction that it matches.
    pub const fn new_instr_pass<P: PassBody<Options = O, Subject = Instr>>(
        metadata: PassMetadata,
    ) -> Self {
        Self::new::<P>(metadata, Scope::Instr, Code::Visit(call_pass::<P>))
    }

    /// An instruction pass with state or analyses, which calls
    /// [`walk_instrs`](super::walk_instrs) on each function itself.
    pub const fn new_walk_pass<P: PassBody<Options = O, Subject = &'static OpSet>>(
        metadata: PassMetadata,
    ) -> Self {
        Self::new::<P>(metadata, Scope::Instr, Code::Whole(call_pass::<P>))
    }

    /// A pass that the manager calls for each function.
    pub const fn new_function_pass<P: PassBody<Options = O, Subject = &'static OpSet>>(
        metadata: PassMetadata,
    ) -> Self {
        Self::new::<P>(metadata, Scope::Function, Code::Whole(call_pass::<P>))
    }

    /// A pass that the manager calls once for the module.
    pub const fn new_module_pass<P: PassBody<Options = O, Subject = &'static OpSet>>(
        metadata: PassMetadata,
    ) -> Self {
        Self::new::<P>(metadata, Scope::Module, Code::Whole(call_pass::<P>))
    }

    /// The pass without the type of its options.
    pub const fn get_info(&'static self) -> &'static PassInfo {
        &self.info
    }

    #[doc(hidden)]
    pub const fn to_element(&'static self) -> PipelineElement {
        PipelineElement::Step(Step::Pass(&self.info, |_| {}))
    }

    #[doc(hidden)]
    pub fn get_options_mut<'a>(&self, settings: &'a mut dyn Any) -> &'a mut O {
        get_options_mut(settings)
    }
}

impl<O, R> Deref for Pass<O, R> {
    type Target = PassInfo;

    #[inline]
    fn deref(&self) -> &PassInfo {
        &self.info
    }
}
