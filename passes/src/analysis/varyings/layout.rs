//! Flattens an input or output variable into its scalars and vectors.

use super::access::VaryingAccess;
use super::types::{COMPONENTS_PER_LOCATION, ComponentSlot, Qualifiers, ScalarType};
use super::values::OutputValue;
use crate::analysis::components::can_compute_with;
use crate::prelude::*;
use smallvec::SmallVec;

/// The maximum number of nested types, array elements included, of a variable that is flattened.
/// Devices have at most a few dozen locations, so this only bounds the time for input that cannot
/// run.
const MAX_NESTED_TYPE_COUNT: u32 = 512;

/// The decorations that describe only the layout of a varying, or reflection data.
const LAYOUT_DECORATIONS: [Decoration; 12] = [
    Decoration::Location,
    Decoration::Component,
    Decoration::BuiltIn,
    Decoration::Patch,
    Decoration::Block,
    Decoration::RowMajor,
    Decoration::ColMajor,
    Decoration::MatrixStride,
    Decoration::XfbBuffer,
    Decoration::XfbStride,
    Decoration::UserSemantic,
    Decoration::UserTypeGOOGLE,
];

/// The restriction on how linking may change a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Constraint {
    /// Each scalar can move independently.
    Unconstrained,
    /// Its arrays and vectors keep their types: it has a dynamic index, or a 16-bit type without arithmetic.
    FixedLayout,
    /// Its declaration must not change: it is captured, invariant or volatile, or has an unknown
    /// decoration or use.
    Pinned,
}

/// A scalar or a vector in a variable, or a whole built-in.
#[derive(Clone, Debug)]
pub struct VaryingVector {
    /// The member, element and column indices that lead to it, without the vertex index.
    pub path: SmallVec<u32, 3>,
    /// The scalar or vector type.
    pub ty: Type,
    /// The type of its components.
    pub scalar_type: ScalarType,
    /// The address of each component.
    pub slots: SmallVec<ComponentSlot, 4>,
    /// The qualifiers of the variable and of the members on its path.
    pub qualifiers: Qualifiers,
    /// Whether a decoration or a use forbids any change to it.
    pub is_pinned: bool,
    /// The name of the innermost member on its path, or else of the variable.
    pub name: Option<Text>,
    /// One bit for each component that the stage reads.
    pub read_mask: u8,
    /// What the stage stores in each component.
    pub values: SmallVec<OutputValue, 4>,
}

impl VaryingVector {
    /// Whether the stage reads the component with index `component`.
    pub fn is_read(&self, component: usize) -> bool {
        self.read_mask.unbounded_shr(component as u32) & 1 != 0
    }

    pub(super) fn format_type(&self) -> String {
        match self.slots.len() {
            1 => self.scalar_type.to_string(),
            count => format!("vec{count}<{}>", self.scalar_type),
        }
    }
}

/// An input or output variable, with its accesses.
#[derive(Clone, Debug)]
pub struct VaryingVariable {
    /// The variable.
    pub var: Var,
    /// Its type for one vertex or primitive.
    pub ty: Type,
    /// The length of the array of vertices or primitives, if it has one.
    pub vertex_count: Option<Const>,
    /// Whether `ty` is a struct or a block.
    pub is_struct: bool,
    /// Whether it contains built-ins.
    pub is_built_in: bool,
    /// Its first location, if its size is unknown. It then has no `vectors`.
    pub unsized_location: Option<u32>,
    /// Sorted by path.
    pub vectors: Vec<VaryingVector>,
    /// Its `DerefVar` in each function.
    pub roots: Vec<(Func, Instr)>,
    /// Its loads, stores and interpolations.
    pub accesses: Vec<VaryingAccess>,
    /// The restriction on how linking may change it.
    pub constraint: Constraint,
}

impl VaryingVariable {
    /// Lays out `var`, without its accesses.
    pub(super) fn new(globals: &Globals, interface: &Interface, var: Var) -> VaryingVariable {
        let elements = interface.get_elements(var);
        let mut variable = VaryingVariable {
            var,
            ty: globals.get_value_type(var).unwrap_or(Type::VOID),
            vertex_count: None,
            is_struct: false,
            is_built_in: globals.is_decorated(var, Decoration::BuiltIn)
                || elements
                    .iter()
                    .any(|element| matches!(element.base, Slot::BuiltIn(_))),
            unsized_location: None,
            vectors: Vec::new(),
            roots: Vec::new(),
            accesses: Vec::new(),
            constraint: Constraint::Unconstrained,
        };
        if elements
            .iter()
            .any(|element| element.path.first() == Some(&IoPathSegment::Vertex))
            && let TypeKind::Array { element, length } = globals.get_type_kind(variable.ty)
        {
            variable.ty = element;
            variable.vertex_count = Some(length);
        }
        variable.is_struct = globals.get_op(variable.ty) == Op::TypeStruct;
        if !variable.is_built_in && !has_known_layout(globals, &variable, elements) {
            let element_locations = elements
                .iter()
                .filter_map(|element| get_start(element).get_location());
            let declared_location = globals.get_decoration_word(var, None, Decoration::Location);
            variable.unsized_location = Some(
                element_locations
                    .chain(declared_location)
                    .min()
                    .unwrap_or(0),
            );
            variable.constraint = Constraint::Pinned;
            return variable;
        }
        let mut flattener = Flattener {
            globals,
            is_captured: globals.get_header().has_any_mode(&[ExecutionMode::Xfb])
                || globals.is_decorated(var, Decoration::XfbBuffer),
            vectors: Vec::new(),
        };
        for element in elements {
            let mut vector = VaryingVector {
                path: SmallVec::new(),
                ty: element.ty,
                scalar_type: ScalarType::from_type(globals, element.ty),
                slots: SmallVec::new(),
                qualifiers: Qualifiers::empty(),
                is_pinned: globals.get_op(var) != Op::Variable,
                name: None,
                read_mask: 0,
                values: SmallVec::new(),
            };
            flattener.apply_annotations(&mut vector, var.into(), None);
            flattener.add_instances(vector, variable.ty, &element.path, get_start(element));
        }
        variable.vectors = flattener.vectors;
        variable
            .vectors
            .sort_by(|first, second| first.path.cmp(&second.path));
        if globals.get_initializer(var).is_some()
            || variable.vectors.iter().any(|vector| vector.is_pinned)
        {
            variable.constraint = Constraint::Pinned;
        }
        variable
    }

    /// The address of each scalar.
    pub fn iter_slots(&self) -> impl Iterator<Item = ComponentSlot> {
        self.vectors
            .iter()
            .flat_map(|vector| vector.slots.iter().copied())
    }

    /// Whether the module may extract and construct the vectors that `access` covers.
    pub(super) fn has_arithmetic(&self, globals: &Globals, access: &VaryingAccess) -> bool {
        self.vectors[access.selection.vectors.clone()]
            .iter()
            .all(|vector| can_compute_with(globals, vector.ty))
    }

    /// Forbids any change to the variable, and assumes that all of it is read.
    pub(super) fn mark_escaped(&mut self) {
        self.constraint = Constraint::Pinned;
        for vector in &mut self.vectors {
            vector.is_pinned = true;
            vector.read_mask = u8::MAX;
        }
    }
}

fn get_start(element: &InterfaceElement) -> ComponentSlot {
    ComponentSlot {
        slot: element.base,
        component: element.component,
    }
}

fn has_known_layout(
    globals: &Globals,
    variable: &VaryingVariable,
    elements: &[InterfaceElement],
) -> bool {
    // A per-view varying has an array dimension that occupies no locations.
    let is_per_view = globals.is_decorated(variable.var, Decoration::PerViewNV)
        || globals.may_contain_decoration(variable.ty, Decoration::PerViewNV);
    !is_per_view
        && !elements.is_empty()
        && elements
            .iter()
            .all(|element| get_start(element).get_location().is_some())
        && has_known_size(globals, variable.ty, &mut { MAX_NESTED_TYPE_COUNT })
}

/// Whether each composite in `ty` has a constant, non-zero length, and there are at most `budget` nested types.
fn has_known_size(globals: &Globals, ty: Type, budget: &mut u32) -> bool {
    if *budget == 0 {
        return false;
    }
    *budget -= 1;
    if !globals.is_aggregate(ty) && globals.get_op(ty) != Op::TypeMatrix {
        return globals
            .get_element_count(ty)
            .is_none_or(|count| count <= COMPONENTS_PER_LOCATION);
    }
    let count = globals.get_element_count(ty).unwrap_or(0);
    count > 0
        && (0..count).all(|index| {
            globals
                .get_element_type(ty, index)
                .is_some_and(|element| has_known_size(globals, element, budget))
        })
}

struct Flattener<'a> {
    globals: &'a Globals,
    /// Whether an `Offset` decoration selects an output for transform feedback.
    is_captured: bool,
    vectors: Vec<VaryingVector>,
}

impl Flattener<'_> {
    /// Applies the name and the decorations of `decl`, or of its `member`, to `vector`.
    fn apply_annotations(&self, vector: &mut VaryingVector, decl: Decl, member: Option<u32>) {
        let globals = self.globals;
        let annotations = globals.iter_annotations(globals.get_annotations(decl));
        for annotation in
            annotations.filter(|annotation| annotation.member.map(u32::from) == member)
        {
            if matches!(annotation.op, Op::Name | Op::MemberName) {
                vector.name = annotation.operands.first().and_then(|name| name.as_text());
            }
            if annotation.is_debug() {
                continue;
            }
            let Some(decoration) = annotation.get_decoration() else {
                continue;
            };
            match decoration {
                _ if let Some(row) = Qualifiers::DECORATIONS
                    .iter()
                    .find(|row| row.1 == decoration) =>
                {
                    vector.qualifiers |= row.0
                }
                Decoration::Offset => vector.is_pinned |= self.is_captured,
                Decoration::Stream => {
                    vector.is_pinned |=
                        globals.get_decoration_word(decl, member, decoration) != Some(0)
                }
                _ => vector.is_pinned |= !LAYOUT_DECORATIONS.contains(&decoration),
            }
        }
    }

    /// Adds a copy of `vector` for each combination of array indices in `segments`, which is a path into `ty`.
    fn add_instances(
        &mut self,
        mut vector: VaryingVector,
        ty: Type,
        segments: &[IoPathSegment],
        start: ComponentSlot,
    ) {
        let globals = self.globals;
        let is_built_in = start.get_location().is_none();
        let get_element_type = |index| {
            globals
                .get_element_type(ty, index)
                .expect("the path matches the type")
        };
        match *segments {
            [IoPathSegment::Vertex, ref rest @ ..] => self.add_instances(vector, ty, rest, start),
            [IoPathSegment::Member(member), ref rest @ ..] => {
                self.apply_annotations(&mut vector, ty.into(), Some(member));
                vector.path.push(member);
                self.add_instances(vector, get_element_type(member), rest, start);
            }
            [IoPathSegment::Element { stride }, ref rest @ ..] if !is_built_in => {
                for index in 0..globals.get_element_count(ty).unwrap_or(0) {
                    let mut instance = vector.clone();
                    instance.path.push(index);
                    let instance_start =
                        start.add_components(index * stride * COMPONENTS_PER_LOCATION);
                    self.add_instances(instance, get_element_type(index), rest, instance_start);
                }
            }
            _ => {
                let count = if is_built_in {
                    1
                } else {
                    globals.get_element_count(ty).unwrap_or(1)
                };
                let width = vector.scalar_type.get_component_width();
                vector.slots = (0..count)
                    .map(|index| start.add_components(index * width))
                    .collect();
                vector.values = (0..count).map(|_| OutputValue::Unknown).collect();
                vector.is_pinned |=
                    !is_built_in && ![16, 32, 64].contains(&vector.scalar_type.bit_width);
                self.vectors.push(vector);
            }
        }
    }
}
