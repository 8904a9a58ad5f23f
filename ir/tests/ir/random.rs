//! Seeded modules with every kind of structured control flow.

use crate::prelude::*;

/// A linear congruential generator.
pub struct Random(pub u64);

impl Random {
    pub fn next_below(&mut self, count: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % count
    }

    pub fn select_item<T: Copy>(&mut self, items: impl IntoIterator<Item = T>) -> Option<T> {
        let items: Vec<T> = items.into_iter().collect();
        (!items.is_empty()).then(|| items[self.next_below(items.len())])
    }
}

struct Generator {
    random: Random,
    text: String,
    last_id: usize,
    block: usize,
    /// The values that dominate the end of the text.
    values: Vec<usize>,
}

pub fn generate_source(seed: u64) -> String {
    let mut generator = Generator {
        random: Random(seed),
        text: String::new(),
        last_id: 2,
        block: 0,
        values: vec![1, 2],
    };
    generator.emit_statements(3, &["Return".to_string()]);
    format!(
        "EntryPoint GLCompute @main \"main\"; var @private: Private u32; var @shared: Workgroup u32
         fn @main() {{; ^0:; %1 = Load @private; %2 = Load @shared; {}Return; }}",
        generator.text
    )
}

pub fn generate_modules(count: u64) -> impl Iterator<Item = Module> {
    (0..count).map(|seed| parse_module(&generate_source(seed)))
}

impl Generator {
    fn allocate_ids<const N: usize>(&mut self) -> [usize; N] {
        [(); N].map(|()| {
            self.last_id += 1;
            self.last_id
        })
    }

    fn emit_line(&mut self, text: String) {
        self.text += &(text + "\n");
    }

    fn start_block(&mut self, block: usize) {
        self.block = block;
        self.emit_line(format!("^{block}:"));
    }

    fn select_value(&mut self) -> usize {
        self.values[self.random.next_below(self.values.len())]
    }

    /// `exits` are the jumps that may leave the construct early.
    fn emit_statements(&mut self, depth: u32, exits: &[String]) {
        for _ in 0..=self.random.next_below(4) {
            let [id] = self.allocate_ids();
            let x = self.select_value();
            let y = self.select_value();
            match self.random.next_below(if depth == 0 { 3 } else { 7 }) {
                0 => self.emit_line(format!("Store @private, %{x}")),
                1 | 2 => {
                    self.emit_line(format!("%{id} = IAdd %{x}, %{y}"));
                    self.values.push(id);
                }
                3 | 4 => {
                    let [then_block, else_block, merge] = self.allocate_ids();
                    self.emit_line(format!("%{id} = ULessThan %{x}, %{y}"));
                    self.emit_line(format!(
                        "BranchConditional %{id}, ^{then_block}, ^{else_block} merge ^{merge}"
                    ));
                    self.emit_arms(&[then_block, else_block], merge, depth, exits);
                }
                5 => {
                    let [first, second, default, merge] = self.allocate_ids();
                    self.emit_line(format!(
                        "Switch %{x}, ^{default}, 1u ^{first}, 2u ^{second} merge ^{merge}"
                    ));
                    self.emit_arms(&[first, second, default], merge, depth, exits);
                }
                _ => self.emit_loop(depth),
            }
        }
    }

    /// The last arm always reaches the merge block.
    fn emit_arms(&mut self, arms: &[usize], merge: usize, depth: u32, exits: &[String]) {
        let outer_value_count = self.values.len();
        let mut sources = String::new();
        for arm in arms {
            self.start_block(*arm);
            self.emit_statements(depth - 1, exits);
            if Some(arm) != arms.last() && self.random.next_below(3) == 0 {
                let exit = exits[self.random.next_below(exits.len())].clone();
                self.emit_line(exit);
            } else {
                sources += &format!(" %{} ^{}", self.select_value(), self.block);
                self.emit_line(format!("Branch ^{merge}"));
            }
            self.values.truncate(outer_value_count);
        }
        let [phi] = self.allocate_ids();
        self.start_block(merge);
        self.emit_line(format!("%{phi} = Phi{sources}"));
        self.values.push(phi);
    }

    fn emit_loop(&mut self, depth: u32) {
        let [header, body, latch, merge, counter, next, test] = self.allocate_ids();
        let preheader = self.block;
        self.emit_line(format!("Branch ^{header}"));
        self.start_block(header);
        self.emit_line(format!(
            "%{counter} = Phi 0u ^{preheader}, %{next} ^{latch}; %{test} = ULessThan %{counter}, 4u"
        ));
        self.emit_line(format!(
            "BranchConditional %{test}, ^{body}, ^{merge} merge ^{merge} continue ^{latch}"
        ));
        self.values.push(counter);
        let outer_value_count = self.values.len();
        self.start_block(body);
        self.emit_statements(
            depth - 1,
            &[
                "Return".to_string(),
                format!("Branch ^{merge}"),
                format!("Branch ^{latch}"),
            ],
        );
        self.values.truncate(outer_value_count);
        self.emit_line(format!(
            "Branch ^{latch}; ^{latch}:; %{next} = IAdd %{counter}, 1u; Branch ^{header}"
        ));
        self.start_block(merge);
    }
}
