//! The types that programs use.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Bool,
    Int,
    Uint,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Ty {
    /// A scalar or a vector.
    Vector(Kind, u32),
    /// A square matrix.
    Matrix(u32),
    Array(&'static str, &'static Ty, u32),
    Struct(&'static str, &'static [Ty]),
}

pub(super) const BOOL: Ty = Ty::Vector(Kind::Bool, 1);
pub(super) const INT: Ty = Ty::Vector(Kind::Int, 1);
pub(super) const UINT: Ty = Ty::Vector(Kind::Uint, 1);
pub(super) const FLOAT: Ty = Ty::Vector(Kind::Float, 1);
pub(super) const VEC4: Ty = Ty::Vector(Kind::Float, 4);
const VEC2: Ty = Ty::Vector(Kind::Float, 2);
const VEC3: Ty = Ty::Vector(Kind::Float, 3);
const IVEC4: Ty = Ty::Vector(Kind::Int, 4);
pub(super) const ROW: Ty = Ty::Array("@Row", &INT, 4);
pub(super) const INTS: Ty = Ty::Array("@Ints", &INT, 4);
const PAIR: Ty = Ty::Struct("@Pair", &[INT, VEC3]);

pub(super) const AGGREGATES: [Ty; 5] = [
    ROW,
    PAIR,
    Ty::Array("@Points", &VEC2, 3),
    Ty::Array("@Grid", &ROW, 2),
    Ty::Struct("@Nest", &[ROW, PAIR, BOOL, UINT]),
];

/// Two layouts of the same memory. Their floats have the same offsets, so that no integer exposes a float's rounding.
pub(super) const WORDS: Ty = Ty::Struct(
    "@Words",
    &[
        INTS,
        Ty::Array("@Uints", &UINT, 4),
        Ty::Array("@Floats", &FLOAT, 4),
        Ty::Matrix(2),
    ],
);
pub(super) const QUADS: Ty = Ty::Struct(
    "@Quads",
    &[
        IVEC4,
        INT,
        UINT,
        Ty::Vector(Kind::Uint, 2),
        VEC4,
        VEC3,
        FLOAT,
    ],
);
pub(super) const UNIFORMS: Ty =
    Ty::Struct("@Uniforms", &[IVEC4, VEC4, Ty::Matrix(3), INT, UINT, FLOAT]);

/// The type declarations. `is_block` selects whether `@Words` and `@Quads` are blocks or elements
/// of one.
pub(super) fn format_declarations(is_block: bool) -> String {
    DECLARATIONS.replace(" [Block?]", if is_block { " [Block]" } else { "" })
}

const DECLARATIONS: &str = "\
@Row = array<i32, 4>
@Pair = struct { i32, vec3<f32> }
@Points = array<vec2<f32>, 3>
@Grid = array<@Row, 2>
@Nest = struct { @Row, @Pair, bool, u32 }
@Ints = array<i32, 4> [ArrayStride 4]
@Uints = array<u32, 4> [ArrayStride 4]
@Floats = array<f32, 4> [ArrayStride 4]
@Words = struct { @Ints [Offset 0], @Uints [Offset 16], @Floats [Offset 32], \
mat2x2<f32> [Offset 48, RowMajor, MatrixStride 8] } [Block?]
@Quads = struct { vec4<i32> [Offset 0], i32 [Offset 16], u32 [Offset 20], vec2<u32> [Offset 24], \
vec4<f32> [Offset 32], vec3<f32> [Offset 48], f32 [Offset 60] } [Block?]
@Uniforms = struct { vec4<i32> [Offset 0], vec4<f32> [Offset 16], mat3x3<f32> [Offset 32, ColMajor, MatrixStride 16], \
i32 [Offset 80], u32 [Offset 84], f32 [Offset 88] } [Block]
";

impl Ty {
    /// The number of elements, which is zero for a scalar.
    pub fn get_element_count(self) -> u32 {
        match self {
            Ty::Vector(_, 1) => 0,
            Ty::Vector(_, count) | Ty::Matrix(count) | Ty::Array(_, _, count) => count,
            Ty::Struct(_, members) => members.len() as u32,
        }
    }

    pub fn get_element_type(self, index: u32) -> Ty {
        match self {
            Ty::Vector(kind, _) => Ty::Vector(kind, 1),
            Ty::Matrix(rows) => Ty::Vector(Kind::Float, rows),
            Ty::Array(_, element, _) => *element,
            Ty::Struct(_, members) => members[index as usize],
        }
    }

    /// Whether `inner` is this type or is nested in it.
    pub fn contains(self, inner: Ty) -> bool {
        self == inner
            || (0..self.get_element_count())
                .any(|index| self.get_element_type(index).contains(inner))
    }

    /// Whether it has no explicit layout, so that any variable can have this type.
    pub fn has_implicit_layout(self) -> bool {
        matches!(self, Ty::Vector(..) | Ty::Matrix(_)) || AGGREGATES.contains(&self)
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Ty::Vector(kind, 1) => f.write_str(["bool", "i32", "u32", "f32"][kind as usize]),
            Ty::Vector(kind, count) => write!(f, "vec{count}<{}>", Ty::Vector(kind, 1)),
            Ty::Matrix(size) => write!(f, "mat{size}x{size}<f32>"),
            Ty::Array(name, ..) | Ty::Struct(name, _) => f.write_str(name),
        }
    }
}
