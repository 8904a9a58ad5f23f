//! Random editor calls end in an error that names the pass, or in a valid module whose cached
//! analyses, forms and float protection are those of a fresh computation.

use crate::features::InstrCount;
use fastrand::Rng;
use shadewright::manager::PassError;
use shadewright::prelude::*;
use std::process::Command;

const SEED_COUNT: u64 = 600;
const SPIRV_VAL_SEED_COUNT: u64 = 2400;
const EDIT_KIND_COUNT: u32 = 24;

#[module_pass]
fn edit_randomly(b: &mut Editor, #[option] seed: u64) {
    let mut random = Rng::with_seed(seed);
    for _ in 0..random.u32(1..4) {
        b.enter(random.choice(b.collect_functions()).unwrap());
        let instrs: Vec<Instr> = b.iter_all_instrs().collect();
        let instr = random.choice(instrs.iter().copied()).unwrap();
        // Mostly values that dominate `instr`, so that many runs succeed.
        let earlier: Vec<Value> = b
            .instrs(b.block_of(instr))
            .take_while(|&other| other != instr)
            .map(Value::from)
            .chain(b.iter_args(instr))
            .collect();
        let [x, y] = [(); 2].map(|()| {
            random
                .choice(earlier.iter().copied())
                .unwrap_or(instr.into())
        });
        b.set_cursor_at(instr);
        b.get_function_view(b.get_func())
            .get_analysis::<InstrCount>();
        apply_edit(b, &mut random, instr, x, y);
    }
}

#[helper]
fn apply_edit(b: &mut Editor, random: &mut Rng, instr: Instr, x: Value, y: Value) {
    let var = random.choice(b.get_globals().iter_variables().collect::<Vec<_>>());
    let small = random.u32(0..3);
    match random.u32(0..EDIT_KIND_COUNT) {
        0 => b.replace_with(x),
        1 => b.replace_with(b.fmul(x, 0.5)),
        2 => b.replace_with(b.iadd(x, y)),
        3 => b.set_operand(instr, small as usize, x),
        4 => b.remove(instr),
        5 => _ = b.store(x, y),
        6 => _ = b.load(x),
        7 => _ = b.extract(x, &[small]),
        8 => _ = b.swizzle(x, &[small, 0]),
        9 => _ = b.select(b.ult(x, y), x, y),
        10 => _ = b.fconvert(b.intern_float_type(16 << small), x),
        11 => _ = b.sconvert(b.intern_int_type(8 << small, true), x),
        12 => b.build_if(b.ine(x, 0), |b| _ = b.ineg(x)),
        13 => _ = b.build_if_else(b.intern_bool(true), |_| x, |_| y),
        14 => _ = b.build_loop(3, x, |b, _, value| b.fadd(value, y)),
        15 => _ = b.split_block(instr),
        16 => b.set_flags(instr, b.flags(instr) ^ Flags::EXACT),
        17 => b.set_type(instr, b.get_type(x)),
        18 => b.move_to_cursor(x.as_instr().unwrap_or(instr)),
        19 => _ = b.build_instr(Op::DPdxFine, b.get_type(x), &[x.into()]),
        20 => {
            _ = b.load(b.deref_member(
                b.deref_resource(b.add_storage_buffer(small, 0, &[b.get_type(x)])),
                0,
            ))
        }
        21 => b.replace_with(b.add_spec_constant(small, b.get_type(x), 1.0)),
        22 => _ = b.is_nan(x),
        _ if let Some(var) = var => _ = b.load(b.deref_var(var)),
        _ => {}
    }
}

/// The output for `seed`, unless the run ended in an error.
fn run_seed(seed: u64) -> Option<Vec<u32>> {
    let mut module = match seed % 4 {
        0 => crate::read_input("div"),
        1 => crate::read_input("already_invariant"),
        _ => shadewright::random::module(seed / 40),
    };
    module
        .iter_functions()
        .for_each(|func| module.get_view(func).compute_all_analyses());
    let manager = PassManager::new(pipeline![edit_randomly])
        .with_options(&edit_randomly, |options| options.seed = seed);
    if let Err(error) = manager.run(&mut module) {
        assert!(
            matches!(
                error,
                PassError::InvalidEdit { .. } | PassError::Rejected { .. }
            ),
            "seed {seed}: {error}"
        );
        assert_eq!(error.get_passes(), ["edit_randomly"], "seed {seed}");
        return None;
    }
    assert!(
        Forms::INITIAL.find_missing(&module).is_empty(),
        "seed {seed}"
    );
    // Parsing computes float protection from scratch, and keeps the order of instructions.
    let fresh = shadewright::text::parse(&shadewright::text::print(&module))
        .unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    for (func, fresh_func) in module.iter_functions().zip(fresh.iter_functions()) {
        let ir = module.get_view(func);
        assert_eq!(ir.find_stale_analyses(), [""; 0], "seed {seed}");
        let mut pairs = list_protection(ir)
            .into_iter()
            .zip(list_protection(fresh.get_view(fresh_func)));
        assert!(
            pairs.all(|(is_protected, must_be_protected)| is_protected || !must_be_protected),
            "seed {seed}"
        );
    }
    Some(shadewright::to_spirv(&module).unwrap_or_else(|error| panic!("seed {seed}: {error}")))
}

fn list_protection(ir: View<'_>) -> Vec<bool> {
    let instrs = ir
        .body
        .block_index()
        .order()
        .iter()
        .flat_map(|&block| ir.body.instrs(block));
    instrs
        .filter(|&instr| ir.get_op(instr).get_props().contains(Props::FLOAT))
        .map(|instr| ir.flags(instr).contains(Flags::EXACT))
        .collect()
}

#[test]
fn random_edits_fail_cleanly_or_keep_the_contracts() {
    let success_count = (0..SEED_COUNT).filter_map(run_seed).count() as u64;
    assert!(
        (SEED_COUNT / 10..SEED_COUNT).contains(&success_count),
        "{success_count}"
    );
}

#[test]
#[ignore = "needs spirv-val"]
fn spirv_val_accepts_every_output() {
    let path = format!("{}/random-edits.spv", env!("CARGO_TARGET_TMPDIR"));
    let mut failures = String::new();
    for seed in 0..SPIRV_VAL_SEED_COUNT {
        let Ok(outcome) = std::panic::catch_unwind(|| run_seed(seed)) else {
            failures += &format!("seed {seed} failed\n");
            continue;
        };
        let Some(words) = outcome else { continue };
        std::fs::write(
            &path,
            words
                .iter()
                .flat_map(|word| word.to_le_bytes())
                .collect::<Vec<_>>(),
        )
        .unwrap();
        let output = Command::new("spirv-val")
            .args(["--target-env", "vulkan1.3", &path])
            .output()
            .unwrap();
        if !output.status.success() {
            failures += &format!("seed {seed}: {}", String::from_utf8_lossy(&output.stderr));
        }
    }
    assert!(failures.is_empty(), "{failures}");
}
