use crate::analysis::code_size::{count_declarations, count_function_instrs};
use crate::prelude::*;

/// Saves a copy of the module for `undo_growth`.
#[module_pass(requires(deref_modes))]
pub fn checkpoint(b: &mut Editor) {
    b.save_checkpoint();
}

/// Restores the last `checkpoint` if the functions have more instructions than at that checkpoint,
/// counted either without or with the declarations that they use.
#[module_pass(requires(deref_modes), ensures(ssa, deref_modes))]
pub fn undo_growth(b: &mut Editor) {
    let Some(saved) = b.get_checkpoint() else {
        return;
    };
    let saved_sizes = measure_sizes(
        saved,
        saved
            .iter_functions()
            .map(|func| saved.get_view(func))
            .collect(),
    );
    let current_sizes = measure_sizes(
        b.get_globals(),
        b.collect_functions()
            .into_iter()
            .map(|func| b.get_function_view(func))
            .collect(),
    );
    if current_sizes
        .iter()
        .zip(saved_sizes)
        .any(|(&current_size, saved_size)| current_size > saved_size)
    {
        b.restore_checkpoint();
    }
}

/// The size of the functions, without and with their declarations.
fn measure_sizes(globals: &Globals, functions: Vec<View<'_>>) -> [u64; 2] {
    let code = functions.iter().map(|&ir| count_function_instrs(ir)).sum();
    [code, code + count_declarations(globals, &functions)]
}
