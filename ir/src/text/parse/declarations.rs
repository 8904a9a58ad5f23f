//! The lines that declare types, constants, variables and debug information.

use super::attributes::{Attributes, Target};
use super::expressions::{Expression, PendingDecl};
use super::{Parser, Result};
use crate::ir::{AnnotationList, Decl, DeclFlags, Operand, Type};
use crate::text::lex::{Kind, Token};
use crate::text::syntax::Syntax;
use shadewright_ops::{Class, Op, OperandKind, StorageClass};

impl<'a> Parser<'a> {
    /// Parses a declaration. In the second pass, `existing` is the result of the first pass.
    pub(super) fn parse_declaration(&mut self, existing: Option<Decl>) -> Result<Decl> {
        let is_variable = self.accept_token("var");
        let name = self.expect_kind(Kind::Global, "a name such as `@color`")?;
        let mut annotations = AnnotationList::NONE;
        let pending = if is_variable {
            self.expect_token(":")?;
            let class = StorageClass(self.parse_enumerant(OperandKind::StorageClass)?);
            self.parse_variable(class)?
        } else {
            self.parse_definition(&mut annotations)?
        };
        let forward_reference = self.unresolved;
        let mut attributes = self.parse_attributes(Target::Declaration, Some(name), annotations)?;
        if let Some(decl) = existing {
            self.complete_declaration(decl, &pending, &attributes);
            return Ok(decl);
        }
        match (forward_reference, pending.op) {
            (Some(_), Op::TypePointer) => attributes.is_forward = true,
            (None, _) | (_, Op::ExtInst | Op::ExtInstWithForwardRefsKHR) => {}
            (Some(reference), _) => {
                return self.report_error(
                    reference,
                    format!("`{}` is not declared before this line", reference.text),
                );
            }
        }
        if attributes.is_forward
            && !matches!(pending.op, Op::TypePointer | Op::TypeUntypedPointerKHR)
        {
            return self.report_error(name, "only a pointer type can be `forward`".into());
        }
        let decl = self.create_declaration(&pending, &attributes);
        self.bind_name(name, decl).map(|()| decl)
    }

    pub(super) fn bind_name(&mut self, name: Token<'a>, decl: Decl) -> Result {
        match self.globals.insert(name.text, decl) {
            None => Ok(()),
            Some(_) => self.report_error(name, format!("`{}` is declared twice", name.text)),
        }
    }

    /// Parses a variable's value type and its initializer.
    pub(super) fn parse_variable(&mut self, class: StorageClass) -> Result<PendingDecl> {
        let value_type = self.parse_type()?;
        let pointer = self.module.globals.intern_pointer_type(class, value_type);
        let mut pending = PendingDecl::new(
            Op::Variable,
            pointer,
            &[Operand::from_small_literal(class.0)],
        );
        if self.accept_token("=") {
            pending.operands.push(self.parse_resolved_expression()?);
        }
        Ok(pending)
    }

    /// Parses the text after a declaration's name. A struct adds the annotations of its members.
    fn parse_definition(&mut self, annotations: &mut AnnotationList) -> Result<PendingDecl> {
        let ty = if self.accept_token(":") {
            self.parse_type()?
        } else {
            Type::VOID
        };
        self.expect_token("=")?;
        let first = self.peek_token();
        if self.accept_token("struct") {
            return self.parse_struct(annotations);
        }
        let Some(op) = Op::from_name(first.text) else {
            return match self.parse_expression()? {
                Expression::PendingDecl(pending) if ty == Type::VOID || ty == pending.ty => {
                    Ok(pending)
                }
                Expression::PendingDecl(_) => self.report_error(
                    first,
                    "the expression does not have the declared type".into(),
                ),
                Expression::Declared(_) => {
                    self.report_expected(first, "a definition, not another name")
                }
            };
        };
        self.next_token();
        if !is_declaration_op(op) {
            return self.report_expected(first, "a declaration opcode");
        }
        if matches!(op, Op::Constant | Op::SpecConstant) {
            let number = self.next_token();
            return Ok(PendingDecl {
                op,
                ..self.parse_scalar(ty, number)?
            });
        }
        let operands = self.parse_checked_operands(Syntax::from_op(op), first)?;
        let is_variable = matches!(op, Op::Variable | Op::UntypedVariableKHR);
        if is_variable
            && self.module.get_storage_class(ty).map(|class| class.0) != operands[0].as_literal()
        {
            return self.report_error(
                first,
                "a variable's type must be a pointer of its storage class".into(),
            );
        }
        Ok(PendingDecl::new(
            op,
            if op.has_type() { ty } else { Type::VOID },
            &operands,
        ))
    }

    fn parse_struct(&mut self, annotations: &mut AnnotationList) -> Result<PendingDecl> {
        let mut pending = PendingDecl::new(Op::TypeStruct, Type::VOID, &[]);
        self.expect_token("{")?;
        self.parse_list("}", |parser| {
            let member = u16::try_from(pending.operands.len()).ok();
            let member =
                parser.require_some(member, parser.peek_token(), "at most 65536 members")?;
            let name = (parser.peek_second_text() == ":").then(|| parser.next_token());
            parser.position += usize::from(name.is_some());
            pending.operands.push(parser.parse_type()?.into());
            *annotations = parser
                .parse_attributes(Target::Member(member), name, *annotations)?
                .annotations;
            Ok(())
        })?;
        Ok(pending)
    }

    /// As in SPIR-V, aggregates and decorated or specializable declarations are distinct from all
    /// existing ones.
    fn create_declaration(&mut self, pending: &PendingDecl, attributes: &Attributes) -> Decl {
        use Op::*;
        let PendingDecl {
            op,
            ty,
            ref operands,
            bits,
        } = *pending;
        let is_distinct = !self.is_shareable(attributes) || attributes.is_forward;
        let globals = &mut self.module.globals;
        let decl = match op {
            Variable | UntypedVariableKHR => globals
                .push_variable(op, ty, operands, attributes.annotations)
                .into(),
            TypeStruct | TypeArray | TypeRuntimeArray => {
                globals.add_distinct_type(op, operands).into()
            }
            _ if op.get_class() == Class::Type && is_distinct => {
                globals.add_distinct_type(op, operands).into()
            }
            _ if op.get_class() == Class::Type => self.intern_declaration(pending),
            Constant | ConstantComposite | ConstantCompositeReplicateEXT | ConstantNull | Undef
                if !is_distinct =>
            {
                self.intern_declaration(pending)
            }
            _ => globals.push_decl(op, ty, operands, bits),
        };
        let data = self.module.globals.get_data_mut(decl);
        data.flags |= DeclFlags::KEPT;
        data.flags.set(
            DeclFlags::FORWARD,
            attributes.is_forward || data.flags.contains(DeclFlags::FORWARD),
        );
        if data.annotations.is_empty() {
            data.annotations = attributes.annotations;
        }
        if self.unresolved.is_none() {
            self.register_shareable_type(decl, attributes);
        }
        decl
    }

    fn complete_declaration(&mut self, decl: Decl, pending: &PendingDecl, attributes: &Attributes) {
        let globals = &mut self.module.globals;
        globals.set_operands(decl, &pending.operands);
        globals.get_data_mut(decl).annotations = attributes.annotations;
        self.register_shareable_type(decl, attributes);
    }

    fn is_shareable(&self, attributes: &Attributes) -> bool {
        !attributes.is_distinct && !self.module.has_decorations(attributes.annotations)
    }

    fn register_shareable_type(&mut self, decl: Decl, attributes: &Attributes) {
        if self.module.get_op(decl).get_class() == Class::Type && self.is_shareable(attributes) {
            self.module.globals.register_interned(decl);
        }
    }
}

/// Booleans are `Constant`s and `SpecConstant`s in the IR, like other scalars.
fn is_declaration_op(op: Op) -> bool {
    use Op::*;
    op.get_class() != Class::Other
        && !matches!(
            op,
            ConstantTrue | ConstantFalse | SpecConstantTrue | SpecConstantFalse
        )
        || matches!(
            op,
            Variable | UntypedVariableKHR | Undef | ExtInst | ExtInstWithForwardRefsKHR
        )
        || op.declares_metadata()
}
