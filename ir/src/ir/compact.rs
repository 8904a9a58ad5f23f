//! Compaction: rebuilding a function in program order and without removed code, for the cache
//! locality of traversals.

use super::{Block, Body, Globals, Handle, Instr, Operand, Table, Unpacked};
use shadewright_ops::Op;

/// A smaller function fits the CPU cache in any layout.
const MIN_INSTR_COUNT: usize = 2048;

/// The numbers that handles would have without any compaction, so that a diff can match them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Serials {
    retained: Vec<u32>,
    /// The number of the first handle that was created after the last compaction.
    next: u32,
}

impl Serials {
    pub(crate) fn get_serial(&self, handle: impl Handle) -> u32 {
        self.get_serial_at_index(handle.index())
    }

    fn get_serial_at_index(&self, index: usize) -> u32 {
        self.retained
            .get(index)
            .copied()
            .unwrap_or_else(|| self.next + (index - self.retained.len()) as u32)
    }

    fn with_retained(
        &self,
        retained: impl Iterator<Item = impl Handle>,
        capacity: usize,
    ) -> Serials {
        Serials {
            retained: retained.map(|handle| self.get_serial(handle)).collect(),
            next: self.get_serial_at_index(capacity),
        }
    }
}

impl Body {
    /// Whether compaction is profitable: the function is large and over a third of its instructions
    /// are removed.
    #[inline]
    pub(crate) fn is_sparse(&self) -> bool {
        self.get_instr_capacity() >= MIN_INSTR_COUNT
            && 3 * self.instr_count() < 2 * self.get_instr_capacity()
            && !self.may_contain_op(Op::Register)
    }

    /// Assigns a new handle to every instruction and block. The function must be pruned, and
    /// `order` lists its blocks in program order.
    pub(crate) fn compact_arenas(&mut self, globals: &mut Globals, order: &[Block]) {
        let mut compacted = Body {
            func: self.func,

            ..Body::default()
        };
        compacted.dropped_count =
            self.dropped_count + self.get_instr_capacity() - self.instr_count();
        let operand_count: usize = self
            .iter_all_instrs()
            .map(|instr| self.get_operands(instr).len())
            .sum();
        compacted.reserve(
            self.instr_count() * 5 / 4,
            operand_count * 5 / 4,
            order.len(),
        );
        let mut blocks = Table::<Block, Option<Block>>::with_value(self.get_block_capacity(), None);
        for &old in order {
            blocks[old] = Some(compacted.create_block());
        }
        compacted.block_serials = self
            .block_serials
            .with_retained(order.iter().copied(), self.get_block_capacity());
        compacted.instr_serials = self.instr_serials.with_retained(
            order.iter().flat_map(|&old| self.instrs(old)),
            self.get_instr_capacity(),
        );
        let map_block = |old: Block| blocks[old].expect("`order` lists every block");

        let mut instrs = Table::<Instr, Option<Instr>>::with_value(self.get_instr_capacity(), None);
        let map_operand =
            |instrs: &Table<Instr, Option<Instr>>, operand: Operand| match operand.unpack() {
                Unpacked::Instr(old) => instrs[old].map(Operand::from),
                Unpacked::Block(old) => Some(map_block(old).into()),
                _ => Some(operand),
            };
        let mut operands = Vec::new();
        let mut loop_phis = Vec::new();
        for &old in order {
            for instr in self.instrs(old) {
                operands.clear();
                for (position, &operand) in self.get_operands(instr).iter().enumerate() {
                    operands.push(map_operand(&instrs, operand).unwrap_or_else(|| {
                        loop_phis.push((
                            Instr::from_index(compacted.get_instr_capacity()),
                            position,
                            operand,
                        ));
                        Operand::from_small_literal(0)
                    }));
                }
                instrs[instr] = Some(compacted.append_instr(
                    map_block(old),
                    self.get_data(instr).clone(),
                    &operands,
                ));
            }
            let mut targets = self.get_successors(old);
            targets
                .iter_mut()
                .for_each(|target| *target = map_block(*target));
            compacted.write_edges(map_block(old), &targets);
            compacted.write_merge(map_block(old), self.get_merge(old).map_blocks(map_block));
            compacted.get_block_data_mut(map_block(old)).annotations =
                self.get_block_annotations(old);
        }
        for (phi, position, operand) in loop_phis {
            debug_assert_eq!(compacted.get_op(phi), Op::Phi);
            compacted.write_operand(
                phi,
                position,
                map_operand(&instrs, operand).expect("every use has a definition"),
            );
        }

        compacted.variable_derefs = self
            .iter_variable_derefs()
            .filter_map(|(var, deref)| Some((var, instrs[deref]?)))
            .collect();
        let make_undef = |removed| {
            Some(self.get_result_type(removed))
                .filter(|&ty| globals.is_non_opaque_type(ty))
                .map(|ty| globals.intern_undef(ty).into())
        };
        compacted.debug.records = self.resolve_debug_records(make_undef);
        compacted.debug.records.retain_mut(|record| {
            let mut remap_operand = |operand: &mut Operand| {
                map_operand(&instrs, *operand)
                    .map(|compacted| *operand = compacted)
                    .is_some()
            };
            record.operands.iter_mut().all(&mut remap_operand)
                && instrs[record.before]
                    .map(|compacted| record.before = compacted)
                    .is_some()
        });
        // Consumers keep indices into the journals, so a removed instruction is replaced with a
        // placeholder that is cheap to revisit.
        let placeholder = compacted.get_jump(compacted.get_entry_block());
        compacted.journal = std::mem::take(&mut self.journal);
        for list in [
            &mut compacted.journal.changed,
            &mut compacted.journal.lost_uses,
        ] {
            list.iter_mut()
                .for_each(|instr| *instr = instrs[*instr].unwrap_or(placeholder));
        }
        *self = compacted;
    }
}
