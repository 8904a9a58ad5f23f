//! The varyings between two random stages.

use crate::ops::ExecutionModel;
use crate::testing::random::rng::RngExt;
use fastrand::Rng;

/// Vulkan guarantees 16 locations between any two stages; the position occupies one on some
/// devices.
const MAX_LOCATION_COUNT: u32 = 15;

#[derive(Clone)]
pub enum VaryingType {
    /// A scalar type's name and a number of components, which is 1 for a scalar.
    Vector(&'static str, u32),
    /// A number of columns, and of rows.
    Matrix(u32, u32),
    Array(Box<VaryingType>, u32),
    Struct(Vec<VaryingType>),
}

impl VaryingType {
    /// The types of its members, elements, columns or components; none for a scalar.
    pub fn list_constituents(&self) -> Vec<VaryingType> {
        match *self {
            Self::Vector(_, 1) => Vec::new(),
            Self::Vector(scalar, count) => vec![Self::Vector(scalar, 1); count as usize],
            Self::Matrix(columns, rows) => vec![Self::Vector("f32", rows); columns as usize],
            Self::Array(ref element, length) => vec![(**element).clone(); length as usize],
            Self::Struct(ref members) => members.clone(),
        }
    }

    fn count_locations(&self) -> u32 {
        match *self {
            Self::Vector(scalar, count) if scalar.ends_with("64") => count.div_ceil(2),
            Self::Vector(..) => 1,
            _ => self
                .list_constituents()
                .iter()
                .map(Self::count_locations)
                .sum(),
        }
    }

    /// Whether `predicate` is true for the name of one of its scalar types.
    pub fn has_scalar(&self, predicate: fn(&str) -> bool) -> bool {
        match self {
            Self::Vector(scalar, _) => predicate(scalar),
            _ => self
                .list_constituents()
                .iter()
                .any(|constituent| constituent.has_scalar(predicate)),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Rate {
    Vertex,
    Patch,
    Primitive,
}

#[derive(Clone)]
pub struct Varying {
    pub ty: VaryingType,
    pub location: u32,
    pub component: u32,
    pub rate: Rate,
    /// An interpolation decoration or none: for each member of a block, or else one for the whole variable.
    pub interpolations: Vec<Option<&'static str>>,
    pub is_block: bool,
    pub is_invariant: bool,
    /// Whether both stages may index its arrays dynamically.
    pub has_dynamic_indices: bool,
}

pub fn generate_interface(
    rng: &mut Rng,
    producer: ExecutionModel,
    scalars: &[&'static str],
) -> Vec<Varying> {
    let mut varyings = Vec::new();
    let mut location = 0;
    for _ in 0..2 + rng.next_below(8) {
        let ty = generate_type(rng, scalars, 2);
        location += u32::from(rng.is_one_in(8));
        if location + ty.count_locations() > MAX_LOCATION_COUNT {
            continue;
        }
        let is_block = matches!(ty, VaryingType::Struct(_)) && !rng.is_one_in(3);
        let interpolated_types = if is_block {
            ty.list_constituents()
        } else {
            vec![ty.clone()]
        };
        let mut varying = Varying {
            location,
            component: 0,
            rate: match producer {
                ExecutionModel::TessellationControl if rng.is_one_in(3) => Rate::Patch,
                ExecutionModel::MeshEXT if rng.is_one_in(3) => Rate::Primitive,
                _ => Rate::Vertex,
            },
            interpolations: interpolated_types
                .iter()
                .map(|ty| pick_interpolation(rng, ty))
                .collect(),
            is_block,
            is_invariant: rng.is_one_in(16),
            has_dynamic_indices: rng.is_one_in(3),
            ty,
        };
        if varying.rate == Rate::Primitive {
            varying.interpolations.fill(Some("Flat"));
        }
        location += varying.ty.count_locations();
        if let VaryingType::Vector(scalar @ ("f32" | "i32" | "u32"), count @ 1..=3) = varying.ty
            && rng.is_one_in(3)
        {
            varyings.push(Varying {
                ty: VaryingType::Vector(scalar, rng.u32(1..=4 - count)),
                component: count,
                ..varying.clone()
            });
        }
        varyings.push(varying);
    }
    varyings
}

fn generate_type(rng: &mut Rng, scalars: &[&'static str], depth: u32) -> VaryingType {
    match rng.next_below(10) {
        0 => VaryingType::Matrix(rng.u32(2..=3), rng.u32(2..=4)),
        1 | 2 if depth > 0 => VaryingType::Array(
            Box::new(generate_type(rng, scalars, depth - 1)),
            rng.u32(2..=3),
        ),
        3 | 4 if depth > 0 => VaryingType::Struct(
            (0..rng.u32(1..=4))
                .map(|_| generate_type(rng, scalars, depth - 1))
                .collect(),
        ),
        _ => VaryingType::Vector(rng.pick_element(scalars), rng.u32(1..=4)),
    }
}

fn pick_interpolation(rng: &mut Rng, ty: &VaryingType) -> Option<&'static str> {
    if ty.has_scalar(|scalar| !matches!(scalar, "f32" | "f16")) {
        return Some("Flat");
    }
    rng.pick_element(&[
        None,
        None,
        None,
        None,
        Some("Flat"),
        Some("NoPerspective"),
        Some("Centroid"),
    ])
}
