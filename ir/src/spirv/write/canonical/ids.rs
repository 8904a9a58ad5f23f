//! Ids that are derived from content.
//!
//! Code is partitioned into regions at points that depend only on the nearby opcodes. The upper
//! bytes of an id identify its region, so an insertion renumbers nothing outside one region. The
//! low byte is derived from the opcode, which makes it predictable. Types have no influence, since
//! variants often differ only in those.

use super::binary::{Binary, Instruction};
use super::content::{Content, combine_hash, hash_instruction};
use shadewright_ops::{Op, StorageClass};

/// Types and variables hash to the first range of this many ids, and constants to the second, so that the many
/// constants of one variant do not displace its types.
const DECLARATION_RANGE: u32 = 1024;
/// The ids of a region differ in one byte.
const IDS_PER_REGION: u32 = 256;
const FIRST_REGION: u32 = 2 * DECLARATION_RANGE / IDS_PER_REGION;
/// Regions hash to this many numbers, so that the ids of most modules fit two bytes.
const REGION_RANGE: u32 = 224;
/// The code after this many regions gets the unused ids in order, which limits the id bound.
const MAX_REGION_COUNT: u32 = 1024;
/// On average, one in this many instructions may start a region.
const BOUNDARY_PERIOD: u64 = 32;
/// The number of opcodes whose hash decides whether a region starts, and its number.
const BOUNDARY_WINDOW: usize = 6;
/// The number of results in a region: enough to amortize a new upper byte, and few enough for short probe sequences.
const REGION_LENGTHS: std::ops::Range<u32> = 8..160;

/// The new id of each old one. `order` is the new order of the instructions.
pub(super) fn assign_ids(binary: &Binary<'_>, order: &[usize], content: &Content) -> Vec<u32> {
    let mut new_ids = vec![0; binary.get_id_bound()];
    let mut allocator = IdAllocator::default();
    let mut keys = vec![0; binary.get_id_bound()];
    let declarations = order[..binary.declarations.end]
        .iter()
        .map(|&index| &binary.instructions[index]);
    for declaration in declarations.filter(|instruction| instruction.result_id != 0) {
        let id = declaration.result_id as usize;
        keys[id] = compute_declaration_key(binary, declaration, &keys, content.slots[id]);
        let first_id = match declaration.op {
            Op::Constant | Op::ConstantComposite => DECLARATION_RANGE,
            _ => 1,
        };
        new_ids[id] = allocator.allocate_id(first_id + reduce_hash(keys[id], DECLARATION_RANGE));
    }

    let code = &binary.instructions[binary.declarations.end..];

    let mut regions = RegionSequence::default();
    for (index, instruction) in code
        .iter()
        .enumerate()
        .filter(|(_, instruction)| instruction.result_id != 0)
    {
        let window = code[index..].iter().take(BOUNDARY_WINDOW);
        let window_hash = window.fold(0, |hash, next| combine_hash(hash, next.op as u64));
        let opcode_hash = combine_hash(instruction.op as u64, 0);
        let preferred_id = match regions.advance(instruction.op, window_hash) {
            Some(region) => region * IDS_PER_REGION + reduce_hash(opcode_hash, IDS_PER_REGION),
            None => 1,
        };
        new_ids[instruction.result_id as usize] = allocator.allocate_id(preferred_id);
    }
    new_ids
}

fn reduce_hash(hash: u64, range: u32) -> u32 {
    (hash % u64::from(range)) as u32
}

/// The hash that selects the id of a declaration. It omits the members of structs and the types of bound variables,
/// which differ between variants whose code is otherwise equal.
fn compute_declaration_key(
    binary: &Binary<'_>,
    declaration: &Instruction,
    keys: &[u64],
    slot: u64,
) -> u64 {
    let hash = match (declaration.op, binary.get_words(declaration)) {
        (Op::Variable, &[_, _, class, ..])
            if slot != 0 || class == StorageClass::PushConstant.0 =>
        {
            combine_hash(Op::Variable as u64, class.into())
        }
        (Op::TypeStruct, _) => combine_hash(Op::TypeStruct as u64, 0),
        _ => hash_instruction(binary, declaration, keys),
    };
    // The second round mixes the upper bits of `slot` into the lowest ones.
    combine_hash(combine_hash(hash, slot), 0)
}

#[derive(Default)]
struct RegionSequence {
    allocator: IdAllocator,
    current_region: u32,
    current_length: u32,
    region_count: u32,
}

impl RegionSequence {
    /// The region of the next instruction with a result, unless there are too many regions.
    fn advance(&mut self, op: Op, window_hash: u64) -> Option<u32> {
        let is_boundary = self.current_length >= REGION_LENGTHS.start
            && (window_hash >> 32).is_multiple_of(BOUNDARY_PERIOD);
        if is_boundary || op == Op::Function || self.current_length >= REGION_LENGTHS.end {
            // Small shaders are one region, so a fixed number for the first region lets them share
            // more bytes.
            let offset = if self.region_count == 0 {
                0
            } else {
                reduce_hash(window_hash, REGION_RANGE)
            };
            self.current_region = self.allocator.allocate_id(FIRST_REGION + offset);
            self.current_length = 0;
            self.region_count += 1;
        }
        self.current_length += 1;
        (self.region_count <= MAX_REGION_COUNT).then_some(self.current_region)
    }
}

/// A union-find structure over the allocated ids, which finds the next free one in nearly constant time.
#[derive(Default)]
struct IdAllocator {
    /// For an allocated id, a greater id with no free id in between; zero for a free id.
    next_candidates: Vec<u32>,
}

impl IdAllocator {
    /// Allocates the least free id from `preferred_id` on.
    fn allocate_id(&mut self, preferred_id: u32) -> u32 {
        let mut id = preferred_id;
        while let Some(&next) = self
            .next_candidates
            .get(id as usize)
            .filter(|&&next| next != 0)
        {
            id = next;
        }
        if self.next_candidates.len() <= id as usize {
            self.next_candidates.resize(id as usize + 1, 0);
        }
        let mut visited = preferred_id;
        while visited != 0 {
            visited = std::mem::replace(&mut self.next_candidates[visited as usize], id + 1);
        }
        id
    }
}
