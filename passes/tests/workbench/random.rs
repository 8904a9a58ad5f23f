//! Tests on a fixed set of random programs. `shadewright fuzz` runs any number of seeds.

use shadewright::interpret::{VerificationResult, verify};
use shadewright::pass::Registry;
use shadewright::pipelines::{OPTIMIZE, OPTIMIZE_SIZE};
use shadewright::prelude::*;
use shadewright::{random, text, validate};

/// Asserts that no seed fails verification, and that at least 90% of `seeds` are verified.
fn assert_sound(seeds: std::ops::Range<u64>, passes: impl Fn(u64) -> (PassManager, String)) {
    let is_verified = |&seed: &u64| {
        let (manager, name) = passes(seed);
        let result = verify(&manager, &mut random::module(seed), true, &mut ());
        matches!(
            result.unwrap_or_else(|error| panic!("seed {seed}, {name}: {error}")),
            VerificationResult::Verified { .. }
        )
    };
    assert!(seeds.clone().filter(is_verified).count() * 10 >= seeds.count() * 9);
}

#[test]
fn the_standard_pipelines_preserve_behaviour() {
    assert_sound(0..40, |_| (PassManager::new(OPTIMIZE), "-O".to_string()));
    assert_sound(40..60, |_| {
        (PassManager::new(OPTIMIZE_SIZE), "-Os".to_string())
    });
}

#[test]
fn random_pipelines_preserve_behaviour() {
    // Other tests here link faulty passes.
    let linked = Registry::from_linked(&[]).unwrap();
    let standard = Registry::new(
        linked
            .get_passes()
            .iter()
            .copied()
            .filter(|pass| pass.get_crate_name() == "shadewright"),
    )
    .unwrap();
    assert_sound(100..180, |seed| {
        let pipeline = random::pipeline(seed, OPTIMIZE, &standard);
        (PassManager::parse(&pipeline, &standard).unwrap(), pipeline)
    });
}

#[test]
fn random_pipelines_omit_passes_that_change_behavior() {
    use shadewright::passes::{cse, lower_alpha_test};
    let registry = shadewright::registry![cse, lower_alpha_test];
    let pipelines: String = (0..20)
        .map(|seed| random::pipeline(seed, shadewright::pipeline![], &registry))
        .collect();
    assert!(
        pipelines.contains("cse") && !pipelines.contains("lower_alpha_test"),
        "{pipelines}"
    );
}

#[test]
fn programs_are_deterministic_and_cover_every_construct() {
    let sources: Vec<String> = (0..40).map(|seed| random::source(seed, 24)).collect();
    assert_eq!(sources[7], random::source(7, 24));
    for word in [
        "Switch",
        " continue ",
        "FunctionCall",
        "Phi",
        "CompositeInsert",
        "Aliased",
        "Atomic",
        "ReturnValue",
        "Volatile",
        "GroupNonUniformElect",
        "AtomicCompareExchange",
        "ControlBarrier 3u",
        "DerefArray @exchange",
    ] {
        assert!(
            sources.iter().any(|source| source.contains(word)),
            "no program has {word}"
        );
    }
}

#[test]
fn stable_text_parses_to_the_same_module() {
    for seed in 0..10 {
        let mut module = random::module(seed);
        OPTIMIZE.run(&mut module).unwrap();
        let reread = |source: String| text::print(&text::parse(&source).unwrap());
        assert_eq!(
            reread(text::print_stable(&module)),
            reread(text::print(&module))
        );
    }
}

#[test]
fn the_reducer_returns_a_small_module_that_satisfies_the_predicate() {
    let has_switch = |module: &Module| text::print(module).contains("Switch");
    for module in (0..12).map(random::module).filter(has_switch) {
        let reduced = shadewright::reduce::reduce(module, |candidate| {
            validate::validate_deeply(candidate).unwrap();
            has_switch(candidate)
        });
        assert!(
            has_switch(&reduced) && reduced.count_instrs() < 16,
            "{}",
            text::print(&reduced)
        );
    }
}

#[test]
fn stable_text_keeps_its_numbers_when_a_large_function_is_compacted() {
    let unused = (1..3000)
        .map(|number| format!("%{number} = IAdd %0, {number}u\n"))
        .collect::<String>();
    let mut module = crate::parse(&format!(
        "fn @f(%0: u32) -> u32 {{\n{unused}%3000 = Not %0\nReturnValue %3000\n}}"
    ));
    pipeline![shadewright::passes::dead_code]
        .run(&mut module)
        .unwrap();
    assert!(
        module
            .iter_functions()
            .all(|func| module.get_body(func).get_instr_capacity() < 10)
    );
    assert!(text::print_stable(&module).contains("ReturnValue %3000\n"));
}
