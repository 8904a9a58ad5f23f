//! Attributes in square brackets: decorations, and a few lower-case keywords specific to the IR.

use super::{Parser, Result};
use crate::ir::{Annotation, AnnotationList, Flags, Modes, Type};
use crate::text::lex::{Kind, Token};
use crate::text::syntax::{Syntax, get_decoration_op};
use shadewright_ops::{Op, OperandKind};

#[derive(Default)]
pub(super) struct Attributes {
    pub annotations: AnnotationList,
    pub flags: Flags,
    pub modes: Option<Modes>,
    pub is_distinct: bool,
    pub is_forward: bool,
    pub control: u32,
    pub signature: Option<Type>,
}

/// The target of an attribute list, which determines the attributes that are allowed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Target {
    Declaration,
    Function,
    Instr,
    Member(u16),
    Other,
}

impl Target {
    fn get_member_index(self) -> Option<u16> {
        if let Self::Member(member) = self {
            Some(member)
        } else {
            None
        }
    }
}

impl<'a> Parser<'a> {
    /// Adds to `annotations` the name that the identifier `name` encodes, and then parses the
    /// optional attribute list.
    pub(super) fn parse_attributes(
        &mut self,
        target: Target,
        name: Option<Token<'_>>,
        annotations: AnnotationList,
    ) -> Result<Attributes> {
        let mut attributes = Attributes {
            annotations,
            ..Attributes::default()
        };
        if let Some(name) = name
            .map(|name| self.decode_name(name))
            .transpose()?
            .flatten()
        {
            let globals = &mut self.module.globals;
            let member = target.get_member_index();
            let operands = &[globals.add_text(&name).into()];
            let op = if member.is_some() {
                Op::MemberName
            } else {
                Op::Name
            };
            attributes.annotations = globals.add_annotation(
                annotations,
                Annotation {
                    op,
                    member,
                    operands,
                },
            );
        }
        if self.accept_token("[") {
            self.parse_list("]", |parser| {
                parser.parse_attribute(target, &mut attributes)
            })?;
        }
        Ok(attributes)
    }

    fn parse_attribute(&mut self, target: Target, attributes: &mut Attributes) -> Result {
        match target {
            Target::Declaration if self.accept_token("distinct") => attributes.is_distinct = true,
            Target::Declaration if self.accept_token("forward") => attributes.is_forward = true,
            Target::Function if self.accept_token("control") => {
                attributes.control = self.parse_enumerant(OperandKind::FunctionControl)?
            }
            Target::Function if self.accept_token("type") => {
                attributes.signature = Some(self.parse_type()?)
            }
            Target::Instr if self.accept_token("in_bounds") => attributes.flags |= Flags::IN_BOUNDS,
            Target::Instr if self.accept_token("modes") => {
                attributes.modes = Some(self.parse_modes()?)
            }
            _ => self.parse_annotation(target, attributes)?,
        }
        Ok(())
    }

    fn parse_modes(&mut self) -> Result<Modes> {
        let mut modes = Modes::empty();
        while modes.is_empty() || self.accept_token("|") {
            let word = self.expect_kind(Kind::Word, "a mode")?;
            modes |= self.require_some(
                Modes::from_name(&word.text.to_uppercase()),
                word,
                "a mode such as `ssbo`",
            )?;
        }
        Ok(modes)
    }

    fn parse_annotation(&mut self, target: Target, attributes: &mut Attributes) -> Result {
        use Op::*;
        let member = target.get_member_index();
        let is_allowed = |op: &Op| match member {
            Some(_) => matches!(
                op,
                MemberName | MemberDecorate | MemberDecorateString | MemberDecorateIdEXT
            ),
            None => matches!(op, Name | Line | Decorate | DecorateString | DecorateId),
        };
        let explicit_op = Op::from_name(self.peek_token().text).filter(is_allowed);
        self.position += usize::from(explicit_op.is_some());
        let operands = self.parse_attribute_operands(Syntax::from_annotation(
            explicit_op.unwrap_or(get_decoration_op(&[], member)),
            member,
        ))?;
        let annotation = Annotation {
            op: explicit_op.unwrap_or(get_decoration_op(&operands, member)),
            member,
            operands: &operands,
        };
        match Flags::DECORATIONS.iter().find(|&&(_, decoration)| {
            target == Target::Instr && Some(decoration) == annotation.get_decoration()
        }) {
            Some(&(flag, _)) => attributes.flags |= flag,
            None => {
                attributes.annotations = self
                    .module
                    .globals
                    .add_annotation(attributes.annotations, annotation)
            }
        }
        Ok(())
    }
}
