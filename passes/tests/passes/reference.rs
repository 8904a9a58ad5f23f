//! `docs/passes.md`, which is generated.

use shadewright::pass::Registry;
use shadewright::testing::expect_file;

const INTRODUCTION: &str = "# Standard passes

Run them by name, as in `shadewright --passes 'a,b{key=value},fixpoint(c,d)'`, or find them in `shadewright::passes`.
[Writing passes](writing-passes.md) explains the terms below; `*` is every opcode.

This page is generated from the passes. `UPDATE_EXPECT=1 cargo test -p shadewright --test passes` refreshes it.
";

#[test]
fn pass_reference_is_up_to_date() {
    let linked = Registry::from_linked(&["shadewright"]).unwrap();
    let standard = Registry::new(
        linked
            .get_passes()
            .iter()
            .copied()
            .filter(|pass| pass.get_crate_name() == "shadewright"),
    );
    let page = INTRODUCTION.to_string() + &standard.unwrap().to_markdown();
    expect_file!["../../../docs/passes.md"].assert_eq(&page);
}
