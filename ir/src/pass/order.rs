//! Checks that the forms that each pass of a pipeline requires are established before it.
//!
//! These are `const` functions, so `pipeline!` evaluates them at compile time, and pipeline text
//! uses the same ones at run time.

use super::form::FORMS;
use super::{Form, Forms, PassInfo, Step};

/// The state of one form between two steps.
#[derive(Clone, Copy)]
struct State {
    form: Form,
    is_established: bool,
    /// Whether it is established only because the input is assumed to have it.
    is_assumed: bool,
    /// Whether some pass relied on that assumption.
    is_required_of_input: bool,
    /// The step that last broke it.
    breaking_step: Option<usize>,
}

/// A pass whose required form is not established.
#[derive(Clone, Copy)]
pub struct OrderViolation {
    pub step: usize,
    form: Form,
    breaking_step: Option<usize>,
}

/// The forms that the input must have, if the order of `steps` is valid.
pub const fn check_order(steps: &[Step]) -> Result<Forms, OrderViolation> {
    let mut required_of_input = Forms::empty();
    let mut first_violation = None;
    let mut row = 0;
    while row < FORMS.len() {
        let (flag, _, _) = FORMS[row];
        if check_form(steps, Form::from_built_in(flag), &mut first_violation) {
            required_of_input = required_of_input.union(flag);
        }
        row += 1;
    }
    let mut remaining_steps = steps;
    while let [step, rest @ ..] = remaining_steps {
        if let Step::Pass(pass, _) = step {
            let mut forms = pass.get_metadata().required_forms;
            while let [form, other_forms @ ..] = forms {
                if form.is_custom() {
                    check_form(steps, *form, &mut first_violation);
                }
                forms = other_forms;
            }
        }
        remaining_steps = rest;
    }
    match first_violation {
        None => Ok(required_of_input),
        Some(violation) => Err(violation),
    }
}

/// Updates `first_violation` for `form`, and returns whether the input must be in that form.
const fn check_form(
    steps: &[Step],
    form: Form,
    first_violation: &mut Option<OrderViolation>,
) -> bool {
    let is_initial = form.is_in_either(Forms::INITIAL, &[]);
    let mut state = State {
        form,
        is_established: is_initial,
        is_assumed: is_initial,
        is_required_of_input: false,
        breaking_step: None,
    };
    if let Err(violation) = check_steps_from(steps, 0, &mut state)
        && !matches!(first_violation, Some(first) if first.step <= violation.step)
    {
        *first_violation = Some(violation);
    }
    state.is_required_of_input
}

/// Checks the steps from `index` to the end of their fixed point, and returns the index after it.
const fn check_steps_from(
    steps: &[Step],
    mut index: usize,
    state: &mut State,
) -> Result<usize, OrderViolation> {
    while index < steps.len() {
        match steps[index] {
            Step::End => return Ok(index + 1),
            Step::Requires(forms) => state.establish_forms(forms, &[]),
            Step::RequiresForms(forms) => {
                state.establish_forms(Form::collect_built_in(forms), forms)
            }
            Step::Pass(pass, _) => {
                if let Err(violation) = state.apply_pass(pass, index) {
                    return Err(violation);
                }
            }
            // A step sets or clears a form regardless of the previous state, so every later
            // iteration starts in the same state as the second.
            Step::Fixpoint | Step::Repeat => {
                let second_iteration = match check_steps_from(steps, index + 1, state) {
                    Ok(_) => check_steps_from(steps, index + 1, state),
                    failure => failure,
                };
                match second_iteration {
                    Ok(end_index) => index = end_index - 1,
                    failure => return failure,
                }
            }
        }
        index += 1;
    }
    Ok(index)
}

impl State {
    const fn establish_forms(&mut self, built_in: Forms, listed: &[Form]) {
        if self.form.is_in_either(built_in, listed) {
            self.is_established = true;
            self.is_assumed = false;
        }
    }

    const fn apply_pass(&mut self, pass: &PassInfo, step: usize) -> Result<(), OrderViolation> {
        let metadata = pass.get_metadata();
        if self
            .form
            .is_in_either(metadata.requires, metadata.required_forms)
        {
            if !self.is_established {
                return Err(OrderViolation {
                    step,
                    form: self.form,
                    breaking_step: self.breaking_step,
                });
            }
            self.is_required_of_input |= self.is_assumed;
        }
        if self.is_established && pass.get_effects().intersects(self.form.broken_by) {
            self.is_established = false;
            self.breaking_step = Some(step);
        }
        self.establish_forms(metadata.ensures, metadata.ensured_forms);
        Ok(())
    }
}

const fn get_pass_name(steps: &[Step], step: usize) -> &'static str {
    if let Step::Pass(pass, _) = steps[step] {
        pass.get_metadata().name
    } else {
        ""
    }
}

/// A pass that ensures `form`: one of the pipeline's own if possible.
const fn find_provider(
    form: Form,
    mut steps: &[Step],
    mut providers: &[&PassInfo],
) -> Option<&'static str> {
    while let [step, rest @ ..] = steps {
        if let Step::Pass(pass, _) = step
            && form.is_in(pass.get_metadata().ensured_forms)
        {
            return Some(pass.get_metadata().name);
        }
        steps = rest;
    }
    while let [pass, rest @ ..] = providers {
        if form.is_in(pass.get_metadata().ensured_forms) {
            return Some(pass.get_metadata().name);
        }
        providers = rest;
    }
    None
}

impl OrderViolation {
    /// Names the pass, the form, the pass that broke it and a pass that provides it.
    pub const fn format_message(&self, steps: &[Step], providers: &[&PassInfo]) -> Message {
        let form = self.form;
        let form_name = form.name;
        let mut message = Message::new(&[
            "`",
            get_pass_name(steps, self.step),
            "` requires the form `",
            form_name,
            "`, which ",
        ]);
        match self.breaking_step {
            Some(breaking_step) if breaking_step >= self.step => {
                message.push(&[
                    "`",
                    get_pass_name(steps, breaking_step),
                    "` can break before the fixpoint's next iteration",
                ]);
            }
            Some(breaking_step) => {
                message.push(&["`", get_pass_name(steps, breaking_step), "` can break"])
            }
            None => message.push(&["no earlier pass ensures"]),
        }
        match (find_provider(form, steps, providers), self.breaking_step) {
            (Some(provider), Some(_)) => message.push(&["; run `", provider, "` between them"]),
            (Some(provider), None) => message.push(&["; run `", provider, "` first"]),
            (None, _) => message.push(&[
                "; put `requires(",
                form_name,
                ")` before it to check the module at run time",
            ]),
        }
        message
    }
}

/// A fixed-capacity string that can be built during constant evaluation.
pub struct Message {
    bytes: [u8; 512],
    len: usize,
}

impl Message {
    pub(super) const fn new(fragments: &[&str]) -> Message {
        let mut message = Message {
            bytes: [0; _],
            len: 0,
        };
        message.push(fragments);
        message
    }

    /// Appends each fragment that fits.
    const fn push(&mut self, mut fragments: &[&str]) {
        while let [fragment, rest @ ..] = fragments {
            let (_, unused) = self.bytes.split_at_mut(self.len);
            if let Some((destination, _)) = unused.split_at_mut_checked(fragment.len()) {
                destination.copy_from_slice(fragment.as_bytes());
                self.len += fragment.len();
            }
            fragments = rest;
        }
    }

    pub const fn as_str(&self) -> &str {
        match std::str::from_utf8(self.bytes.split_at(self.len).0) {
            Ok(text) => text,
            Err(_) => unreachable!(),
        }
    }
}
