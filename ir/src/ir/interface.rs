//! The mapping from slots to the scalars and vectors inside input and output variables.

use super::{Body, Decl, Func, Globals, IoAccess, Modes, Slot, Table, Type, TypeKind, Var};
use rustc_hash::FxHashMap;
use shadewright_ops::{BuiltIn, Decoration, ExecutionModel, Op};
use smallvec::SmallVec;

/// One segment of the access path from a variable to an interface element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IoPathSegment {
    /// An index into the array of vertices or primitives.
    Vertex,
    /// A struct member.
    Member(u32),
    /// An array element or a matrix column.
    Element {
        /// The number of slots that each occupies.
        stride: u32,
    },
}

/// A scalar or a vector in an input or output variable, with all its instances in arrays and
/// matrices.
#[derive(Clone, Debug)]
pub struct InterfaceElement {
    /// The variable.
    pub var: Var,
    /// The access path from the variable.
    pub path: SmallVec<IoPathSegment, 3>,
    /// The scalar or vector type.
    pub ty: Type,
    /// The slot of its first instance.
    pub base: Slot,
    /// Its first component.
    pub component: u32,
    /// The number of consecutive slots that its instances occupy.
    pub span: u32,
    /// The number of slots from its first instance to the end of its last, including other
    /// interface elements between them.
    pub extent: u32,
    /// Its index among all interface elements.
    pub number: u32,
}

impl InterfaceElement {
    /// The member indices in the access path.
    pub fn iter_members(&self) -> impl Iterator<Item = u32> + '_ {
        self.path.iter().filter_map(|segment| {
            if let IoPathSegment::Member(member) = segment {
                Some(*member)
            } else {
                None
            }
        })
    }

    /// The number of slot components that one of its scalars occupies: two for 64 bits, else one.
    pub fn get_component_width(&self, globals: &Globals) -> u32 {
        get_component_width(globals, self.ty)
    }
}

fn get_component_width(globals: &Globals, ty: Type) -> u32 {
    if globals
        .get_shape(ty)
        .is_some_and(|shape| shape.scalar.get_bit_width() == 64)
    {
        2
    } else {
        1
    }
}

/// The inputs and outputs of a module, as they were when the interface was computed.
#[derive(Clone, Debug, Default)]
pub struct Interface {
    /// Sorted by variable.
    elements: Vec<InterfaceElement>,
    by_base: FxHashMap<Slot, SmallVec<u32, 2>>,
    /// For each entry point, its reachable functions and its sorted variables.
    entries: Vec<(Vec<Func>, Vec<Var>)>,
    entry_indices: Table<Func, Option<usize>>,
}

/// The maximum number of nested types that are visited for one variable; this bounds the time for
/// types that expand exponentially.
const MAX_VISITED_TYPE_COUNT: u32 = 1 << 14;

impl Interface {
    /// Lays out the variables of a module.
    pub fn new<'a>(globals: &Globals, get_body: impl Fn(Func) -> &'a Body) -> Interface {
        let is_io = |var: &Var| {
            globals
                .get_mode(*var)
                .intersects(Modes::INPUT | Modes::OUTPUT | Modes::SYSTEM_VALUE)
        };
        let mut interface = Interface::default();
        let mut models = Table::<Var, Option<ExecutionModel>>::default();
        let mut last_visitor = Table::<Func, Option<usize>>::default();
        for (entry_index, entry) in globals.get_header().entry_points.iter().enumerate() {
            let mut functions = Vec::new();
            let mut variables = entry.interface.clone();
            let mut pending = vec![entry.func];
            while let Some(func) = pending.pop() {
                if last_visitor.entry(func).replace(entry_index) != Some(entry_index) {
                    let body = get_body(func);
                    functions.push(func);
                    interface
                        .entry_indices
                        .entry(func)
                        .get_or_insert(entry_index);
                    variables.extend(body.iter_variable_derefs().map(|(var, _)| var));
                    pending.extend(
                        body.iter_all_instrs()
                            .flat_map(|instr| body.get_operands(instr))
                            .filter_map(|operand| operand.as_func()),
                    );
                }
            }
            variables.retain(|var| is_io(var) && !globals.is_removed(*var));
            variables.sort_unstable();
            variables.dedup();
            variables
                .iter()
                .for_each(|&var| _ = models.entry(var).get_or_insert(entry.model));
            interface.entries.push((functions, variables));
        }
        let mut variables: Vec<Var> = globals.iter_variables().filter(is_io).collect();
        variables.sort_unstable();
        variables.into_iter().for_each(|var| {
            LayoutBuilder::add_variable(
                globals,
                var,
                models.get_or_default(var),
                &mut interface.elements,
            )
        });
        for io_element in &interface.elements {
            interface
                .by_base
                .entry(io_element.base)
                .or_default()
                .push(io_element.number);
        }
        interface
    }

    /// The functions that are reachable from an entry point, its entry function first.
    pub fn get_functions(&self, entry: usize) -> &[Func] {
        &self.entries[entry].0
    }

    /// The inputs and outputs that an entry point lists or references.
    pub fn get_variables(&self, entry: usize) -> &[Var] {
        &self.entries[entry].1
    }

    /// The interface elements of `var`.
    pub fn get_elements(&self, var: Var) -> &[InterfaceElement] {
        let remaining_elements = &self.elements[self
            .elements
            .partition_point(|io_element| io_element.var < var)..];
        &remaining_elements
            [..remaining_elements.partition_point(|io_element| io_element.var == var)]
    }

    /// The interface elements among an entry point's outputs or inputs whose extent covers `slot`.
    pub fn find_elements_at_slot(
        &self,
        globals: &Globals,
        entry: usize,
        is_output: bool,
        slot: Slot,
    ) -> impl Iterator<Item = &InterfaceElement> {
        let variables = self
            .get_variables(entry)
            .iter()
            .filter(move |&&var| (globals.get_mode(var) == Modes::OUTPUT) == is_output);
        variables
            .flat_map(|&var| self.get_elements(var))
            .filter(move |io_element| {
                get_slot_offset(io_element, slot, io_element.extent).is_some()
            })
    }

    /// The interface element that `access` in `func` addresses, the index of the first accessed
    /// vector component, and the offset in slots from the element's base to that of `access`.
    pub fn locate_access(
        &self,
        globals: &Globals,
        func: Func,
        access: &IoAccess,
    ) -> Option<(&InterfaceElement, u32, u32)> {
        let count_components = |ty| globals.get_element_count(ty).unwrap_or(1);
        let is_listed = |var| {
            self.entry_indices
                .get_or_default(func)
                .is_none_or(|entry| self.get_variables(entry).binary_search(&var).is_ok())
        };
        let match_element = |number: u32| {
            let io_element = self.elements.get(number as usize)?;
            let slot_offset = if access.base == Slot::Numbered(number) {
                0
            } else {
                get_slot_offset(io_element, access.base, io_element.span)?
            };
            let component_offset = access.component.checked_sub(io_element.component)?;
            let first_component = component_offset / io_element.get_component_width(globals);
            let is_match = (globals.get_mode(io_element.var) == Modes::OUTPUT)
                == access.is_output()
                && globals.get_scalar_type(io_element.ty) == globals.get_scalar_type(access.ty)
                && component_offset % io_element.get_component_width(globals) == 0
                && first_component.saturating_add(count_components(access.ty))
                    <= count_components(io_element.ty)
                && io_element.path.contains(&IoPathSegment::Vertex) == access.vertex.is_some();
            (is_match && is_listed(io_element.var)).then_some((
                io_element,
                first_component,
                slot_offset,
            ))
        };
        match access.base {
            Slot::Numbered(number) => match_element(number),
            base => self
                .by_base
                .get(&base)
                .into_iter()
                .flatten()
                .copied()
                .chain(0..self.elements.len() as u32)
                .find_map(match_element),
        }
    }
}

/// The offset of `slot` from the base of `io_element`, if it is below `limit`.
fn get_slot_offset(io_element: &InterfaceElement, slot: Slot, limit: u32) -> Option<u32> {
    match (io_element.base, slot) {
        (Slot::Location(base), Slot::Location(location))
        | (Slot::Patch(base), Slot::Patch(location)) => {
            location.checked_sub(base).filter(|&offset| offset < limit)
        }
        _ => (io_element.base == slot).then_some(0),
    }
}

/// The state of the traversal of one variable's type.
struct LayoutBuilder<'a> {
    globals: &'a Globals,
    var: Var,
    make_slot: fn(u32) -> Slot,
    path: SmallVec<IoPathSegment, 3>,
    remaining_type_count: u32,
    elements: &'a mut Vec<InterfaceElement>,
}

/// The decorations that determine the first slot and component of a variable or a member.
#[derive(Clone, Copy, Default)]
struct StartDecorations {
    built_in: Option<u32>,
    location: Option<u32>,
    component: u32,
}

impl LayoutBuilder<'_> {
    fn add_variable(
        globals: &Globals,
        var: Var,
        model: Option<ExecutionModel>,
        elements: &mut Vec<InterfaceElement>,
    ) {
        let Some(mut ty) = globals.get_value_type(var) else {
            return;
        };
        let is_patch = globals.is_decorated(var, Decoration::Patch)
            || globals.may_contain_decoration(ty, Decoration::Patch);
        let is_second_source = globals.get_decoration_word(var, None, Decoration::Index) == Some(1);
        let make_slot = if is_patch {
            Slot::Patch
        } else if is_second_source {
            Slot::SecondSource
        } else {
            Slot::Location
        };
        let mut layout = LayoutBuilder {
            globals,
            var,
            make_slot,
            path: SmallVec::new(),
            remaining_type_count: MAX_VISITED_TYPE_COUNT,
            elements,
        };
        let has_vertices = match (model, globals.get_mode(var) == Modes::OUTPUT) {
            (Some(ExecutionModel::TessellationControl), _) => !is_patch,
            (Some(ExecutionModel::TessellationEvaluation | ExecutionModel::Geometry), false) => {
                !is_patch
            }
            (Some(ExecutionModel::MeshEXT | ExecutionModel::MeshNV), true) => true,
            _ => globals.is_decorated(var, Decoration::PerVertexKHR),
        };
        if let TypeKind::Array { element, .. } = globals.get_type_kind(ty)
            && has_vertices
        {
            layout.path.push(IoPathSegment::Vertex);
            ty = element;
        }
        layout.add_elements(
            ty,
            layout.get_start(var.into(), None, StartDecorations::default()),
        );
    }

    fn get_start(
        &self,
        decl: Decl,
        member: Option<u32>,
        inherited: StartDecorations,
    ) -> StartDecorations {
        let get_word = |decoration| {
            self.globals
                .get_decoration_word(decl, member, decoration)
                .filter(|&word| word < Slot::ENCODING_LIMIT)
        };
        StartDecorations {
            built_in: get_word(Decoration::BuiltIn),
            location: get_word(Decoration::Location).or(inherited.location),
            component: get_word(Decoration::Component).unwrap_or(0) % 4,
        }
    }

    /// Adds the interface elements of `ty`, and returns the number of slots that it occupies, if
    /// that is known.
    fn add_elements(&mut self, ty: Type, start: StartDecorations) -> Option<u32> {
        self.remaining_type_count = self.remaining_type_count.checked_sub(1)?;
        let globals = self.globals;
        let depth = self.path.len();
        let first = self.elements.len();
        match globals.get_type_kind(ty) {
            TypeKind::Struct { members } => {
                let mut next = start;
                let mut total = Some(0u32);
                for member in 0..members {
                    next = self.get_start(ty.into(), Some(member), next);
                    self.path.push(IoPathSegment::Member(member));
                    let size = self.add_elements(globals.get_element_type(ty, member)?, next);
                    self.path.pop();
                    next.location = next
                        .location
                        .zip(size)
                        .and_then(|(location, size)| location.checked_add(size));
                    total = total
                        .zip(size)
                        .and_then(|(total, size)| total.checked_add(size));
                }
                total
            }
            TypeKind::Array { element, .. }
            | TypeKind::RuntimeArray { element }
            | TypeKind::Matrix {
                column: element, ..
            } => {
                self.path.push(IoPathSegment::Element { stride: 0 });
                let stride = self.add_elements(element, start);
                self.path.pop();
                let Some(stride) = stride.filter(|&stride| stride > 0) else {
                    self.elements.truncate(first);
                    return stride;
                };
                let size = globals
                    .get_element_count(ty)
                    .and_then(|count| count.checked_mul(stride));
                for io_element in &mut self.elements[first..] {
                    io_element.path[depth] = IoPathSegment::Element { stride };
                    io_element.extent = io_element
                        .extent
                        .saturating_add(size.unwrap_or(stride).saturating_sub(stride));
                    io_element.span = if io_element.span == stride {
                        size.unwrap_or(stride)
                    } else {
                        io_element.span
                    };
                }
                size
            }
            _ => {
                let number = first as u32;
                let location_slot = start
                    .location
                    .filter(|&location| location < Slot::LOCATIONS)
                    .map(self.make_slot);
                let base = start
                    .built_in
                    .map(|built_in| Slot::BuiltIn(BuiltIn(built_in)))
                    .or(location_slot)
                    .unwrap_or(Slot::Numbered(number));
                let component_count = match globals.get_op(ty) {
                    Op::TypeVector => globals.get_element_count(ty).unwrap_or(1),
                    _ => 1,
                };
                let path = self.path.clone();
                let span = (component_count * get_component_width(globals, ty)).div_ceil(4);
                self.elements.push(InterfaceElement {
                    var: self.var,
                    path,
                    ty,
                    base,
                    component: start.component,
                    span,
                    extent: span,
                    number,
                });
                Some(span)
            }
        }
    }
}
