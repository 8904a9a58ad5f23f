//! Groups a pipeline's steps into stages once, so that a run needs no lookups.

use super::fused_traversal::Dispatch;
use crate::edit::Supervision;
use crate::effects::Effects;
use crate::pass::{Code, Form, Forms, PassInfo, Settings, Step};
use shadewright_ops::OpSet;

/// The options of one step.
pub(super) struct StepSettings {
    pub(super) settings: Settings,
    /// The address of the function in a `pipeline!` that produced them. Steps with the same one
    /// have equal options; `None` for options that were set at run time.
    pub(super) origin: Option<usize>,
}

impl From<Settings> for StepSettings {
    fn from(settings: Settings) -> Self {
        Self {
            settings,
            origin: None,
        }
    }
}

pub(super) struct Member {
    pub(super) pass: &'static PassInfo,
    pub(super) settings: Settings,
    origin: Option<usize>,
}

/// The unit that the manager runs over the whole module: one pass, or several fused passes.
pub struct Stage {
    pub(super) members: Vec<Member>,
    /// The opcodes that any member matches.
    pub(super) matches: OpSet,
    /// Present if the members are fused into one traversal, which runs until none makes a change.
    pub(super) dispatch: Option<Dispatch>,
    pub(super) supervision: Supervision,
    /// Whether a member requires a custom form.
    pub(super) requires_custom_form: bool,
    /// Whether every member claims to be function-local.
    pub(super) is_function_local: bool,
}

impl Stage {
    /// The passes, in pipeline order.
    pub fn iter_passes(&self) -> impl ExactSizeIterator<Item = &'static PassInfo> + '_ {
        self.members.iter().map(|member| member.pass)
    }

    /// Pipeline text that runs just this stage, with default options.
    pub fn to_text(&self) -> String {
        let names = self
            .iter_passes()
            .map(|pass| pass.name)
            .collect::<Vec<_>>()
            .join(",");
        if self.dispatch.is_some() {
            format!("fixpoint({names})")
        } else {
            names
        }
    }

    /// Whether running it on its own output changes nothing.
    pub(super) fn is_idempotent(&self) -> bool {
        self.dispatch.is_some() || self.members[0].pass.is_idempotent
    }
}

/// The instructions that a fused traversal must have visited.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Coverage {
    Changes,
    AllInstrs,
}

pub(super) enum Node {
    /// The index of a stage.
    Stage(usize, Coverage),
    Requires(Forms),
    RequiresForms(&'static [Form]),
    /// An outermost fixed point ends only if its `final_scans` change nothing either.
    Fixpoint {
        body: Vec<Node>,
        final_scans: Vec<Node>,
    },
    Repeat(Vec<Node>),
}

pub(super) struct Schedule {
    pub(super) nodes: Vec<Node>,
    /// Identical uses of a pass are one stage, so that the second skips what the first processed.
    pub(super) stages: Vec<Stage>,
    trusts_all_passes: bool,
}

/// The strictest loop around a step.
#[derive(Clone, Copy, PartialEq)]
enum EnclosingLoop {
    None,
    Repeat,
    Fixpoint,
}

fn can_fuse(pass: &PassInfo) -> bool {
    matches!(pass.code, Code::Visit(_))
        && !pass
            .get_effects()
            .intersects(Effects::CONTROL_FLOW | Effects::VARIABLES)
        && pass.ensured_forms.is_empty()
}

impl Schedule {
    pub(super) fn new(
        mut steps: &[Step],
        settings: Vec<StepSettings>,
        trusts_all_passes: bool,
    ) -> Schedule {
        let mut schedule = Schedule {
            nodes: Vec::new(),
            stages: Vec::new(),
            trusts_all_passes,
        };
        schedule.nodes =
            schedule.build_nodes(&mut steps, &mut settings.into_iter(), EnclosingLoop::None);
        schedule
    }

    fn get_supervision(&self, pass: &PassInfo) -> Supervision {
        if pass.is_inexact {
            Supervision::Inexact
        } else if pass.requests_validation || !self.trusts_all_passes && pass.is_validated() {
            Supervision::Validated
        } else {
            Supervision::None
        }
    }

    /// Float protection is updated between stages, so a validated pass shares a traversal only with
    /// others that cannot observe it: those that inspect the IR only through their patterns.
    fn can_share_traversal(&self, first: &PassInfo, next: &PassInfo) -> bool {
        match (self.get_supervision(first), self.get_supervision(next)) {
            (Supervision::None, Supervision::None) => true,
            (Supervision::Validated, Supervision::Validated) => {
                first.max_match_depth.is_some() && next.max_match_depth.is_some()
            }
            _ => false,
        }
    }

    /// Consumes `steps` up to the end of the current fixed point.
    fn build_nodes(
        &mut self,
        steps: &mut &[Step],
        settings: &mut impl Iterator<Item = StepSettings>,
        enclosing_loop: EnclosingLoop,
    ) -> Vec<Node> {
        let mut nodes = Vec::new();
        while let Some(step) = steps.split_off_first() {
            nodes.push(match *step {
                Step::End => break,
                Step::Fixpoint if enclosing_loop != EnclosingLoop::Fixpoint => {
                    let body = self.build_nodes(steps, settings, EnclosingLoop::Fixpoint);
                    Node::Fixpoint {
                        final_scans: self.collect_final_scans(&body),
                        body,
                    }
                }
                Step::Repeat if enclosing_loop != EnclosingLoop::Fixpoint => {
                    Node::Repeat(self.build_nodes(steps, settings, EnclosingLoop::Repeat))
                }
                Step::Fixpoint | Step::Repeat => Node::Fixpoint {
                    body: self.build_nodes(steps, settings, enclosing_loop),
                    final_scans: Vec::new(),
                },
                Step::Requires(forms) => Node::Requires(forms),
                Step::RequiresForms(forms) => Node::RequiresForms(forms),
                Step::Pass(first, _) => {
                    let is_fused = enclosing_loop != EnclosingLoop::None && can_fuse(first);
                    let mut passes = vec![first];
                    while let [Step::Pass(next, _), rest @ ..] = *steps
                        && is_fused
                        && can_fuse(next)
                        && self.can_share_traversal(first, next)
                        && passes.len() < Dispatch::CAPACITY
                    {
                        passes.push(next);
                        *steps = rest;
                    }
                    // As a traversal's only member, such a pass would scan twice instead of once.
                    let is_fused = is_fused
                        && (passes.len() > 1
                            || first.max_match_depth.is_some()
                            || first.matches == OpSet::ALL);
                    let members = passes.into_iter().zip(&mut *settings).map(
                        |(pass, StepSettings { settings, origin })| Member {
                            pass,
                            settings,
                            origin,
                        },
                    );
                    Node::Stage(
                        self.add_stage(members.collect(), is_fused),
                        Coverage::Changes,
                    )
                }
            });
        }
        nodes
    }

    fn collect_final_scans(&self, nodes: &[Node]) -> Vec<Node> {
        let collect_node_scans = |node: &Node| match *node {
            Node::Stage(index, _)
                if self.stages[index]
                    .dispatch
                    .as_ref()
                    .is_some_and(Dispatch::has_unbounded_members) =>
            {
                vec![Node::Stage(index, Coverage::AllInstrs)]
            }
            Node::Fixpoint { ref body, .. } => self.collect_final_scans(body),
            _ => Vec::new(),
        };
        nodes.iter().flat_map(collect_node_scans).collect()
    }

    fn add_stage(&mut self, members: Vec<Member>, is_fused: bool) -> usize {
        let iter_passes = || members.iter().map(|member| member.pass);
        let has_same_options = |(member, other): (&Member, &Member)| {
            member.pass.get_options().is_empty()
                || member.origin.is_some() && member.origin == other.origin
        };
        // Equal stages share their checkpoints, so a repeated one is skipped.
        let is_same = |stage: &Stage| {
            stage.dispatch.is_some() == is_fused
                && stage.iter_passes().eq(iter_passes())
                && members.iter().zip(&stage.members).all(has_same_options)
        };
        if let Some(index) = self.stages.iter().position(is_same) {
            return index;
        }
        let matches = iter_passes().fold(OpSet::EMPTY, |all, pass| all.union(pass.matches));
        let dispatch = is_fused.then(|| Dispatch::new(&members));
        let supervision = self.get_supervision(members[0].pass);
        let requires_custom_form = iter_passes()
            .flat_map(|pass| pass.required_forms)
            .any(Form::is_custom);
        self.stages.push(Stage {
            is_function_local: members.iter().all(|member| member.pass.is_function_local),
            supervision,
            requires_custom_form,
            members,
            matches,
            dispatch,
        });
        self.stages.len() - 1
    }
}
