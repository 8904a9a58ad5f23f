//! Types, constants, operand lists and attributes.

use super::Printer;

use crate::ir::{Annotation, AnnotationList, Const, Decl, Operand, Type, TypeKind, Unpacked};
use crate::text::lex::escape_string;
use crate::text::syntax::{Syntax, get_decoration_op, get_ext_set};
use shadewright_ops::{Op, OperandKind, Scalar, ScalarValue};

impl Printer<'_> {
    /// A reference to `decl`: its name or its inline expression.
    pub(super) fn format_reference(&self, decl: impl Into<Decl>) -> String {
        let decl = decl.into();
        match &self.plan.names[decl] {
            Some(name) => name.clone(),
            None if self.plan.is_inline(decl) => self.format_expression(decl),
            // Only an invalid module or a diagnostic references a declaration that is not printed.
            None => format!("@\"{} {decl:?}\"", self.module.get_op(decl)),
        }
    }

    /// The inline expression of a declaration that has one.
    pub(super) fn format_expression(&self, decl: Decl) -> String {
        let globals = self.module;
        let ty = self.module.get_type(decl);
        match globals.get_op(decl) {
            Op::Constant => self.format_scalar(Const(decl.0)),
            Op::ConstantNull => format!("null<{}>", self.format_reference(ty)),
            Op::Undef => format!("undef<{}>", self.format_reference(ty)),
            Op::ConstantComposite => self.format_composite(Const(decl.0)),
            _ => self.format_type_expression(Type(decl.0)),
        }
    }

    fn format_type_expression(&self, ty: Type) -> String {
        match self.module.get_type_kind(ty) {
            TypeKind::Void => "void".into(),
            TypeKind::Bool => "bool".into(),
            TypeKind::Int { bits, signed } => format!("{}{bits}", if signed { 'i' } else { 'u' }),
            TypeKind::Float { bits } => format!("f{bits}"),
            TypeKind::Vector { element, count } => {
                format!("vec{count}<{}>", self.format_reference(element))
            }
            TypeKind::Matrix { column, count } => match self.module.get_type_kind(column) {
                TypeKind::Vector {
                    element,
                    count: rows,
                } if self.plan.is_inline(column.into()) => {
                    format!("mat{count}x{rows}<{}>", self.format_reference(element))
                }
                _ => format!("mat{count}<{}>", self.format_reference(column)),
            },
            TypeKind::Array { element, length } => {
                let length = self.format_reference(length);
                let unsuffixed = length
                    .strip_suffix('u')
                    .filter(|digits| digits.parse::<u32>().is_ok());
                format!(
                    "array<{}, {}>",
                    self.format_reference(element),
                    unsuffixed.unwrap_or(&length)
                )
            }
            TypeKind::RuntimeArray { element } => {
                format!("array<{}>", self.format_reference(element))
            }
            TypeKind::Pointer {
                class,
                pointee: Some(pointee),
            } => format!("ptr<{class}, {}>", self.format_reference(pointee)),
            TypeKind::Pointer {
                class,
                pointee: None,
            } => format!("ptr<{class}>"),
            TypeKind::Struct { .. } | TypeKind::Opaque(_) => self.module.get_op(ty).to_string(),
        }
    }

    fn format_scalar(&self, constant: Const) -> String {
        let ty = self.module.get_type(constant);
        let name = self.format_reference(ty);
        let number = self.format_number(ty, self.module.get_bits(constant).unwrap_or(0));
        match name.as_str() {
            "bool" => number,
            "i32" => number + "i",
            "u32" => number + "u",
            "f32" if !number.starts_with("0x") => number,
            _ => format!("{name}({number})"),
        }
    }

    /// A number of type `ty`. A float that has no decimal representation is printed as its bit
    /// pattern.
    pub(super) fn format_number(&self, ty: Type, bits: u64) -> String {
        let decode_finite_float = |width| {
            Some(ScalarValue::new(Scalar::Float(width), bits).to_float())
                .filter(|value| value.is_finite())
        };
        match self.module.get_type_kind(ty) {
            TypeKind::Bool => (bits != 0).to_string(),
            TypeKind::Int {
                bits: width @ 1..=64,
                signed: true,
            } => ScalarValue::new(Scalar::Int(width), bits)
                .to_signed()
                .to_string(),
            TypeKind::Int { .. } => bits.to_string(),
            TypeKind::Float {
                bits: width @ (16 | 32),
            } if let Some(value) = decode_finite_float(width) => {
                format!("{:?}", value as f32)
            }
            TypeKind::Float { bits: 64 } if let Some(value) = decode_finite_float(64) => {
                format!("{value:?}")
            }
            _ => format!("{bits:#x}"),
        }
    }

    fn format_composite(&self, constant: Const) -> String {
        let globals = self.module;
        let ty = self.module.get_type(constant);
        let mut constituents = globals.get_operands(constant);
        let is_vector = globals.get_op(ty) == Op::TypeVector;
        if is_vector
            && globals.get_shape(ty).is_some()
            && constituents
                .iter()
                .all(|&constituent| constituent == constituents[0])
        {
            constituents = &constituents[..1];
        }
        let format_constituent = |&constituent: &Operand| match constituent
            .as_constant()
            .filter(|&constituent| is_vector && self.plan.is_inline(constituent.into()))
        {
            Some(constituent) if let Some(bits) = globals.get_bits(constituent) => {
                self.format_number(globals.get_type(constituent), bits)
            }
            _ => self.format_operand(constituent),
        };
        format!(
            "{}({})",
            self.format_reference(ty),
            constituents
                .iter()
                .map(format_constituent)
                .collect::<Vec<_>>()
                .join(", ")
        )
    }

    pub(super) fn format_operand(&self, operand: Operand) -> String {
        match (operand.unpack(), operand.as_decl()) {
            (Unpacked::Instr(instr), _) => self
                .values
                .get_or_default(instr)
                .unwrap_or_else(|| format!("%\"{instr:?}\"")),
            (Unpacked::Block(block), _) => self
                .labels
                .get_or_default(block)
                .unwrap_or_else(|| format!("^\"{block:?}\"")),
            (Unpacked::Text(text), _) => {
                escape_string(&self.module.iter_text_bytes(text).collect::<Vec<_>>())
            }
            (_, Some(decl)) if self.module.is_removed_from_module_scope(decl) => "gone".into(),
            (_, Some(decl)) => self.format_reference(decl),
            (_, None) => self
                .module
                .get_literal_word(operand)
                .unwrap_or(0)
                .to_string(),
        }
    }

    /// Each operand, with enumerants by name.
    pub(super) fn format_operands(&self, syntax: Syntax, operands: &[Operand]) -> Vec<String> {
        let mut formatted: Vec<String> = operands
            .iter()
            .map(|&operand| self.format_operand(operand))
            .collect();
        // Operands that do not match the grammar are printed as numbers.
        _ = syntax.visit_operand_kinds(self.module, operands, |position, kind| {
            let Some(word) = self.module.get_literal_word(operands[position]) else {
                return;
            };
            let name = match kind {
                OperandKind::LiteralSpecConstantOpInteger => u16::try_from(word)
                    .ok()
                    .and_then(Op::from_spirv)
                    .map(Op::get_name),
                OperandKind::LiteralExtInstInteger => get_ext_set(self.module, operands[0])
                    .and_then(|set| Some(set.find_instruction(word)?.name)),
                _ => None,
            };
            formatted[position] =
                name.map_or_else(|| kind.display_value(word).to_string(), String::from);
        });
        formatted
    }

    /// A word followed by operands.
    pub(super) fn format_statement(
        &self,
        word: &str,
        syntax: Syntax,
        operands: &[Operand],
    ) -> String {
        join_with_space(word, &self.format_operands(syntax, operands).join(", "))
    }

    /// The annotations of a list, oldest first.
    pub(super) fn collect_annotations(&self, annotations: AnnotationList) -> Vec<Annotation<'_>> {
        let mut annotations: Vec<_> = self.module.iter_annotations(annotations).collect();
        annotations.reverse();
        annotations
    }

    /// The attributes for the annotations of one target. The first name is omitted, because the
    /// identifier encodes it.
    pub(super) fn format_attributes<'n>(
        &self,
        annotations: impl IntoIterator<Item = Annotation<'n>>,
    ) -> Vec<String> {
        let mut is_named = false;
        let needs_attribute = |annotation: &Annotation<'_>| {
            !matches!(annotation.op, Op::Name | Op::MemberName)
                || std::mem::replace(&mut is_named, true)
        };
        let format_annotation = |annotation: Annotation<'_>| {
            let operands = self
                .format_operands(
                    Syntax::from_annotation(annotation.op, annotation.member),
                    annotation.operands,
                )
                .join(" ");
            if annotation.op == get_decoration_op(annotation.operands, annotation.member) {
                operands
            } else {
                join_with_space(annotation.op.get_name(), &operands)
            }
        };
        annotations
            .into_iter()
            .filter(needs_attribute)
            .map(format_annotation)
            .collect()
    }

    /// The attributes for a list of annotations, excluding those of members.
    pub(super) fn format_non_member_attributes(&self, annotations: AnnotationList) -> Vec<String> {
        self.format_attributes(
            self.collect_annotations(annotations)
                .into_iter()
                .filter(|annotation| annotation.member.is_none()),
        )
    }
}

pub(super) fn join_with_space(first: &str, second: &str) -> String {
    if second.is_empty() {
        first.into()
    } else {
        format!("{first} {second}")
    }
}

pub(super) fn append_attributes(text: String, attributes: &[String]) -> String {
    if attributes.is_empty() {
        text
    } else {
        format!("{text} [{}]", attributes.join(", "))
    }
}
