//! Registries, their listings and pipeline text.

use crate::manager::{increment, run_and_get_addend, set_addend};
use crate::prelude::*;
use shadewright_ir::pass::{Registry, RegistryError};
use shadewright_ir::registry;

#[function_pass(requires(no_copies))]
fn needs_no_copies(_b: &mut Editor) {}

#[function_pass(ensures(no_copies))]
fn lower_copies(_b: &mut Editor) {}

#[instr_pass]
fn form_copies(b: &mut Editor, instr: Instr) {
    if let Store(target, Load(source)) = instr {
        b.copy_memory(target, source);
    }
}

fn parse_pipeline(text: &str) -> Result<PassManager, String> {
    let registry = registry![
        set_addend,
        increment,
        needs_no_copies,
        lower_copies,
        form_copies
    ];
    PassManager::parse(text, &registry).map_err(|error| error.to_string())
}

#[test]
fn text_sets_options_regardless_of_whitespace() {
    let get_addend = |text| run_and_get_addend(parse_pipeline(text).unwrap());
    assert_eq!(get_addend(""), 1);
    assert_eq!(get_addend("set_addend{to=3,doubled},increment"), 7);
    assert_eq!(
        get_addend(" set_addend { to = 3 , doubled = true , } ,\r\n\tincrement,\n"),
        7
    );
    assert_eq!(
        get_addend("requires(no_copies), needs_no_copies, fixpoint(increment)"),
        50
    );
}

#[test]
fn errors_have_a_column_and_a_suggestion() {
    let too_deep = "fixpoint(".repeat(9);
    let texts = [
        "increment, incremnet",
        "set-addend",
        "vectorize",
        "fixpiont(increment)",
        "set_addend{dubled}",
        "set_addend{limit=1}",
        "increment{by=1}",
        "set_addend{to=-1}",
        "set_addend{to}",
        "set_addend{to=1",
        "fixpoint(increment",
        "fixpoint",
        "increment increment",
        "increment,,",
        "é, increment)",
        "requires(no_copy)",
        &too_deep,
        "needs_no_copies, lower_copies",
        "lower_copies, form_copies, needs_no_copies",
        "lower_copies, fixpoint(needs_no_copies, form_copies)",
    ];
    let errors =
        texts.map(|text| format!("{text}\n    {}\n", parse_pipeline(text).err().expect(text)));
    expect![[r#"
        increment, incremnet
            column 12: there is no pass `incremnet`; did you mean `increment`?
        set-addend
            column 1: there is no pass `set-addend`; did you mean `set_addend`?
        vectorize
            column 1: there is no pass `vectorize`; a pass of another crate is found only if the program names that crate in `linked!(..)`
        fixpiont(increment)
            column 1: there is no pass `fixpiont`; did you mean `fixpoint`?
        set_addend{dubled}
            column 12: there is no option `dubled`; did you mean `doubled`?
        set_addend{limit=1}
            column 12: there is no option `limit`; `set_addend` has to, doubled
        increment{by=1}
            column 11: there is no option `by`; `increment` has none
        set_addend{to=-1}
            column 12: `-1` is not a valid value for `to`, which has the type `u32`: invalid digit found in string
        set_addend{to}
            column 14: expected `=`, found `}`
        set_addend{to=1
            column 16: expected `,` or `}`, found the end
        fixpoint(increment
            column 19: expected `,` or `)`, found the end
        fixpoint
            column 9: expected `(`, found the end
        increment increment
            column 11: expected `,`, found `i`
        increment,,
            column 11: expected the name of a pass, found `,`
        é, increment)
            column 1: there is no pass `é`; a pass of another crate is found only if the program names that crate in `linked!(..)`
        requires(no_copy)
            column 10: there is no form `no_copy`; did you mean `no_copies`?
        fixpoint(fixpoint(fixpoint(fixpoint(fixpoint(fixpoint(fixpoint(fixpoint(fixpoint(
            column 73: fixpoints nest at most 8 deep
        needs_no_copies, lower_copies
            `needs_no_copies` requires the form `no_copies`, which no earlier pass ensures; run `lower_copies` first
        lower_copies, form_copies, needs_no_copies
            `needs_no_copies` requires the form `no_copies`, which `form_copies` can break; run `lower_copies` between them
        lower_copies, fixpoint(needs_no_copies, form_copies)
            `needs_no_copies` requires the form `no_copies`, which `form_copies` can break before the fixpoint's next iteration; run `lower_copies` between them
    "#]].assert_eq(&errors.concat());
}

#[test]
fn two_passes_of_one_name_are_an_error_but_one_pass_twice_is_not() {
    mod other {
        use crate::prelude::*;

        #[function_pass]
        pub fn increment(_b: &mut Editor) {}
    }
    assert_eq!(
        Registry::new([increment.get_info(), increment.get_info()])
            .unwrap()
            .get_passes()
            .len(),
        1
    );
    let duplicate = RegistryError::Duplicate {
        name: "increment",
        first: "ir::manager",
        second: "ir::pipeline_text::other",
    };
    assert_eq!(
        Registry::new([other::increment.get_info(), increment.get_info()]).unwrap_err(),
        duplicate
    );
    assert_eq!(Registry::from_linked(&[]).unwrap_err(), duplicate);
}

#[test]
fn a_registry_is_listed_as_a_table() {
    let registry = registry![set_addend, increment];
    expect![[r#"
        PASS        WORKS ON  SUMMARY
        increment   instr     Counts the constant of each addition up to 50.
        set_addend  instr     Sets the constant of each addition.
                                {to: u32 = 7} The new "constant".
                                {doubled: bool} Whether to double it.
    "#]]
    .assert_eq(&registry.to_table());
}
