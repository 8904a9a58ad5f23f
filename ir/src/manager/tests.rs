//! Tests `--check` with editor methods that misreport their effects. Only this crate can
//! define them.

use super::PipelineBuilder;
use crate::edit::Editor;
use crate::effects::{Contract, Effects};
use crate::ir::{Flags, Instr, Operand};
use crate::pass::Pass;
use shadewright_macros::{edits, instr_pass};
use shadewright_ops::Op;

#[edits]
impl<C: Contract> Editor<'_, C> {
    #[effects(attributes)]
    fn insert_with_undeclared_effect(&mut self, source: Instr) {
        self.state.insert(
            Op::CopyObject,
            self.get_result_type(source),
            &[source.into()],
        );
    }

    #[effects(attributes)]
    fn set_operand_with_wrong_effect(&mut self, instr: Instr, operand: Operand) {
        self.state.body.write_operand(instr, 0, operand);
        self.state.record_effects(Effects::ATTRIBUTES);
    }

    #[effects(attributes)]
    fn set_flag_without_recording(&mut self, instr: Instr) {
        self.state.body.get_data_mut(instr).flags |= Flags::RELAXED;
    }
}

fn get_check_error(pass: &'static Pass) -> String {
    let source = "swir 1
        fn @f(%x: u32) -> u32 {
          %early = Not %x
          Branch ^next
        ^next:
          %late = IAdd %early, 1u
          ReturnValue %late
        }";
    let mut builder = PipelineBuilder::default();
    builder.push_configured(pass, |()| {});
    builder
        .build()
        .unwrap()
        .run_checked(&mut crate::text::parse(source).unwrap())
        .unwrap_err()
        .to_string()
}

#[test]
fn an_undeclared_effect_is_detected() {
    #[instr_pass(preserves(instr_index))]
    fn inserts(b: &mut Editor, instr: Instr) {
        if let IAdd(source @ Not(_), _) = instr {
            b.insert_with_undeclared_effect(source);
        }
    }
    let expected = "check failed after `inserts`: an editor method had the effect `insert`, which it does not declare";
    assert_eq!(get_check_error(&inserts), expected);
}

#[test]
fn a_wrong_recorded_effect_is_detected() {
    #[instr_pass(preserves(live_defs))]
    fn redirects(b: &mut Editor, instr: Instr) {
        if let IAdd(Not(x), _) = instr {
            b.set_operand_with_wrong_effect(instr, x.into());
        }
    }
    let analysis = std::any::type_name::<crate::analysis::LiveDefs>();
    let expected =
        format!("check failed after `redirects`: the cached `{analysis}` of function `f` is stale");
    assert_eq!(get_check_error(&redirects), expected);
}

#[test]
fn an_unrecorded_edit_is_detected() {
    #[instr_pass(matches(IAdd))]
    fn relaxes(b: &mut Editor, instr: Instr) {
        b.set_flag_without_recording(instr);
    }
    assert_eq!(
        get_check_error(&relaxes),
        "check failed after `relaxes`: the module changed, but no edit was recorded"
    );
}
