//! An optimizer with deliberate bugs, for demonstrating the tools that `docs/debugging.md`
//! describes.

use shadewright::command::Command;
use shadewright::passes::{
    algebraic, fold_constants, inline, remove_unused, simplify_composites, vars_to_ssa,
};
use shadewright::pipelines::OPTIMIZE;
use shadewright::prelude::*;

/// Divides by shifting. This is wrong: a shift rounds a negative number down, and a division rounds it towards zero.
#[instr_pass]
fn divide_by_shifting(b: &mut Editor, instr: Instr) {
    if let SDiv(x, divisor) = instr
        && let Some(divisor) = b
            .get_splat_bits(divisor)
            .filter(|bits| bits.is_power_of_two())
    {
        let shift_amount = b.intern_splat(b.get_type(instr), divisor.ilog2().into());
        b.replace_with(b.sshr(x, shift_amount));
    }
}

/// Deletes negations. This fails, since their results are still used.
#[instr_pass]
fn drop_negations(b: &mut Editor, instr: Instr) {
    if let FNegate(_) = instr {
        b.remove(instr);
    }
}

/// Replaces a dot product by its first operand. This fails `--check`, since that is a vector.
#[instr_pass]
fn skip_dot_products(b: &mut Editor, instr: Instr) {
    if let Dot(x, _) = instr {
        b.replace_with(x);
    }
}

const FAULTY: Pipeline = pipeline![
    inline,
    vars_to_ssa,
    fixpoint(
        remove_unused,
        fold_constants,
        simplify_composites,
        divide_by_shifting,
        algebraic
    ),
    OPTIMIZE
];

fn main() -> std::process::ExitCode {
    Command::new("faulty-opt")
        .pipeline("O", "Optimize, with one deliberately faulty pass", FAULTY)
        .run()
}
