//! The IR's tests, through its public interface. `UPDATE_EXPECT=1` refreshes their snapshots.

// Generated code refers to the `shadewright` crate, so this test crate takes that name.
extern crate self as shadewright;

mod checker;
mod divergence;
mod dominance;
mod effect_table;
mod liveness;
mod loops;
mod manager;
mod pipeline_text;
mod random;
mod spirv;
mod text;
mod validator;

use shadewright_ir::support;

const FORM_PROVIDERS: &[&shadewright_ir::pass::PassInfo] = &[];

mod prelude {
    pub use expect_test::expect;
    pub use shadewright_ir::{analysis::*, edit::*, effects::*, ir::*, manager::*, ops::*};
    pub use shadewright_macros::{function_pass, instr_pass, module_pass, pipeline};

    /// Parses `source`, which omits the `swir 1` header and in which `; ` also ends a line.
    pub fn try_parse_module(source: &str) -> Result<Module, shadewright_ir::text::ParseError> {
        shadewright_ir::text::parse(&format!("swir 1\n{}", source.replace("; ", "\n")))
    }

    #[track_caller]
    pub fn parse_module(source: &str) -> Module {
        try_parse_module(source).unwrap_or_else(|error| panic!("{error}\n{source}"))
    }

    pub fn get_last_function(module: &Module) -> View<'_> {
        module.get_view(module.iter_functions().last().unwrap())
    }

    #[track_caller]
    pub fn find_value(ir: View<'_>, name: &str) -> Instr {
        ir.iter_all_instrs()
            .find(|&instr| ir.globals.find_name(ir.get_annotations(instr)).as_deref() == Some(name))
            .unwrap()
    }

    #[track_caller]
    pub fn find_block(ir: View<'_>, name: &str) -> Block {
        ir.iter_all_blocks()
            .find(|&block| {
                ir.globals
                    .find_name(ir.get_block_annotations(block))
                    .as_deref()
                    == Some(name)
            })
            .unwrap()
    }
}
