//! Pipelines as flat constant lists, which constant evaluation can join and check.

use super::order::{Message, check_order};
use super::{Form, Forms, PassInfo};
use std::any::Any;

/// One entry of a pipeline.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// Runs a pass, whose default options the function changes.
    Pass(&'static PassInfo, fn(&mut dyn Any)),
    /// Fails at run time unless the module is in these forms.
    Requires(Forms),
    /// As [`Step::Requires`], for a list that can include custom forms.
    RequiresForms(&'static [Form]),
    /// Repeats the steps up to the matching [`Step::End`] until they change nothing.
    Fixpoint,
    /// As [`Step::Fixpoint`], in linear time: fused passes revisit only changed instructions and
    /// their users, and the number of iterations is limited.
    Repeat,
    /// Closes a fixed point or a repeat.
    End,
}

/// Passes in an order that was checked at compile time. `pipeline![..]` makes one, and a
/// [`PassManager`](crate::manager::PassManager) runs it.
#[derive(Clone, Copy, Debug)]
pub struct Pipeline(&'static [Step]);

impl Pipeline {
    #[doc(hidden)]
    pub const fn from_steps(steps: &'static [Step]) -> Pipeline {
        Pipeline(steps)
    }

    #[doc(hidden)]
    pub const fn to_element(self) -> PipelineElement {
        PipelineElement::Pipeline(self.0)
    }

    /// The steps, with nested pipelines flattened.
    pub const fn get_steps(self) -> &'static [Step] {
        self.0
    }
}

/// One element of `pipeline![..]`.
#[derive(Clone, Copy)]
pub enum PipelineElement {
    /// A pass, or one end of a fixed point.
    Step(Step),
    /// A nested pipeline.
    Pipeline(&'static [Step]),
}

impl PipelineElement {
    const fn get_steps(&self) -> &[Step] {
        match self {
            PipelineElement::Step(step) => std::slice::from_ref(step),
            PipelineElement::Pipeline(steps) => steps,
        }
    }
}

/// The total number of steps in `elements`.
pub const fn count_steps(mut elements: &[PipelineElement]) -> usize {
    let mut count = 0;
    while let [element, rest @ ..] = elements {
        count = count + element.get_steps().len();
        elements = rest;
    }
    count
}

/// The concatenated steps of `elements`.
pub const fn join_steps<const N: usize>(mut elements: &[PipelineElement]) -> [Step; N] {
    let mut joined = [Step::End; N];
    let mut unfilled: &mut [Step] = &mut joined;
    while let [element, rest @ ..] = elements {
        let (destination, remainder) = unfilled.split_at_mut(element.get_steps().len());
        destination.copy_from_slice(element.get_steps());
        unfilled = remainder;
        elements = rest;
    }
    joined
}

/// The index of the first element whose required form is not established, and the error message.
pub const fn find_order_violation(
    elements: &[PipelineElement],
    steps: &[Step],
    providers: &[&PassInfo],
) -> Option<(usize, Message)> {
    let Err(violation) = check_order(steps) else {
        return None;
    };
    let mut element_index = 0;
    let mut end = elements[0].get_steps().len();
    while end <= violation.step {
        element_index += 1;
        end += elements[element_index].get_steps().len();
    }
    Some((element_index, violation.format_message(steps, providers)))
}
