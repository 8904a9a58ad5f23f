//! The procedural macros of Shadewright's pass language.
//!
//! Use them through the `shadewright` crate, which the generated code refers to. The macros depend
//! on the opcode table, but not on effects, analyses or forms: for those they emit constant
//! expressions, which the compiler then evaluates.

mod body;
mod builders;
mod contract;
mod edits;
mod errors;
mod form;
mod helper;
mod names;
mod pass;
mod pattern;
mod pipeline;
mod rules;

use pass::Scope;
use proc_macro::TokenStream;

fn to_macro_output(expansion: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    expansion
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// Defines a pass from a function that rewrites one instruction:
/// `fn name(b: &mut Editor, instr: Instr, ..)`.
///
/// The function becomes a `static` of the same name, and is registered under that name. Its
/// effects, the analyses that it preserves and the opcodes that it matches are derived from its
/// body. When it is called, the insertion point is before `instr`.
///
/// | Further parameter | Meaning |
/// | --- | --- |
/// | `dom: &Dominance` | an analysis, which the pass's edits must preserve |
/// | `dom: Snapshot<Dominance>` | an analysis as it was when the pass entered the function |
/// | `state: &mut T` | state, starting from `T::default()` in each function |
/// | `#[option(default = 8)] limit: u32` | an option, documented by its doc comment |
///
/// | Argument | Meaning |
/// | --- | --- |
/// | `preserves(dominance, ..)` | a claim, which the compiler checks |
/// | `requires(inlined, ..)`, `ensures(..)` | forms; `ssa` is required unless `without(ssa)` is given |
/// | `matches(Load, Tex, ..)` | the opcodes and kinds without which the pass does nothing |
/// | `idempotent` | a second run changes nothing, so a fixed-point loop can skip it |
/// | `inexact` | it may change rounding, so its patterns do not match protected operations |
/// | `function_local` | it reads no other function, and adds only types, constants and locals, so threads may run it; every run checks this |
/// | `changes_behavior` | it changes a shader's results by design, so random pipelines omit it |
/// | `validated` | its output is validated; this is implied outside the crate `shadewright` |
///
/// The function may return `Result<T, Diagnostic>`. The caller gets `T` from `Module::get_result`.
#[proc_macro_attribute]
pub fn instr_pass(arguments: TokenStream, item: TokenStream) -> TokenStream {
    to_macro_output(pass::expand_pass(
        Scope::Instr,
        arguments.into(),
        item.into(),
    ))
}

/// Defines a pass from a function that rewrites one function: `fn name(b: &mut Editor, ..)`.
///
/// Parameters and arguments are those of [`macro@instr_pass`].
#[proc_macro_attribute]
pub fn function_pass(arguments: TokenStream, item: TokenStream) -> TokenStream {
    to_macro_output(pass::expand_pass(
        Scope::Function,
        arguments.into(),
        item.into(),
    ))
}

/// Defines a pass from a function that rewrites a whole module: `fn name(b: &mut Editor, ..)`.
///
/// Options and arguments are those of [`macro@instr_pass`]. Analyses are per function, so the pass
/// gets them from the editor after `b.enter(func)`.
#[proc_macro_attribute]
pub fn module_pass(arguments: TokenStream, item: TokenStream) -> TokenStream {
    to_macro_output(pass::expand_pass(
        Scope::Module,
        arguments.into(),
        item.into(),
    ))
}

/// Lets a function, or each method of an `impl` block, take the editor and use instruction patterns.
///
/// Its effects propagate to every pass and helper that calls it, through a hidden type of the same
/// name. The effects of mutually recursive helpers cannot all be derived: one of them declares its
/// effects, as in `#[helper(effects(insert))]`. A read-only helper takes a `View` instead of the
/// editor.
///
/// On a trait, `effects(..)` bounds every implementation; the default allows the edits within a block.
/// A callback such as `impl FnMut(&mut Editor)` edits under the contract of the helper's caller.
#[proc_macro_attribute]
pub fn helper(arguments: TokenStream, item: TokenStream) -> TokenStream {
    to_macro_output(helper::expand_helper(arguments.into(), item.into()))
}

/// Defines a form from a function that checks one function: `fn name(ir: View) -> bool`.
///
/// The function becomes a constant of the same name, for `requires(..)` and `ensures(..)`. With
/// `#[form(broken_by(insert, operands))]` only passes with those effects break the form; without
/// the argument, every pass that edits does.
#[proc_macro_attribute]
pub fn form(arguments: TokenStream, item: TokenStream) -> TokenStream {
    to_macro_output(form::expand_form(arguments.into(), item.into()))
}

/// A constant `Pipeline`, whose order is checked at compile time.
///
/// A step is a pass, a pass with options (`unroll { limit: 4 }`), a constant pipeline, `fixpoint(..)`, `repeat(..)` or
/// `requires(forms..)`, which is checked on the module at run time.
#[proc_macro]
pub fn pipeline(steps: TokenStream) -> TokenStream {
    to_macro_output(pipeline::expand_pipeline(steps.into()))
}

/// Algebraic rewrites, one to a line: `name: Pattern => result if guard && guard;`.
///
/// The first line is `pass name;`, which defines a pass, or `set NAME;`, which defines a set of
/// rules for others to include with `use path::NAME;` after their first line. Each rule gets a test
/// of its own name, which evaluates both sides at every type and shows a counterexample.
///
/// | In a rule | Meaning |
/// | --- | --- |
/// | `x`, `_` | any value; a name that is repeated is the same value |
/// | `Const(c)` | a constant, whose components may differ |
/// | `0`, `-1`, `0.5`, `true`, `MIN`, `MAX` | that constant in every component; `MIN` and `MAX` are signed |
/// | `name @ Op(..)` | an inner operation, which the result may reuse |
/// | `Bits(x)` | the width of a component of `x` |
/// | `for (F, G) in [(A, B), ..]`, at the end | one rule for each entry, with those opcodes |
/// | `#[inexact]` | it may change rounding, so it does not apply to exact or `NoContraction` operations |
/// | `#[grows]` | it fires even where the code becomes larger |
///
/// Operations on constants, in results and guards, are computed when the rule fires.
#[proc_macro]
pub fn rules(rules: TokenStream) -> TokenStream {
    to_macro_output(rules::expand_rules(rules.into()))
}

/// Marks an `impl` block of the editor, whose methods state their effects with `#[effects(..)]`.
///
/// Each list becomes the method's `Granted` bounds, a line of its documentation and its `MethodEffects` constant.
/// Only the crate that defines the editor can use this attribute.
#[proc_macro_attribute]
pub fn edits(_: TokenStream, item: TokenStream) -> TokenStream {
    to_macro_output(syn::parse(item).and_then(edits::expand_edits))
}

/// Defines the editor's builder method for each arithmetic operation of the opcode table.
#[doc(hidden)]
#[proc_macro]
pub fn arithmetic_builders(_: TokenStream) -> TokenStream {
    to_macro_output(builders::expand_builders())
}
