//! The pass in the released README. It has the name of a pass in the released manual, so it is a
//! crate of its own.

include!("samples/readme.rs.txt");

#[test]
fn readme_pass_is_registered() {
    assert!(
        shadewright::linked!()
            .unwrap()
            .get("add_of_negation")
            .is_some()
    );
}
