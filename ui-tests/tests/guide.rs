//! The code of `docs/writing-passes.md`, as the crate that it describes, and that of `docs/library.md`.
#![allow(missing_docs)]

extern crate self as my_passes;

include!(concat!(env!("OUT_DIR"), "/writing-passes.rs"));

mod library {
    include!(concat!(env!("OUT_DIR"), "/library.rs"));
}

#[test]
fn the_guide_has_its_passes() {
    let registry = shadewright::linked!().unwrap();
    assert_eq!(
        registry.get("add_of_negation"),
        Some(add_of_negation.get_info())
    );
}

#[test]
fn both_ways_to_specialize_agree() {
    use shadewright::specialize::{SpecValue, SpecValues};

    let module =
        shadewright::spirv::read_bytes(include_bytes!("../../examples/shaders/uber.spv")).unwrap();
    let words = shadewright::spirv::write(&module).unwrap();
    let values = SpecValues::default()
        .with(0, SpecValue::Bool(true))
        .with(1, SpecValue::Integer(4));
    let variant = library::variant(&words).unwrap();
    assert!(variant.len() != library::optimized(&words).unwrap().len());
    let value_sets = [values];
    assert_eq!(library::variants(&words, &value_sets).unwrap(), [variant]);
    assert!(library::load_variants(&words, &value_sets).unwrap()[0].len() < words.len());
}
