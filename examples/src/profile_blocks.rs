use serde::Serialize;
use shadewright::prelude::*;

/// The set and binding of the counter buffer, and the block that each of its 32-bit words counts.
#[derive(Debug, PartialEq, Serialize)]
pub struct CounterLayout {
    pub set: u32,
    pub binding: u32,
    pub counters: Vec<Counter>,
}

/// The block whose executions one word counts.
#[derive(Debug, PartialEq, Serialize)]
pub struct Counter {
    pub function: Option<String>,
    /// The index of the block in program order.
    pub block: usize,
}

/// Counts the executions of every block in a new storage buffer, and returns its layout.
#[module_pass]
pub fn profile_blocks(
    b: &mut Editor,
    /// The descriptor set of the buffer, which takes the binding after the last one of that set.
    #[option(default = 0)]
    set: u32,
) -> Result<CounterLayout, Diagnostic> {
    let globals = b.get_globals();
    let binding = globals
        .iter_variables()
        .filter(|&var| {
            globals.get_decoration_word(var, None, Decoration::DescriptorSet) == Some(set)
        })
        .filter_map(|var| globals.get_decoration_word(var, None, Decoration::Binding))
        .max()
        .map_or(Some(0), |last| last.checked_add(1))
        .ok_or("the set has no binding left")?;
    // Under the Vulkan memory model, the scope `Device` needs a further feature.
    let scope = if globals.get_header().memory_model == MemoryModel::Vulkan {
        Scope::QueueFamily
    } else {
        Scope::Device
    };
    let uint = b.intern_int_type(32, false);
    let buffer = b.add_storage_buffer(
        set,
        binding,
        &[b.intern_type(Op::TypeRuntimeArray, &[uint.into()])],
    );
    let [scope, relaxed, one] = [scope.0, 0, 1].map(|word| Operand::from(b.intern_uint(word)));
    let mut counters = Vec::new();
    for func in b.collect_functions() {
        b.enter(func);
        let index = b.block_index().clone();
        for &block in index
            .order()
            .iter()
            .filter(|&&block| index.is_reachable(block))
        {
            b.set_cursor_at_start(block);
            let counter = b.deref_constituent(
                b.deref_member(b.deref_resource(buffer), 0),
                counters.len() as u32,
            );
            b.build_instr(Op::AtomicIAdd, uint, &[counter.into(), scope, relaxed, one]);
            counters.push(Counter {
                function: b.get_globals().get_name(func),
                block: index.get_index(block),
            });
        }
    }
    Ok(CounterLayout {
        set,
        binding,
        counters,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use shadewright::testing::{Test, expect};

    const SOURCE: &str = r#"
        EntryPoint Fragment, @main, "main", @x
        ExecutionMode @main, OriginUpperLeft
        var @x: Input f32 [Location 0]
        fn @main() {
          %x = Load @x
          Return
        }"#;

    #[test]
    fn counts_each_block_and_returns_the_layout() {
        Test::new(&profile_blocks, SOURCE)
            .unverified()
            .gives(expect![[r#"
                EntryPoint Fragment, @main, "main", @x
                ExecutionMode @main, OriginUpperLeft

                @0 = array<u32> [ArrayStride 4]
                @1 = struct {
                  @0 [Offset 0],
                } [BufferBlock]

                var @x: Input f32 [Location 0]
                var @2: Uniform @1 [DescriptorSet 0, Binding 0]

                fn @main() {
                  %0: ptr<Uniform, @0> = DerefStruct @2, 0
                  %1: ptr<Uniform, u32> = DerefArray %0, 0u
                  %2: u32 = AtomicIAdd %1, 1u, 0u, 1u
                  %x: f32 = Load @x
                  Return
                }
            "#]]);
        let module = Test::new(&profile_blocks, SOURCE).unverified().output();
        let counters = vec![Counter {
            function: Some("main".into()),
            block: 0,
        }];
        assert_eq!(
            module.get_result(&profile_blocks),
            Some(&CounterLayout {
                set: 0,
                binding: 0,
                counters
            })
        );
    }
}
