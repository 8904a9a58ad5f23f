use crate::analysis::components::can_compute_with;
use crate::deref::{Selector, get_constant_index, get_deref_chain};
use crate::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A store to one component of an output vector, or of an element of an array of vectors.
struct ComponentStore {
    vertex: Option<Selector>,
    vector_pointer: Value,
    vector_type: Type,
    component: u32,
    component_count: u32,
}

/// The stores to one variable that nothing has observed or may have overwritten, by vertex and component.
#[derive(Default)]
struct PendingStores {
    stores: FxHashMap<Option<Selector>, [Option<Instr>; 4]>,
    /// The only key of `stores`, if it is not constant.
    dynamic_vertex: Option<Selector>,
}

/// Replaces the stores to all components of an output vector within one block with one store of the vector.
#[function_pass(matches(Store))]
pub fn combine_output_stores(b: &mut Editor) {
    for block in b.iter_all_blocks().collect::<Vec<_>>() {
        let mut pending = FxHashMap::<Var, PendingStores>::default();
        for instr in b.instrs(block).collect::<Vec<_>>() {
            let is_access =
                matches!(b.get_op(instr), Op::Load | Op::Store) && b.is_ordinary_access(instr);
            if !is_access {
                if b.has_side_effects(instr) {
                    pending = FxHashMap::default();
                }
                continue;
            }
            let pointer = b.get_arg(instr, 0);
            if !b.get_modes(pointer).contains(Modes::OUTPUT) {
                continue;
            }
            match (
                b.get_root_variable(pointer),
                decode_component_store(b.as_view(), instr),
            ) {
                (Some(var), Some(store)) => {
                    add_store(b, pending.entry(var).or_default(), instr, &store)
                }
                (Some(var), None) => _ = pending.remove(&var),
                (None, _) => pending = FxHashMap::default(),
            }
        }
    }
}

fn decode_component_store(ir: View<'_>, instr: Instr) -> Option<ComponentStore> {
    let (vertex, component_deref) = match *get_deref_chain(ir, ir.get_arg(instr, 0)) {
        _ if ir.get_op(instr) != Op::Store => return None,
        [component_deref] => (None, component_deref),
        [vertex_deref, component_deref] => (
            Some(Selector::from_deref(ir, vertex_deref)),
            component_deref,
        ),
        _ => return None,
    };
    let vector_pointer = ir.get_arg(component_deref, 0);
    let vector_type = ir
        .get_pointee_type(vector_pointer)
        .filter(|&ty| can_compute_with(ir.globals, ty))?;
    let shape = ir
        .globals
        .get_shape(vector_type)
        .filter(|shape| shape.columns == 1)?;
    Some(ComponentStore {
        vertex,
        vector_pointer,
        vector_type,
        component: get_constant_index(ir, component_deref)?,
        component_count: shape.rows.into(),
    })
}

/// Records `instr`, and combines the stores to its vector if they are now complete.
#[helper]
fn add_store(b: &mut Editor, pending: &mut PendingStores, instr: Instr, store: &ComponentStore) {
    let dynamic_vertex = store
        .vertex
        .filter(|vertex| !matches!(vertex, Selector::Constant(_)));
    if pending.dynamic_vertex != dynamic_vertex {
        // The vertex of `instr` may equal that of any pending store.
        *pending = PendingStores {
            dynamic_vertex,
            ..PendingStores::default()
        };
    }
    let components = pending.stores.entry(store.vertex).or_default();
    components[store.component as usize] = Some(instr);
    let stores: SmallVec<Instr, 4> = components.iter().flatten().copied().collect();
    if stores.len() == store.component_count as usize {
        pending.stores.remove(&store.vertex);
        let values: SmallVec<Value, 4> = stores.iter().map(|&store| b.get_arg(store, 1)).collect();
        b.set_cursor_before(instr);
        b.store(
            store.vector_pointer,
            b.construct(store.vector_type, &values),
        );
        b.remove_instrs(&stores);
    }
}
