//! The cheapest way to build a vector from its components.

use crate::analysis::components::{ComponentSource, TracedComponent, trace_component};
use crate::prelude::*;
use smallvec::SmallVec;

/// A way to build a vector from its components.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuildStrategy {
    /// All components are constant or undefined.
    Constant,
    /// This existing vector has the components in order.
    Same(Value),
    /// A construct of scalars and vectors, after shuffles and extracts for those that do not exist yet.
    Construct,
    /// An insert of the component at this position, into a vector or a shuffle of all the others.
    Insert(usize),
    /// A shuffle of two vectors, of which one may be constant.
    Shuffle,
}

/// A strategy and its cost.
#[derive(Clone, Copy, Debug)]
pub struct BuildPlan {
    /// How the vector is built.
    pub strategy: BuildStrategy,
    /// How many instructions it builds.
    pub new_instr_count: usize,
    /// `new_instr_count`, plus the number of existing instructions that would otherwise become
    /// unused.
    pub cost: usize,
}

/// The components of a vector that is to be built.
pub struct ComponentList {
    /// One for each component.
    pub components: SmallVec<TracedComponent, 4>,
    /// The instructions that would become unused if the components were taken from their origins.
    pub dead_instrs: SmallVec<Instr, 8>,
}

/// A run of components that one operand of a construct supplies.
enum Constituent {
    Existing(Value),
    Undef,
    Extract(Value, u32),
    Shuffle(std::ops::Range<usize>),
}

impl ComponentList {
    /// Traces each of `sources`, a value and a component index. The instructions in `replaced` are
    /// going to be removed.
    pub fn trace_components(
        ir: View<'_>,
        replaced: &[Instr],
        sources: impl Iterator<Item = (Value, u32)>,
        stop: Option<Value>,
    ) -> Self {
        let mut dead_instrs: SmallVec<Instr, 8> = SmallVec::new();
        let mut visit = |def: Instr| {
            let is_removed = |user: Instr| replaced.contains(&user) || dead_instrs.contains(&user);
            if !is_removed(def) && ir.iter_users(def).all(is_removed) {
                dead_instrs.push(def);
            }
        };
        let components = sources
            .map(|(value, component)| trace_component(ir, value, component, stop, &mut visit))
            .collect();
        Self {
            components,
            dead_instrs,
        }
    }

    /// How many instructions [`build_vector`] adds, less those that it leaves unused.
    pub fn compute_net_cost(&self, ir: View<'_>) -> isize {
        let cost = match *self.components {
            [
                TracedComponent {
                    source: ComponentSource::Of(..),
                    extract,
                },
            ] => usize::from(extract.is_none_or(|extract| self.dead_instrs.contains(&extract))),
            [_] => 0,
            _ => self.choose_plan(ir).cost,
        };
        cost as isize - self.dead_instrs.len() as isize
    }

    fn is_constant(ir: View<'_>, component: &TracedComponent) -> bool {
        match component.source {
            ComponentSource::Scalar(scalar) => ir.get_bits(scalar).is_some(),
            source => source == ComponentSource::Undef,
        }
    }

    /// The vector that has each of `components` at the same index, ignoring the one at `except`.
    fn find_identity_source(
        ir: View<'_>,
        components: &[TracedComponent],
        except: Option<usize>,
    ) -> Option<Value> {
        let mut vector = None;
        for (position, component) in components
            .iter()
            .enumerate()
            .filter(|&(index, _)| Some(index) != except)
        {
            match component.source {
                ComponentSource::Undef => {}
                ComponentSource::Of(from, index)
                    if index as usize == position
                        && vector.replace(from).is_none_or(|previous| previous == from) => {}
                _ => return None,
            }
        }
        vector.filter(|&vector| {
            ir.get_shape(vector)
                .is_some_and(|shape| usize::from(shape.rows) == components.len())
        })
    }

    /// The one or two vectors that a shuffle needs. The second is `None` if it is a constant.
    fn find_shuffle_sources(
        ir: View<'_>,
        components: &[TracedComponent],
        except: Option<usize>,
    ) -> Option<(Value, Option<Value>)> {
        let mut first = None;
        let mut second = None;
        let mut has_constant = false;
        for (_, component) in components
            .iter()
            .enumerate()
            .filter(|&(index, _)| Some(index) != except)
        {
            match component.source {
                ComponentSource::Undef => {}
                ComponentSource::Of(from, _)
                    if *first.get_or_insert(from) == from
                        || *second.get_or_insert(from) == from => {}
                ComponentSource::Scalar(scalar) if ir.get_bits(scalar).is_some() => {
                    has_constant = true
                }
                _ => return None,
            }
        }
        match (has_constant, second) {
            (true, Some(_)) => None,
            (true, None) => Some((first?, None)),
            (false, _) => Some((first?, second.or(first))),
        }
    }

    fn split_constituents(&self, ir: View<'_>) -> SmallVec<Constituent, 4> {
        let mut constituents = SmallVec::new();
        let mut start = 0;
        while let Some(component) = self.components.get(start) {
            let rest = &self.components[start..];
            let (constituent, length) = match component.source {
                ComponentSource::Undef => (Constituent::Undef, 1),
                ComponentSource::Scalar(scalar) => (Constituent::Existing(scalar), 1),
                ComponentSource::Of(vector, index) => {
                    let rows = ir
                        .get_shape(vector)
                        .map_or(0, |shape| usize::from(shape.rows));
                    let has_live_extract = |component: &TracedComponent| {
                        component
                            .extract
                            .is_some_and(|extract| !self.dead_instrs.contains(&extract))
                    };
                    let vector_component_count = rest
                        .iter()
                        .take_while(|component| matches!(component.source, ComponentSource::Of(..)))
                        .count();
                    let run = (1..=vector_component_count)
                        .rev()
                        .find(|&run| Self::find_shuffle_sources(ir, &rest[..run], None).is_some())
                        .unwrap_or(1);
                    match component.extract {
                        _ if rest
                            .get(..rows)
                            .and_then(|prefix| Self::find_identity_source(ir, prefix, None))
                            .is_some() =>
                        {
                            (Constituent::Existing(vector), rows)
                        }
                        _ if run < self.components.len()
                            && rest[..run]
                                .iter()
                                .filter(|component| !has_live_extract(component))
                                .count()
                                > 1 =>
                        {
                            (Constituent::Shuffle(start..start + run), run)
                        }
                        Some(extract) => (Constituent::Existing(extract.into()), 1),
                        None => (Constituent::Extract(vector, index), 1),
                    }
                }
            };
            constituents.push(constituent);
            start += length;
        }
        constituents
    }

    /// The cheapest way to build the vector.
    pub fn choose_plan(&self, ir: View<'_>) -> BuildPlan {
        let make_plan = |strategy, new_instr_count, retained_count| BuildPlan {
            strategy,
            new_instr_count,
            cost: new_instr_count + retained_count,
        };
        if self
            .components
            .iter()
            .all(|component| Self::is_constant(ir, component))
        {
            return make_plan(BuildStrategy::Constant, 0, 0);
        }
        if let Some(vector) = Self::find_identity_source(ir, &self.components, None) {
            return make_plan(BuildStrategy::Same(vector), 0, 0);
        }
        let is_dead = |value: Value| {
            value
                .as_instr()
                .is_some_and(|instr| self.dead_instrs.contains(&instr))
        };
        let constituents = self.split_constituents(ir);
        let new_instr_count = constituents
            .iter()
            .filter(|constituent| {
                matches!(
                    constituent,
                    Constituent::Extract(..) | Constituent::Shuffle(_)
                )
            })
            .count();
        let retained_count = constituents
            .iter()
            .filter(|constituent| matches!(constituent, Constituent::Existing(value) if is_dead(*value)))
            .count();
        let mut best = make_plan(
            BuildStrategy::Construct,
            1 + new_instr_count,
            retained_count,
        );
        let mut update_best = |other: BuildPlan| {
            if (other.cost, other.new_instr_count) < (best.cost, best.new_instr_count) {
                best = other;
            }
        };
        // A shuffle that needs a new constant is selected only if it is cheaper than an insert.
        let sources = Self::find_shuffle_sources(ir, &self.components, None);
        if let Some((_, Some(_))) = sources {
            update_best(make_plan(BuildStrategy::Shuffle, 1, 0));
        }
        for (position, component) in self.components.iter().enumerate() {
            let retained_count = match (component.source, component.extract) {
                (ComponentSource::Scalar(_), _) => 0,
                (ComponentSource::Of(..), Some(extract)) => usize::from(is_dead(extract.into())),
                _ => continue,
            };
            if Self::find_identity_source(ir, &self.components, Some(position)).is_some() {
                update_best(make_plan(
                    BuildStrategy::Insert(position),
                    1,
                    retained_count,
                ));
            } else if Self::find_shuffle_sources(ir, &self.components, Some(position)).is_some() {
                update_best(make_plan(
                    BuildStrategy::Insert(position),
                    2,
                    retained_count,
                ));
            }
        }
        if sources.is_some() {
            update_best(make_plan(BuildStrategy::Shuffle, 1, 0));
        }
        best
    }
}

/// A vector, or the last instruction that would build it.
pub enum PreparedVector {
    /// An existing value.
    Value(Value),
    /// The opcode and operands of the last instruction, whose operands already exist.
    Instr(Op, SmallVec<Operand, 6>),
}

/// Builds all of a plan but its last instruction, for a vector of type `ty`.
#[helper]
pub fn prepare_vector(
    b: &mut Editor,
    list: &ComponentList,
    strategy: BuildStrategy,
    ty: Type,
) -> PreparedVector {
    let scalar_type = b.get_globals().get_scalar_type(ty);
    match strategy {
        BuildStrategy::Same(vector) => PreparedVector::Value(vector),
        BuildStrategy::Constant
            if list
                .components
                .iter()
                .all(|component| component.source == ComponentSource::Undef) =>
        {
            PreparedVector::Value(b.intern_undef(ty).into())
        }
        BuildStrategy::Constant => {
            PreparedVector::Value(build_constant_vector(b, &list.components, ty).into())
        }
        BuildStrategy::Shuffle => PreparedVector::Instr(
            Op::VectorShuffle,
            build_shuffle_operands(b, &list.components, None, ty),
        ),
        BuildStrategy::Insert(position) => {
            let vector =
                ComponentList::find_identity_source(b.as_view(), &list.components, Some(position));
            let vector = vector.unwrap_or_else(|| {
                b.build_instr(
                    Op::VectorShuffle,
                    ty,
                    &build_shuffle_operands(b, &list.components, Some(position), ty),
                )
                .into()
            });
            let scalar = match list.components[position] {
                TracedComponent {
                    source: ComponentSource::Scalar(scalar),
                    ..
                } => scalar,
                TracedComponent { extract, .. } => extract.expect("the plan has a scalar").into(),
            };
            PreparedVector::Instr(
                Op::CompositeInsert,
                SmallVec::from([
                    scalar.into(),
                    vector.into(),
                    Operand::from_small_literal(position as u32),
                ]),
            )
        }
        BuildStrategy::Construct => {
            let operands = list
                .split_constituents(b.as_view())
                .into_iter()
                .map(|constituent| match constituent {
                    Constituent::Existing(value) => value.into(),
                    Constituent::Undef => b.intern_undef(scalar_type).into(),
                    Constituent::Extract(vector, index) => b.extract(vector, &[index]).into(),
                    Constituent::Shuffle(run) => {
                        let ty = b.intern_vector_type(scalar_type, run.len() as u32);
                        Operand::from(b.build_instr(
                            Op::VectorShuffle,
                            ty,
                            &build_shuffle_operands(b, &list.components[run], None, ty),
                        ))
                    }
                });
            PreparedVector::Instr(Op::CompositeConstruct, operands.collect())
        }
    }
}

/// A constant with the constant ones of `components` at their indices. The other components repeat one
/// of those, which gives a splat where possible.
#[helper]
fn build_constant_vector(b: &mut Editor, components: &[TracedComponent], ty: Type) -> Const {
    let get_component_bits = |component: &TracedComponent| {
        if let ComponentSource::Scalar(scalar) = component.source {
            b.get_bits(scalar)
        } else {
            None
        }
    };
    let default_bits = components.iter().find_map(get_component_bits).unwrap_or(0);
    let bits: SmallVec<u64, 4> = components
        .iter()
        .map(|component| get_component_bits(component).unwrap_or(default_bits))
        .collect();
    b.intern_constant(ty, &bits)
}

#[helper]
fn build_shuffle_operands(
    b: &mut Editor,
    components: &[TracedComponent],
    except: Option<usize>,
    ty: Type,
) -> SmallVec<Operand, 6> {
    let (first, second) = ComponentList::find_shuffle_sources(b.as_view(), components, except)
        .expect("the plan has two sources at most");
    let second = second.unwrap_or_else(|| build_constant_vector(b, components, ty).into());
    let rows = b
        .get_globals()
        .get_element_count(b.get_type(first))
        .unwrap_or(0);
    let selectors = (0..)
        .zip(components)
        .map(|(position, component)| match component.source {
            _ if Some(position as usize) == except => position.min(rows - 1),
            ComponentSource::Undef => position.min(rows - 1),
            ComponentSource::Of(from, index) => {
                if from == first {
                    index
                } else {
                    rows + index
                }
            }
            ComponentSource::Scalar(_) => rows + position,
        });
    [first.into(), second.into()]
        .into_iter()
        .chain(selectors.map(Operand::from_small_literal))
        .collect()
}

/// Builds the scalar or vector with these components, in the cheapest way.
#[helper]
pub fn build_vector(b: &mut Editor, list: &ComponentList, scalar_type: Type) -> Value {
    if let [only] = *list.components {
        return match (only.source, only.extract) {
            (ComponentSource::Undef, _) => b.intern_undef(scalar_type).into(),
            (ComponentSource::Scalar(scalar), _) => scalar,
            (ComponentSource::Of(..), Some(extract)) => extract.into(),
            (ComponentSource::Of(vector, component), None) => b.extract(vector, &[component]),
        };
    }
    let ty = b.intern_vector_type(scalar_type, list.components.len() as u32);
    match prepare_vector(b, list, list.choose_plan(b.as_view()).strategy, ty) {
        PreparedVector::Value(value) => value,
        PreparedVector::Instr(op, operands) => b.build_instr(op, ty, &operands).into(),
    }
}
