//! What users wrote or stored with a released version still works. `samples/` holds the code of the
//! released README and manual, and `.swir` files and pipeline text that the release wrote or
//! accepted. Add samples with each release, and never edit one.
#![allow(missing_docs)]

extern crate self as my_passes;

include!("samples/writing-passes.rs.txt");

mod library {
    include!("samples/library.rs.txt");
}

#[test]
fn library_calls_optimize_and_specialize() {
    let bytes = include_bytes!("../../../examples/shaders/uber.spv");
    let words = shadewright::spirv::write(&shadewright::spirv::read_bytes(bytes).unwrap()).unwrap();
    assert!(library::optimized(&words).unwrap().len() < words.len());
    assert!(library::variant(&words).unwrap().len() < words.len());
    assert_eq!(
        library::variants(&words, &[Default::default()])
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn swir_files_open_whole() {
    let directory = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/samples");
    let paths = std::fs::read_dir(directory)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let paths: Vec<_> = paths
        .filter(|path| path.extension().unwrap() == "swir")
        .collect();
    assert!(!paths.is_empty());
    for path in paths {
        let text = std::fs::read_to_string(&path).unwrap();
        let module = shadewright::text::parse(&text).unwrap();
        assert_eq!(
            shadewright::text::print(&module),
            text,
            "{}",
            path.display()
        );
        shadewright::to_spirv(&module).unwrap();
    }
}

#[test]
fn pipeline_text_parses() {
    let registry = shadewright::linked!().unwrap();
    for line in include_str!("samples/pipelines.txt").lines() {
        if let Err(error) = PassManager::parse(line, &registry) {
            panic!("{line}: {error}");
        }
    }
}
