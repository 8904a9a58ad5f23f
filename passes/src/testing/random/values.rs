//! Expressions. Each function returns an operand as text, after writing the lines that compute it.

use super::program::{AvailableValue, Generator, Stage};
use super::rng::RngExt;
use super::types::*;

const INTEGER_UNARY: &[&str] = &["SNegate", "Not", "SAbs", "SSign", "BitCount", "FindILsb"];
#[rustfmt::skip]
const INTEGER_BINARY: &[&str] = &[
    "IAdd", "IAdd", "IAdd", "ISub", "ISub", "IMul", "IMul", "BitwiseAnd", "BitwiseOr", "BitwiseXor", "SMin", "SMax",
    "UMin", "UMax",
];
const SHIFTS: &[&str] = &[
    "ShiftLeftLogical",
    "ShiftRightLogical",
    "ShiftRightArithmetic",
];
#[rustfmt::skip]
const INTEGER_COMPARISONS: &[&str] = &[
    "IEqual", "IEqual", "INotEqual", "INotEqual", "SLessThan", "SLessThanEqual", "SGreaterThan", "SGreaterThanEqual",
    "ULessThan", "ULessThanEqual", "UGreaterThan", "UGreaterThanEqual",
];
#[rustfmt::skip]
const FLOAT_COMPARISONS: &[&str] = &[
    "FOrdEqual", "FOrdNotEqual", "FOrdLessThan", "FOrdLessThanEqual", "FOrdGreaterThan", "FOrdGreaterThanEqual",
    "FUnordEqual", "FUnordNotEqual", "FUnordLessThan", "FUnordGreaterThanEqual",
];
const FLOAT_UNARY: &[&str] = &[
    "FNegate", "FNegate", "FNegate", "FAbs", "FAbs", "Floor", "Fract", "Trunc", "Sin",
];
const FLOAT_BINARY: &[&str] = &[
    "FAdd", "FAdd", "FAdd", "FSub", "FSub", "FMul", "FMul", "FMul", "FMin", "FMax", "NMin", "Step",
];
const INTEGERS: &[i32] = &[
    0,
    0,
    0,
    1,
    1,
    1,
    2,
    2,
    3,
    4,
    5,
    7,
    8,
    16,
    31,
    255,
    -1,
    -1,
    -2,
    -8,
    i32::MAX,
    i32::MIN,
];
const FLOATS: &[f32] = &[
    0.0, 0.0, 1.0, 1.0, 1.0, -1.0, -0.0, 0.5, 2.0, 2.0, 3.0, -2.5, 0.25, 0.1, 10.0,
];

impl Generator {
    /// Returns a random element of `candidates`, biased towards the last ones.
    pub(super) fn pick_recent<T: Clone>(&mut self, candidates: &[T]) -> Option<T> {
        let window = if self.random.is_one_in(2) {
            candidates.len()
        } else {
            candidates.len().min(3)
        };
        (window > 0).then(|| {
            self.random
                .pick_element(&candidates[candidates.len() - window..])
        })
    }

    pub(super) fn define_value(&mut self, ty: Ty, expression: String) -> String {
        let name = self.make_name('%');
        self.emit_line(format!("{name}: {ty} = {expression}"));
        let expression = (!expression.starts_with("FunctionCall")).then_some(expression);
        self.values.push(AvailableValue {
            name: name.clone(),
            ty,
            expression,
        });
        name
    }

    pub(super) fn generate_constant(&mut self, ty: Ty) -> String {
        match ty {
            BOOL => self.random.is_one_in(2).to_string(),
            INT | UINT => format_integer(ty, self.random.pick_element(INTEGERS)),
            FLOAT => format!("{:?}", self.random.pick_element(FLOATS)),
            _ if self.random.is_one_in(8) => format!("null<{ty}>"),
            Ty::Vector(..) if self.random.is_one_in(2) => {
                format_splat(ty, &self.generate_constant(ty.get_element_type(0)))
            }
            _ => format!(
                "{ty}({})",
                self.format_elements(ty, Self::generate_constant)
            ),
        }
    }

    fn format_elements(
        &mut self,
        ty: Ty,
        mut generate_element: impl FnMut(&mut Self, Ty) -> String,
    ) -> String {
        (0..ty.get_element_count())
            .map(|index| generate_element(self, ty.get_element_type(index)))
            .collect::<Vec<_>>()
            .join(", ")
    }

    fn pick_available(&mut self, predicate: impl Fn(Ty) -> bool) -> Option<AvailableValue> {
        let matches: Vec<usize> = (0..self.values.len())
            .filter(|&index| predicate(self.values[index].ty))
            .collect();
        self.pick_recent(&matches)
            .map(|index| self.values[index].clone())
    }

    pub(super) fn generate_index(&mut self, count: u32) -> String {
        let ty = self.random.pick_element(&[INT, UINT]);
        let available = self
            .pick_available(|other| other == ty)
            .map_or_else(|| format_integer(ty, 1), |available| available.name);
        let (op, operand) = if count.is_power_of_two() {
            ("BitwiseAnd", count - 1)
        } else {
            ("UMin", count - 1)
        };
        self.define_value(
            ty,
            format!("{op} {available}, {}", format_integer(ty, operand as i32)),
        )
    }

    /// A value whose expression nests at most `depth` deep.
    pub(super) fn generate_value(&mut self, ty: Ty, depth: usize) -> String {
        if depth > 0 && !self.random.is_one_in(4) {
            let expression = self.generate_expression(ty, depth - 1);
            return self.define_value(ty, expression);
        }
        let variant = self.random.next_below(10);
        if variant < 5
            && let Some(available) = self.pick_available(|other| other == ty)
        {
            return match available.expression {
                Some(expression) if variant == 0 => self.define_value(ty, expression),
                _ => available.name,
            };
        }
        match (variant < 8)
            .then(|| self.pick_pointer(ty, |_| true))
            .flatten()
        {
            Some(pointer) => {
                let access = self.pick_memory_operand(&pointer);
                self.define_value(ty, format!("Load {}{access}", pointer.name))
            }
            None => self.generate_constant(ty),
        }
    }

    fn format_operation(&mut self, ops: &[&str], operands: &[Ty], depth: usize) -> String {
        let operands: Vec<String> = operands
            .iter()
            .map(|&ty| self.generate_value(ty, depth))
            .collect();
        format!("{} {}", self.random.pick_element(ops), operands.join(", "))
    }

    fn generate_expression(&mut self, ty: Ty, depth: usize) -> String {
        let is_scalar_or_vector = matches!(ty, Ty::Vector(..));
        if self.stage == Stage::Workgroup && is_scalar_or_vector && self.random.is_one_in(6) {
            return self.generate_subgroup_expression(ty, depth);
        }
        match (ty, self.random.next_below(16)) {
            (_, 0 | 1)
                if let Some(composite) =
                    self.pick_available(|other| other != ty && other.contains(ty)) =>
            {
                format!(
                    "CompositeExtract {}{}",
                    composite.name,
                    self.pick_index_path(composite.ty, ty)
                )
            }
            (Ty::Vector(_, count), 2) if self.minor_version < 4 || self.random.is_one_in(2) => {
                self.format_operation(&["Select"], &[Ty::Vector(Kind::Bool, count), ty, ty], depth)
            }
            (_, 2) if self.minor_version >= 4 => {
                self.format_operation(&["Select"], &[BOOL, ty, ty], depth)
            }
            (Ty::Vector(kind, 1), 3) if self.random.is_one_in(3) => {
                let vector = self.generate_value(Ty::Vector(kind, 4), depth);
                format!("VectorExtractDynamic {vector}, {}", self.generate_index(4))
            }
            (Ty::Vector(_, 2..), 3..=9) => self.generate_vector(ty, depth),
            (Ty::Vector(Kind::Bool, count), _) => self.generate_bool_expression(count, depth),
            (Ty::Vector(Kind::Float, count), _) => self.generate_float_expression(count, depth),
            (Ty::Vector(kind, count), _) => self.generate_integer_expression(kind, count, depth),
            (Ty::Matrix(_), 3 | 4) => self.format_operation(&["Transpose"], &[ty], depth),
            (Ty::Matrix(_), 5) => self.format_operation(&["MatrixTimesMatrix"], &[ty, ty], depth),
            (Ty::Matrix(_), 6) => {
                self.format_operation(&["MatrixTimesScalar"], &[ty, FLOAT], depth)
            }
            (_, 15) if !is_scalar_or_vector => self.format_operation(&["CopyObject"], &[ty], depth),
            _ => self.generate_composite(ty, depth),
        }
    }

    fn pick_index_path(&mut self, mut composite: Ty, element: Ty) -> String {
        let mut path = String::new();
        while composite != element {
            let index = self.pick_element_containing(composite, element);
            path = format!("{path}, {index}");
            composite = composite.get_element_type(index);
        }
        path
    }

    fn generate_composite(&mut self, ty: Ty, depth: usize) -> String {
        if self.random.is_one_in(2) {
            return format!(
                "CompositeConstruct {}",
                self.format_elements(ty, |generator, element| generator
                    .generate_value(element, depth / 2))
            );
        }
        let mut element = ty;
        while element == ty || element.get_element_count() > 0 && self.random.is_one_in(2) {
            element = element.get_element_type(
                self.random.next_below(element.get_element_count() as usize) as u32,
            );
        }
        self.format_operation(&["CompositeInsert"], &[element, ty], depth)
            + &self.pick_index_path(ty, element)
    }

    fn generate_vector(&mut self, ty: Ty, depth: usize) -> String {
        let Ty::Vector(kind, count) = ty else {
            unreachable!("it is a vector")
        };
        match self.random.next_below(12) {
            0..=3 => {
                let sizes = [(); 2].map(|()| self.random.pick_element(&[count, 2, 3, 4]));
                let sources = self.format_operation(
                    &["VectorShuffle"],
                    &sizes.map(|size| Ty::Vector(kind, size)),
                    depth,
                );
                let components = (sizes[0] + sizes[1]) as usize;
                format!(
                    "{sources}, {}",
                    self.format_elements(ty, |generator, _| generator
                        .random
                        .next_below(components)
                        .to_string())
                )
            }
            4 => {
                self.format_operation(
                    &["VectorInsertDynamic"],
                    &[ty, ty.get_element_type(0)],
                    depth,
                ) + ", "
                    + &self.generate_index(count)
            }
            5 if count > 2 => self.format_operation(
                &["CompositeConstruct"],
                &[Ty::Vector(kind, count - 1), ty.get_element_type(0)],
                depth,
            ),
            6 => {
                let component = self.generate_value(ty.get_element_type(0), depth);
                format!(
                    "CompositeConstruct {}",
                    self.format_elements(ty, |_, _| component.clone())
                )
            }
            7 | 8 if kind != Kind::Bool => {
                let components = self.emit_componentwise(
                    ty,
                    if kind == Kind::Float {
                        FLOAT_BINARY
                    } else {
                        INTEGER_BINARY
                    },
                );
                format!("CompositeConstruct {}", components.join(", "))
            }
            _ => self.generate_composite(ty, depth),
        }
    }

    /// One operation on each pair of components, as scalarizing compilers write it.
    fn emit_componentwise(&mut self, ty: Ty, ops: &[&str]) -> Vec<String> {
        let op = self.random.pick_element(ops);
        let sources = [(); 2].map(|()| self.generate_value(ty, 0));
        let emit_component = |index: u32| {
            let [left, right] = sources.each_ref().map(|source| {
                let index = if self.random.is_one_in(8) { 0 } else { index };
                self.define_value(
                    ty.get_element_type(0),
                    format!("CompositeExtract {source}, {index}"),
                )
            });
            self.define_value(ty.get_element_type(0), format!("{op} {left}, {right}"))
        };
        (0..ty.get_element_count()).map(emit_component).collect()
    }

    fn generate_bool_expression(&mut self, count: u32, depth: usize) -> String {
        let make_type = |kind| Ty::Vector(kind, count);
        match self.random.next_below(16) {
            0 | 1 => self.format_operation(&["LogicalNot"], &[make_type(Kind::Bool)], depth),
            2..=4 => {
                let ops = [
                    "LogicalAnd",
                    "LogicalAnd",
                    "LogicalOr",
                    "LogicalOr",
                    "LogicalEqual",
                    "LogicalNotEqual",
                ];
                self.format_operation(&ops, &[make_type(Kind::Bool); 2], depth)
            }
            5 if count == 1 => {
                self.format_operation(&["Any", "All"], &[Ty::Vector(Kind::Bool, 2)], depth.max(1))
            }
            6 if self.random.is_one_in(3) => {
                self.format_operation(&["IsNan", "IsInf"], &[make_type(Kind::Float)], depth)
            }
            6..=8 => self.format_operation(FLOAT_COMPARISONS, &[make_type(Kind::Float); 2], depth),
            9 => self.format_operation(
                INTEGER_COMPARISONS,
                &[make_type(Kind::Int), make_type(Kind::Uint)],
                depth,
            ),
            10 | 11 => {
                self.format_operation(INTEGER_COMPARISONS, &[make_type(Kind::Uint); 2], depth)
            }
            _ => self.format_operation(INTEGER_COMPARISONS, &[make_type(Kind::Int); 2], depth),
        }
    }

    fn generate_integer_expression(&mut self, kind: Kind, count: u32, depth: usize) -> String {
        let ty = Ty::Vector(kind, count);
        let other = Ty::Vector(
            if kind == Kind::Int {
                Kind::Uint
            } else {
                Kind::Int
            },
            count,
        );
        let format_constant =
            |value| format_splat(ty, &format_integer(ty.get_element_type(0), value));
        match self.random.next_below(20) {
            0 | 1 => self.format_operation(INTEGER_UNARY, &[ty], depth),
            2 | 3 => self.format_operation(&["Bitcast"], &[other], depth),
            4 => self.format_operation(INTEGER_BINARY, &[other, ty], depth),
            5 | 6 => {
                self.format_operation(SHIFTS, &[ty], depth)
                    + ", "
                    + &format_constant(self.random.pick_element(&[0, 1, 1, 2, 3, 8, 16, 24, 31]))
            }
            7 => {
                let distance = self.format_operation(&["BitwiseAnd"], &[ty], 0)
                    + ", "
                    + &format_constant(self.random.pick_element(&[7, 31]));
                let distance = self.define_value(ty, distance);
                self.format_operation(SHIFTS, &[ty], depth) + ", " + &distance
            }
            8 | 9 => {
                let ops: &[&str] = if kind == Kind::Int {
                    &["SDiv", "SRem", "SMod"]
                } else {
                    &["UDiv", "UMod"]
                };
                self.format_operation(ops, &[ty], depth)
                    + ", "
                    + &format_constant(self.random.pick_element(&[1, 2, 3, 4, 7, 16, -2, -4]))
            }
            10 if self.random.is_one_in(2) => {
                let format_bound = |value| format_splat(Ty::Vector(Kind::Float, count), value);
                let source =
                    self.format_operation(&["NClamp"], &[Ty::Vector(Kind::Float, count)], depth);
                let source = self.define_value(
                    Ty::Vector(Kind::Float, count),
                    format!(
                        "{source}, {}, {}",
                        format_bound("0.0"),
                        format_bound("99.0")
                    ),
                );
                format!(
                    "{} {source}",
                    if kind == Kind::Int {
                        "ConvertFToS"
                    } else {
                        "ConvertFToU"
                    }
                )
            }
            10 => {
                let field =
                    self.random
                        .pick_element(&[", 0u, 8u", ", 4u, 4u", ", 16u, 16u", ", 0u, 32u"]);
                self.format_operation(&["BitFieldUExtract", "BitFieldSExtract"], &[ty], depth)
                    + field
            }
            _ => self.format_operation(INTEGER_BINARY, &[ty, ty], depth),
        }
    }

    fn generate_float_expression(&mut self, count: u32, depth: usize) -> String {
        let ty = Ty::Vector(Kind::Float, count);
        let vector = Ty::Vector(Kind::Float, self.random.pick_element(&[2, 3, 4]));
        match (self.random.next_below(20), count) {
            (0..=2, _) => self.format_operation(FLOAT_UNARY, &[ty], depth),
            (3, _) => self.format_operation(
                &["ConvertSToF", "ConvertUToF"],
                &[Ty::Vector(Kind::Int, count)],
                depth,
            ),
            (4, _) => self.format_operation(&["FMix", "Fma"], &[ty; 3], depth),
            (5, _) => {
                self.format_operation(&["FDiv"], &[ty], depth)
                    + ", "
                    + &format_splat(ty, self.random.pick_element(&["1.0", "2.0", "3.0", "-1.0"]))
            }
            (6, _) => {
                self.format_operation(&["FClamp"], &[ty], depth)
                    + &format!(", {}, {}", format_splat(ty, "0.0"), format_splat(ty, "1.0"))
            }
            (7, _) if self.stage == Stage::Fragment => {
                self.format_operation(&["DPdx", "Fwidth"], &[ty], depth)
            }
            (8, _) => {
                self.format_operation(&["FAdd", "FSub", "FMul"], &[ty, ty], depth)
                    + " [NoContraction]"
            }
            (9, 1) => self.format_operation(&["Dot"], &[vector; 2], depth),
            (10, 1) => {
                let products = self.emit_componentwise(vector, &["FMul"]);
                self.format_sum(ty, products)
            }
            (9 | 10, _) => self.format_operation(&["VectorTimesScalar"], &[ty, FLOAT], depth),
            (11, 2 | 3) => {
                self.format_operation(&["MatrixTimesVector"], &[Ty::Matrix(count), ty], depth)
            }
            (12, 2 | 3) => {
                self.format_operation(&["VectorTimesMatrix"], &[ty, Ty::Matrix(count)], depth)
            }
            (13, 2 | 3) => {
                let matrix = self.generate_value(Ty::Matrix(count), 0);
                let factor = self.generate_value(ty, 0);
                let emit_term = |index| {
                    let column =
                        self.define_value(ty, format!("CompositeExtract {matrix}, {index}"));
                    let component =
                        self.define_value(FLOAT, format!("CompositeExtract {factor}, {index}"));
                    self.define_value(ty, format!("VectorTimesScalar {column}, {component}"))
                };
                let terms = (0..count).map(emit_term).collect();
                self.format_sum(ty, terms)
            }
            _ => self.format_operation(FLOAT_BINARY, &[ty, ty], depth),
        }
    }

    fn format_sum(&mut self, ty: Ty, mut terms: Vec<String>) -> String {
        let last = terms.pop().expect("a sum has two terms");
        let partial_sum = terms
            .into_iter()
            .reduce(|sum, term| self.define_value(ty, format!("FAdd {sum}, {term}")));
        format!("FAdd {}, {last}", partial_sum.expect("a sum has two terms"))
    }
}

pub(super) fn format_integer(ty: Ty, value: i32) -> String {
    if ty == INT {
        format!("{value}i")
    } else {
        format!("{}u", value as u32)
    }
}

fn format_splat(ty: Ty, component: &str) -> String {
    if ty.get_element_count() == 0 {
        component.to_string()
    } else {
        format!(
            "{ty}({})",
            vec![component; ty.get_element_count() as usize].join(", ")
        )
    }
}
