//! What the manager and the macros cost, and what they save.

use crate::directory::find_modules;
use crate::shapes::select_shapes;
use crate::timing::measure_min_time_with_setup;
use shadewright::manager::PipelineBuilder;
use shadewright::pass::Step;
use shadewright::pipelines::OPTIMIZE;
use shadewright::prelude::*;
use shadewright::spirv;
use std::path::Path;
use std::time::Duration;

/// Matches an opcode that the shader lacks.
#[instr_pass]
fn match_absent_opcode(b: &mut Editor, instr: Instr) {
    if let Tan(Atan(x)) = instr {
        b.replace_with(x);
    }
}

/// Matches an opcode that the shader has once.
#[instr_pass]
fn match_rare_opcode(b: &mut Editor, instr: Instr) {
    if let Dot(FNegate(x), FNegate(y)) = instr {
        b.replace_with(b.dot(x, y));
    }
}

/// Rewrites one instruction in twenty.
#[instr_pass]
fn rewrite_with_macro(b: &mut Editor, instr: Instr) {
    if let FSub(x, FDiv(y, z)) = instr {
        b.replace_with(b.fadd(x, b.fmul(y, z)));
    }
}

/// The same as a loop over the editor, which needs no manager.
fn rewrite_manually(module: Module) -> Module {
    let mut state = EditState::new(module);
    let mut b = state.get_editor::<shadewright::effects::AllEffects>();
    for func in b.collect_functions() {
        b.enter(func);
        for &block in b.block_index().clone().order() {
            let mut cursor = Some(b.get_first_instr(block));
            while let Some(instr) = cursor {
                cursor = b.get_next_instr(instr);
                if b.get_op(instr) == Op::FSub
                    && let Some(quotient) = b.get_def_with_op(b.get_arg(instr, 1), Op::FDiv)
                {
                    let x = b.get_arg(instr, 0);
                    let y = b.get_arg(quotient, 0);
                    let z = b.get_arg(quotient, 1);
                    b.set_cursor_at(instr);
                    let product = b.fmul(y, z);
                    let sum = b.fadd(x, product);
                    b.replace_with(sum);
                }
            }
        }
    }
    state.into_module()
}

fn read_module(file: &Path) -> Module {
    spirv::read_bytes(&std::fs::read(file).expect("the file is readable"))
        .expect("the input is valid")
}

pub fn run_benchmark(directory: &Path) {
    let file = select_shapes(&["straight-line"])[0].compile_to_size(200_000);
    let time_per_instr = |operation: &dyn Fn(Module) -> Module| {
        measure_min_time_with_setup(Duration::from_secs(1), || read_module(&file), operation) * 1e9
            / read_module(&file).count_instrs() as f64
    };
    let time_pipeline = |pipeline| {
        let manager = PassManager::new(pipeline);
        time_per_instr(&|mut module| {
            manager
                .run(&mut module)
                .map(|_| module)
                .expect("the pass succeeds")
        })
    };
    println!("| pass | per instruction |\n| --- | --: |");
    println!(
        "| whose opcode the function lacks | {:.3} ns |",
        time_pipeline(pipeline![match_absent_opcode])
    );
    println!(
        "| whose opcode the function has once | {:.2} ns |",
        time_pipeline(pipeline![match_rare_opcode])
    );
    println!(
        "| that rewrites, written with the macro | {:.2} ns |",
        time_pipeline(pipeline![rewrite_with_macro])
    );
    println!(
        "| the same, written by hand | {:.2} ns |",
        time_per_instr(&rewrite_manually)
    );

    let modules: Vec<Module> = find_modules(directory)
        .iter()
        .map(|file| read_module(file))
        .collect();
    let time_on_all_modules = |operation: &dyn Fn(&mut Module)| {
        measure_min_time_with_setup(
            Duration::from_secs(5),
            || modules.clone(),
            |mut modules| modules.iter_mut().for_each(operation),
        )
    };
    let manager = PassManager::new(OPTIMIZE);
    let naive_nodes = NaiveNode::from_steps(&mut OPTIMIZE.get_steps());
    let scheduled =
        time_on_all_modules(&|module| _ = manager.run(module).expect("the passes succeed"));
    let rerun = time_on_all_modules(&|module| _ = NaiveNode::run_nodes(&naive_nodes, module));
    println!(
        "\nThe passes of `-O` take {:.0} ms, and {:.0} ms if each fixed point naively reruns them.",
        scheduled * 1e3,
        rerun * 1e3
    );
}

/// A pipeline node for naive scheduling: each pass has its own manager, so no work is skipped.
enum NaiveNode {
    Pass(PassManager),
    Fixpoint(Vec<NaiveNode>),
}

impl NaiveNode {
    fn from_steps(steps: &mut &'static [Step]) -> Vec<NaiveNode> {
        let mut nodes = Vec::new();
        while let Some(step) = steps.split_off(..1) {
            nodes.push(match step[0] {
                Step::End => break,
                Step::Fixpoint | Step::Repeat => NaiveNode::Fixpoint(NaiveNode::from_steps(steps)),
                _ => {
                    let mut builder = PipelineBuilder::default();
                    builder.push(Pipeline::from_steps(step));
                    NaiveNode::Pass(builder.build().expect("a standard pass runs alone"))
                }
            });
        }
        nodes
    }

    fn run_nodes(nodes: &[NaiveNode], module: &mut Module) -> bool {
        nodes.iter().fold(false, |changed, node| {
            changed
                | match node {
                    NaiveNode::Pass(manager) => manager.run(module).expect("the pass succeeds"),
                    NaiveNode::Fixpoint(body) => {
                        std::iter::from_fn(|| NaiveNode::run_nodes(body, module).then_some(()))
                            .count()
                            > 0
                    }
                }
        })
    }
}
