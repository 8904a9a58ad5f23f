//! Inline type and constant expressions.

use super::cursor::parse_integer;
use super::{Parser, Result};
use crate::ir::{Decl, Operand, Type, TypeKind};
use crate::text::lex::{Kind, Token};
use shadewright_ops::{Class, Op, OperandKind, ScalarValue};

/// The maximum nesting depth of an expression, which bounds the parser's recursion.
const MAX_EXPRESSION_DEPTH: u32 = 64;

/// A declaration that is not created yet, because its attributes determine whether it is interned.
pub(super) struct PendingDecl {
    pub op: Op,
    pub ty: Type,
    pub operands: Vec<Operand>,
    pub bits: u64,
}

impl PendingDecl {
    pub fn new(op: Op, ty: Type, operands: &[Operand]) -> Self {
        Self {
            op,
            ty,
            operands: operands.into(),
            bits: 0,
        }
    }

    fn from_type_op(op: Op, operands: &[Operand]) -> Self {
        Self::new(op, Type::VOID, operands)
    }
}

pub(super) enum Expression {
    Declared(Decl),
    PendingDecl(PendingDecl),
}

/// The number that follows `prefix` in a word such as `vec4`.
fn parse_number_suffix(word: &str, prefix: &str) -> Option<Operand> {
    word.strip_prefix(prefix)?
        .parse::<u16>()
        .ok()
        .map(|number| Operand::from_small_literal(number.into()))
}

/// Parses a scalar type name such as `u32`: a width and a signedness, or for a float only a width.
fn parse_scalar_type(word: &str) -> Option<PendingDecl> {
    let parse_int_type = |prefix, signed| {
        Some(PendingDecl::from_type_op(
            Op::TypeInt,
            &[
                parse_number_suffix(word, prefix)?,
                Operand::from_small_literal(signed),
            ],
        ))
    };
    match word {
        "void" => Some(PendingDecl::from_type_op(Op::TypeVoid, &[])),
        "bool" => Some(PendingDecl::from_type_op(Op::TypeBool, &[])),
        _ => parse_int_type("i", 1)
            .or(parse_int_type("u", 0))
            .or(parse_number_suffix(word, "f")
                .map(|bits| PendingDecl::from_type_op(Op::TypeFloat, &[bits]))),
    }
}

/// The type name that a literal's syntax implies, and the literal without its suffix.
fn split_type_suffix(word: &str) -> Option<(&'static str, &str)> {
    let strip_suffix = |suffix| {
        word.strip_suffix(suffix)
            .filter(|digits| parse_integer(digits).is_some())
    };
    let is_float = word.starts_with(|first: char| first == '-' || first.is_ascii_digit())
        && word.parse::<f64>().is_ok();
    match word {
        "true" | "false" => Some(("bool", word)),
        _ if is_float && parse_integer(word).is_none() => Some(("f32", word)),
        _ => strip_suffix('i')
            .map(|digits| ("i32", digits))
            .or(strip_suffix('u').map(|digits| ("u32", digits))),
    }
}

impl<'a> Parser<'a> {
    /// Whether the next word starts a type or a constant, rather than a literal or an enumerant.
    pub(super) fn is_at_expression(&self) -> bool {
        let word = self.peek_token().text;
        self.peek_second_text() == "<"
            || parse_scalar_type(word).is_some()
            || split_type_suffix(word).is_some()
    }

    pub(super) fn intern_declaration(&mut self, pending: &PendingDecl) -> Decl {
        match pending.op.get_class() {
            Class::Type => self
                .module
                .globals
                .intern_type(pending.op, &pending.operands)
                .into(),
            _ => self.module.globals.intern_decl(
                pending.op,
                pending.ty,
                &pending.operands,
                pending.bits,
            ),
        }
    }

    fn resolve_expression(&mut self, expression: Expression) -> Operand {
        let decl = match expression {
            Expression::Declared(decl) => decl,
            Expression::PendingDecl(pending) => self.intern_declaration(&pending),
        };
        self.module.get_decl_operand(decl)
    }

    /// Parses and interns a type, a constant, or any declared name.
    pub(super) fn parse_resolved_expression(&mut self) -> Result<Operand> {
        let expression = self.parse_expression()?;
        Ok(self.resolve_expression(expression))
    }

    pub(super) fn parse_type(&mut self) -> Result<Type> {
        let token = self.peek_token();
        let parsed = self.parse_resolved_expression()?.as_type();
        self.require_some(parsed, token, "a type")
    }

    fn parse_constant(&mut self) -> Result<Operand> {
        let token = self.peek_token();
        let parsed = self
            .parse_resolved_expression()?
            .as_constant()
            .map(Operand::from);
        self.require_some(parsed, token, "a constant")
    }

    pub(super) fn parse_expression(&mut self) -> Result<Expression> {
        let token = self.peek_token();
        if self.depth == MAX_EXPRESSION_DEPTH {
            return self.report_error(
                token,
                format!("types and constants nest more than {MAX_EXPRESSION_DEPTH} deep; declare a subexpression separately"),
            );
        }
        self.depth += 1;
        let mut expression = self.parse_primary()?;
        if self.accept_token("(") {
            let ty = self.resolve_expression(expression).as_type();
            expression = Expression::PendingDecl(
                self.parse_constructor(self.require_some(ty, token, "a type")?)?,
            );
        }
        self.depth -= 1;
        Ok(expression)
    }

    fn parse_primary(&mut self) -> Result<Expression> {
        let token = self.next_token();
        if token.kind == Kind::Global {
            let Some(&decl) = self.globals.get(token.text) else {
                return self.report_error(
                    token,
                    format!("`{}` is not declared before this line", token.text),
                );
            };
            return Ok(Expression::Declared(decl));
        }
        let pending = if let Some(pending) = parse_scalar_type(token.text) {
            pending
        } else if let Some((Some(ty), digits)) =
            split_type_suffix(token.text).map(|(ty, digits)| (parse_scalar_type(ty), digits))
        {
            let ty = Type(self.intern_declaration(&ty).0);
            self.parse_scalar(
                ty,
                Token {
                    text: digits,
                    ..token
                },
            )?
        } else if token.kind == Kind::Word && self.accept_token("<") {
            let pending = self.parse_bracketed_arguments(token)?;
            self.expect_token(">")?;
            pending
        } else if parse_integer(token.text).is_some() {
            return self.report_expected(
                token,
                "a constant with its type, such as `1i`, `1u` or `1.0`",
            );
        } else {
            return self.report_expected(token, "a type or a constant");
        };
        Ok(Expression::PendingDecl(pending))
    }

    /// Parses the arguments between the angle brackets after `word`.
    fn parse_bracketed_arguments(&mut self, word: Token<'a>) -> Result<PendingDecl> {
        let (head, rows) = word
            .text
            .split_once('x')
            .map_or((word.text, None), |(head, rows)| (head, Some(rows)));
        Ok(match word.text {
            "undef" => PendingDecl::new(Op::Undef, self.parse_type()?, &[]),
            "null" => PendingDecl::new(Op::ConstantNull, self.parse_type()?, &[]),
            "array" => {
                let element = self.parse_type()?.into();
                if !self.accept_token(",") {
                    return Ok(PendingDecl::from_type_op(Op::TypeRuntimeArray, &[element]));
                }
                let uint = self.module.globals.intern_int_type(32, false);
                PendingDecl::from_type_op(
                    Op::TypeArray,
                    &[element, self.parse_constant_of_type(uint)?],
                )
            }
            "ptr" => {
                let class =
                    Operand::from_small_literal(self.parse_enumerant(OperandKind::StorageClass)?);
                if !self.accept_token(",") {
                    return Ok(PendingDecl::from_type_op(
                        Op::TypeUntypedPointerKHR,
                        &[class],
                    ));
                }
                PendingDecl::from_type_op(Op::TypePointer, &[class, self.parse_type()?.into()])
            }
            _ if let Some(count) = parse_number_suffix(word.text, "vec") => {
                PendingDecl::from_type_op(Op::TypeVector, &[self.parse_type()?.into(), count])
            }
            _ if let Some(columns) = parse_number_suffix(head, "mat") => {
                let mut column = self.parse_type()?;
                if let Some(rows) = rows {
                    let rows = self.require_some(
                        parse_number_suffix(rows, ""),
                        word,
                        "a matrix such as `mat4x3`",
                    )?;
                    column = self
                        .module
                        .globals
                        .intern_type(Op::TypeVector, &[column.into(), rows]);
                }
                PendingDecl::from_type_op(Op::TypeMatrix, &[column.into(), columns])
            }
            _ => {
                return self.report_expected(
                    word,
                    "a keyword such as `vec4`, `mat4x4`, `array`, `ptr`, `undef` or `null`",
                );
            }
        })
    }

    /// Parses the arguments after `type(`.
    fn parse_constructor(&mut self, ty: Type) -> Result<PendingDecl> {
        if self.module.get_scalar_width(ty).is_some() {
            let token = self.next_token();
            let pending = self.parse_scalar(ty, token)?;
            return self.expect_token(")").map(|()| pending);
        }
        let mut constituents = Vec::new();
        self.parse_list(")", |parser| {
            let constituent_type = parser
                .module
                .get_element_type(ty, constituents.len() as u32)
                .unwrap_or(Type::VOID);
            parser
                .parse_constant_of_type(constituent_type)
                .map(|constituent| constituents.push(constituent))
        })?;
        if let ([constituent], Some(shape)) = (
            &constituents[..],
            self.module.get_shape(ty).filter(|shape| shape.columns == 1),
        ) {
            constituents = vec![*constituent; shape.get_component_count()];
        }
        let is_specializable = constituents
            .iter()
            .filter_map(|constituent| constituent.as_constant())
            .any(|constituent| self.module.is_specializable(constituent));
        Ok(PendingDecl::new(
            if is_specializable {
                Op::SpecConstantComposite
            } else {
                Op::ConstantComposite
            },
            ty,
            &constituents,
        ))
    }

    /// Parses a constant whose type is known to be `ty`, so that a number needs no suffix.
    fn parse_constant_of_type(&mut self, ty: Type) -> Result<Operand> {
        let token = self.peek_token();
        let is_bare = parse_integer(token.text).is_some()
            || split_type_suffix(token.text).is_some_and(|(_, digits)| digits == token.text);
        if !is_bare || self.module.get_scalar_width(ty).is_none() {
            return self.parse_constant();
        }
        self.next_token();
        let pending = self.parse_scalar(ty, token)?;
        Ok(self.resolve_expression(Expression::PendingDecl(pending)))
    }

    /// Parses a scalar constant. A hexadecimal number is its bit pattern, for every type.
    pub(super) fn parse_scalar(&self, ty: Type, token: Token<'_>) -> Result<PendingDecl> {
        let text = token.text;
        let width = self.module.get_scalar_width(ty).unwrap_or(0);
        let limit = 1i128 << width;
        let bits = match self.module.get_type_kind(ty) {
            TypeKind::Bool => text.parse::<bool>().ok().map(i128::from),
            _ if text.starts_with("0x") => parse_integer(text),
            TypeKind::Int { signed: true, .. } => {
                parse_integer(text).filter(|value| (-limit / 2..limit / 2).contains(value))
            }
            TypeKind::Int { signed: false, .. } => parse_integer(text).filter(|&value| value >= 0),
            TypeKind::Float {
                bits: bits @ (16 | 32 | 64),
            } => {
                let value = if bits == 32 {
                    text.parse::<f32>().map(f64::from)
                } else {
                    text.parse()
                };
                let scalar = value.ok().map(|value| ScalarValue::from_float(bits, value));
                scalar
                    .filter(|scalar| scalar.to_float().is_finite())
                    .map(|scalar| scalar.bits.into())
            }
            _ => None,
        };
        let bits = self.require_some(
            bits.filter(|&bits| bits < limit),
            token,
            "a value that fits the type",
        )?;
        Ok(PendingDecl {
            bits: bits.rem_euclid(limit) as u64,
            ..PendingDecl::new(Op::Constant, ty, &[])
        })
    }
}
