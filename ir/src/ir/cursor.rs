//! Iterating over a block while editing it.

use super::{Block, Body, Instr, View};

/// A position in a block that borrows nothing, so that a pass can edit while it iterates.
///
/// The visited instruction may be replaced, moved or removed. Instructions that are built next to
/// it are not visited, and those that are removed ahead of the cursor are skipped.
#[derive(Clone, Copy, Debug)]
pub struct InstrCursor(Option<Instr>);

impl InstrCursor {
    /// A cursor before the first instruction of `block`, for [`advance`](Self::advance).
    #[inline]
    pub fn at_start(body: View<'_>, block: Block) -> Self {
        Self(Some(body.get_first_instr(block)))
    }

    /// A cursor after the jump of `block`, for [`retreat`](Self::retreat).
    #[inline]
    pub fn at_end(body: View<'_>, block: Block) -> Self {
        Self(Some(body.get_jump(block)))
    }

    /// The next instruction in program order.
    #[inline]
    pub fn advance(&mut self, body: View<'_>) -> Option<Instr> {
        self.move_to_neighbor(&body, Body::get_next_instr)
    }

    /// The next instruction in reverse program order.
    #[inline]
    pub fn retreat(&mut self, body: View<'_>) -> Option<Instr> {
        self.move_to_neighbor(&body, Body::get_prev_instr)
    }

    #[inline]
    fn move_to_neighbor(
        &mut self,
        body: &Body,
        get_neighbor: impl Fn(&Body, Instr) -> Option<Instr>,
    ) -> Option<Instr> {
        loop {
            let instr = self.0?;
            self.0 = get_neighbor(body, instr);
            if !body.is_removed(instr) {
                return Some(instr);
            }
        }
    }
}
