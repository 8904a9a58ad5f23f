//! Updates debug information. These edits record no effects.

use super::Editor;
use crate::effects::Contract;
use crate::ir::{
    DebugOp, DebugRecord, DeclFlags, Globals, Instr, Loc, Location, Meta, Operand, Type, Value,
};
use shadewright_macros::edits;
use shadewright_ops::Op;
use smallvec::SmallVec;

#[edits]
impl<C: Contract> Editor<'_, C> {
    /// Records that the source variable of `declaration` has `value` from just before `before` on.
    #[effects(declare)]
    pub fn add_debug_value(&mut self, declaration: &DebugRecord, value: Value, before: Instr) {
        let mut operands = declaration.operands.clone();
        operands[1] = Operand::from_small_literal(DebugOp::VALUE.0);
        operands[DebugRecord::VALUE_INDEX] = value.into();
        // The variable is only in scope where it was declared, wherever the store has moved.
        let globals = &mut self.state.module.globals;
        let scope = globals.get_location(declaration.loc).scope;
        let loc = globals.add_location(Location {
            scope,
            ..globals.get_location(self.state.body.get_loc(before))
        });
        self.state.body.debug.records.push(DebugRecord {
            before,
            loc,
            operands,
        });
    }

    /// Records that the `index`th member or element of the source variable of `declaration` is
    /// stored at `address`.
    #[effects(declare)]
    pub fn add_debug_fragment(
        &mut self,
        declaration: &DebugRecord,
        index: u32,
        address: Instr,
    ) -> DebugRecord {
        let mut fragment = declaration.clone();
        fragment.operands[DebugRecord::VALUE_INDEX] = address.into();
        fragment
            .operands
            .push(self.state.get_globals_mut().intern_uint(index).into());
        self.state.body.debug.records.push(fragment.clone());
        fragment
    }
}

/// Rewrites the locations of inlined code so that their scopes record the call site.
#[derive(Debug)]
pub(super) struct CallSite {
    call: Option<Loc>,
    /// The last input location and its result: adjacent instructions usually share a location.
    last: Option<(Option<Loc>, Option<Loc>)>,
    /// Scope markers and inlined-at records, with their rewritten copies.
    rewritten: Vec<(Option<Meta>, Meta)>,
}

impl CallSite {
    pub(super) fn new(call: Option<Loc>) -> Self {
        Self {
            call,
            last: None,
            rewritten: Vec::new(),
        }
    }

    #[inline]
    pub(super) fn map_location(&mut self, globals: &mut Globals, loc: Option<Loc>) -> Option<Loc> {
        match self.last {
            _ if loc.is_none() => self.call,
            Some((cached_input, result)) if cached_input == loc => result,
            _ => {
                let location = globals.get_location(loc);
                let result = match location.scope {
                    Some(scope) => {
                        let scope = self.rewrite_scope(globals, scope);
                        globals.add_location(Location { scope, ..location })
                    }
                    None => loc,
                };
                self.last = Some((loc, result));
                result
            }
        }
    }

    fn find_rewritten(&self, original: Option<Meta>) -> Option<Meta> {
        self.rewritten
            .iter()
            .rev()
            .find(|&&(key, _)| key == original)
            .map(|&(_, rewritten)| rewritten)
    }

    /// A `DebugScope` is `set, number, scope, inlined at?`, and a `DebugInlinedAt` is `set, number,
    /// line, scope, inlined at?`. The call site is appended to the end of that chain.
    fn rewrite_scope(&mut self, globals: &mut Globals, marker: Meta) -> Option<Meta> {
        let count_required_operands = |link| if link == marker { 3 } else { 4 };
        let mut chain: SmallVec<Meta, 4> = SmallVec::new();
        let mut current = Some(marker);
        while let Some(link) = current
            && self.find_rewritten(current).is_none()
        {
            chain.push(link);
            current = globals
                .get_operands(link)
                .get(count_required_operands(link))
                .and_then(|next| next.as_meta())
                .filter(|&next| next < link);
        }
        let mut outer = self
            .find_rewritten(current)
            .or_else(|| self.add_inlined_at(globals))?;
        for &link in chain.iter().rev() {
            let mut operands: SmallVec<Operand, 5> = globals
                .get_operands(link)
                .get(..count_required_operands(link))?
                .into();
            operands.push(outer.into());
            outer = Meta(globals.push_decl(Op::ExtInst, Type::VOID, &operands, 0).0);
            globals
                .get_data_mut(outer)
                .flags
                .set(DeclFlags::MARKER, link == marker);
            self.rewritten.push((Some(link), outer));
        }
        Some(outer)
    }

    fn add_inlined_at(&mut self, globals: &mut Globals) -> Option<Meta> {
        let call = globals.get_location(self.call);
        let scope: SmallVec<Operand, 4> = globals.get_operands(call.scope?).into();
        let get_operand =
            |marker: Option<Meta>, position| globals.get_operands(marker?).get(position).copied();
        let span_line = get_operand(call.span, 3)
            .and_then(|line| globals.get_bits(line.as_constant()?))
            .map(|line| line as u32);
        let line = span_line
            .or_else(|| globals.get_literal_word(get_operand(call.line, 1)?))
            .unwrap_or(0);
        let line = if globals.is_non_semantic_set(scope[0].as_meta()?) {
            globals.intern_uint(line).into()
        } else {
            globals.encode_literal(line)
        };
        let mut operands: SmallVec<Operand, 5> = SmallVec::from([
            scope[0],
            Operand::from_small_literal(DebugOp::INLINED_AT.0),
            line,
        ]);
        operands.extend(&scope[2..]);
        let record = Meta(globals.push_decl(Op::ExtInst, Type::VOID, &operands, 0).0);
        self.rewritten.push((None, record));
        Some(record)
    }
}
