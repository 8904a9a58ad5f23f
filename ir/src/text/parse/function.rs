//! A function's signature, blocks and local variables.

use super::attributes::{Attributes, Target};
use super::scope::OperandOwner;
use super::{Parser, Result};
use crate::ir::{AnnotationList, Block, Func, Operand, Type};
use crate::text::lex::{Kind, Token};
use crate::validate::ErrorLocation;
use shadewright_ops::{Op, StorageClass};

/// A function's header line.
struct Signature<'a> {
    name: Token<'a>,
    parameters: Vec<(Token<'a>, Type, Attributes)>,
    return_type: Type,
    attributes: Attributes,
}

impl<'a> Parser<'a> {
    fn parse_signature(&mut self) -> Result<Signature<'a>> {
        self.expect_token("fn")?;
        let name = self.expect_kind(Kind::Global, "a name such as `@main`")?;
        self.expect_token("(")?;
        let mut parameters = Vec::new();
        self.parse_list(")", |parser| {
            let name = parser.expect_kind(Kind::Local, "a parameter such as `%x: f32`")?;
            parser.expect_token(":")?;
            parameters.push((
                name,
                parser.parse_type()?,
                parser.parse_attributes(Target::Instr, Some(name), AnnotationList::NONE)?,
            ));
            Ok(())
        })?;
        let return_type = if self.accept_token("->") {
            self.parse_type()?
        } else {
            Type::VOID
        };
        Ok(Signature {
            name,
            parameters,
            return_type,
            attributes: self.parse_attributes(
                Target::Function,
                Some(name),
                AnnotationList::NONE,
            )?,
        })
    }

    pub(super) fn declare_function(&mut self) -> Result<Func> {
        let Signature {
            name,
            parameters,
            return_type,
            attributes,
        } = self.parse_signature()?;
        let types: Vec<Operand> = [return_type]
            .into_iter()
            .chain(parameters.iter().map(|&(_, ty, _)| ty))
            .map(Operand::from)
            .collect();
        let globals = &mut self.module.globals;
        let ty = attributes
            .signature
            .unwrap_or_else(|| globals.intern_type(Op::TypeFunction, &types));
        let control = globals.encode_literal(attributes.control);
        let func = self
            .module
            .push_function(return_type, &[control, ty.into()]);
        self.bind_name(name, func.into())?;
        if self.accept_token("{") {
            self.skip_until(|token| token.text == "}");
            self.expect_token("}")?;
        }
        Ok(func)
    }

    pub(super) fn define_function(&mut self, func: Func) -> Result {
        let Signature {
            parameters,
            attributes,
            ..
        } = self.parse_signature()?;
        self.module.globals.get_data_mut(func).annotations = attributes.annotations;
        let scope = self.get_scope();
        scope.body.func = Some(func);
        scope.block = Some(scope.body.create_block());
        for (name, ty, attributes) in parameters {
            let parameter = self.append_instr(Op::FunctionParameter, ty, &[], &attributes, name)?;
            self.define_value(name, parameter)?;
            self.get_scope().last_prologue_instr = Some(parameter);
        }
        if self.accept_token("{") {
            self.parse_statements()?;
        } else {
            self.append_instr(
                Op::Unreachable,
                Type::VOID,
                &[],
                &Attributes::default(),
                self.peek_token(),
            )?;
            self.get_scope().body.is_import = true;
        }
        let position = self.module.get_body_index(func);
        self.module.bodies[position] = self.function.take().unwrap_or_default().body;
        Ok(())
    }

    fn parse_statements(&mut self) -> Result {
        self.skip_line_ends();
        if self.peek_token().kind == Kind::Label {
            let label = self.peek_token();
            let entry = self.get_scope().body.get_entry_block();
            self.get_scope().labels.insert(label.text, (entry, label));
            self.parse_label(entry)?;
        }
        while self.peek_token().text != "}" {
            match (self.peek_token().kind, self.peek_token().text) {
                (Kind::Label, _) => self.parse_next_block()?,
                (_, "var") => self.parse_local_variable()?,
                (_, "line" | "span" | "scope") => self.parse_location()?,
                (_, "debug") => self.parse_debug_record()?,
                _ => self.parse_instr()?,
            }
            self.skip_line_ends();
        }
        let closing_brace = self.next_token();
        self.finish_function(closing_brace)
    }

    fn finish_function(&mut self, closing_brace: Token<'a>) -> Result {
        let scope = self.get_scope();
        if scope.block.is_some() || scope.attached_record_count < scope.body.debug.records.len() {
            return self.report_expected(closing_brace, "a jump to end the block");
        }
        let undefined = scope
            .labels
            .values()
            .filter(|(block, _)| scope.body.get_block_data(*block).last.is_none());
        if let Some(&(_, label)) = undefined.min_by_key(|&&(block, _)| block) {
            return self.report_error(label, format!("there is no block `{}`", label.text));
        }
        for (owner, position, name) in std::mem::take(&mut scope.unresolved_operands) {
            let scope = self.get_scope();
            match (scope.values.get(name.text), owner) {
                (Some(&def), OperandOwner::Instr(user)) => {
                    scope.body.write_operand(user, position, def.into())
                }
                (Some(&def), OperandOwner::Record(record)) => {
                    scope.body.debug.records[record].operands[position] = def.into()
                }
                (None, _) => {
                    return self.report_error(name, format!("`{}` is not defined", name.text));
                }
            }
        }
        Ok(())
    }

    fn parse_next_block(&mut self) -> Result {
        let label = self.peek_token();
        let block = self.get_or_create_block(label);
        if self.get_scope().block.replace(block).is_some() {
            return self.report_expected(label, "a jump to end the block");
        }
        if self.get_scope().body.get_block_data(block).last.is_some() {
            return self.report_error(label, format!("block `{}` is defined twice", label.text));
        }
        self.parse_label(block)
    }

    fn parse_label(&mut self, block: Block) -> Result {
        let label = self.next_token();
        self.get_scope().body.get_block_data_mut(block).annotations = self
            .parse_attributes(Target::Other, Some(label), AnnotationList::NONE)?
            .annotations;
        self.expect_token(":").map(|()| self.skip_line_ends())
    }

    fn parse_local_variable(&mut self) -> Result {
        let first = self.next_token();
        let name = self.expect_kind(Kind::Local, "a name such as `%sum`")?;
        self.expect_token(":")?;
        let pending = self.parse_variable(StorageClass::Function)?;
        let annotations = self
            .parse_attributes(Target::Other, Some(name), AnnotationList::NONE)?
            .annotations;
        let var = self.module.globals.push_variable(
            pending.op,
            pending.ty,
            &pending.operands,
            annotations,
        );
        self.source_offsets
            .push((ErrorLocation::Decl(var.into()), first.offset));
        let variable_deref = self.get_or_create_variable_deref(var);
        self.get_scope().body.get_data_mut(variable_deref).loc = self.get_current_loc();
        self.define_value(name, variable_deref)
            .and(self.expect_line_end())
    }
}
