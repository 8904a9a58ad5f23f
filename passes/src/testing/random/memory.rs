//! Variables, derefs, stores and calls.

use super::program::{AvailableValue, Generator, MAX_EXECUTION_COUNT, Scope, Stage};
use super::rng::RngExt;
use super::types::*;

#[derive(Clone)]
pub(super) struct Pointer {
    pub name: String,
    pub class: &'static str,
    pub ty: Ty,
    /// Whether it is a whole variable or a parameter, as an argument must be.
    pub is_variable: bool,
}

impl Pointer {
    fn is_writable(&self) -> bool {
        !matches!(self.class, "Input" | "Uniform")
    }
}

impl Generator {
    /// Declares a function variable, which is initialized with high probability.
    pub(super) fn declare_local(&mut self, ty: Ty) -> Pointer {
        let name = self.make_name('%');
        if self.random.is_one_in(3) {
            let initializer = self.generate_constant(ty);
            self.emit_line(format!("var {name}: {ty} = {initializer}"));
        } else {
            self.emit_line(format!("var {name}: {ty}"));
            if !self.random.is_one_in(24) {
                let value = self.generate_value(ty, 1);
                self.emit_line(format!("Store {name}, {value}"));
            }
        }
        Pointer {
            name,
            class: "Function",
            ty,
            is_variable: true,
        }
    }

    pub(super) fn initialize_globals(&mut self) {
        for pointer in self
            .pointers
            .clone()
            .iter()
            .filter(|pointer| matches!(pointer.class, "Workgroup" | "Output"))
        {
            if !self.random.is_one_in(16) {
                let value = self.generate_constant(pointer.ty);
                self.emit_line(format!("Store {}, {value}", pointer.name));
            }
        }
    }

    fn emit_deref(&mut self, parent: &Pointer, index: u32) -> Pointer {
        let expression = match (parent.ty, self.random.next_below(3)) {
            (Ty::Struct(..), _) => format!("DerefStruct {}, {index}", parent.name),
            (ty, 0) => format!(
                "DerefArray {}, {}",
                parent.name,
                self.generate_index(ty.get_element_count())
            ),
            (_, variant) => format!(
                "DerefArray {}, {index}{}",
                parent.name,
                if variant == 1 { 'i' } else { 'u' }
            ),
        };
        let name = self.make_name('%');
        self.emit_line(format!("{name} = {expression}"));
        Pointer {
            name,
            class: parent.class,
            ty: parent.ty.get_element_type(index),
            is_variable: false,
        }
    }

    /// Returns the index of a random element of `composite` whose type contains the type `inner`.
    pub(super) fn pick_element_containing(&mut self, composite: Ty, inner: Ty) -> u32 {
        self.random.pick_element(
            &(0..composite.get_element_count())
                .filter(|&index| composite.get_element_type(index).contains(inner))
                .collect::<Vec<_>>(),
        )
    }

    /// Returns a pointer to a value of type `ty`, derived from an available pointer that satisfies
    /// `predicate`.
    pub(super) fn pick_pointer(
        &mut self,
        ty: Ty,
        predicate: impl Fn(&Pointer) -> bool,
    ) -> Option<Pointer> {
        let roots: Vec<usize> = (0..self.pointers.len())
            .filter(|&index| {
                self.pointers[index].ty.contains(ty) && predicate(&self.pointers[index])
            })
            .collect();
        let root = self.pick_recent(&roots)?;
        let mut pointer = self.pointers[root].clone();
        while pointer.ty != ty {
            let index = self.pick_element_containing(pointer.ty, ty);
            pointer = self.emit_deref(&pointer, index);
        }
        if !pointer.is_variable && self.random.is_one_in(3) {
            self.pointers.push(pointer.clone());
        }
        Some(pointer)
    }

    /// A random writable pointer.
    pub(super) fn pick_destination(&mut self) -> Pointer {
        let roots: Vec<usize> = (0..self.pointers.len())
            .filter(|&index| self.pointers[index].is_writable())
            .collect();
        let root = self.pick_recent(&roots).expect("there are always buffers");
        let mut pointer = self.pointers[root].clone();
        while !pointer.ty.has_implicit_layout()
            || pointer.ty.get_element_count() > 0 && self.random.is_one_in(2)
        {
            let index = self
                .random
                .next_below(pointer.ty.get_element_count() as usize) as u32;
            pointer = self.emit_deref(&pointer, index);
        }
        pointer
    }

    pub(super) fn emit_store(&mut self, pointer: &Pointer) {
        let is_private = |pointer: &Pointer| matches!(pointer.class, "Function" | "Private");
        if is_private(pointer)
            && self.random.is_one_in(10)
            && let Some(source) = self.pick_pointer(pointer.ty, is_private)
        {
            return self.emit_line(format!("CopyMemory {}, {}", pointer.name, source.name));
        }
        let value = self.generate_value(pointer.ty, 2);
        let access = self.pick_memory_operand(pointer);
        self.emit_line(format!("Store {}, {value}{access}", pointer.name));
    }

    /// The text of the memory operand for a load or a store through `pointer`.
    pub(super) fn pick_memory_operand(&mut self, pointer: &Pointer) -> &'static str {
        if pointer.class == "StorageBuffer" && self.random.is_one_in(12) {
            ", Volatile"
        } else {
            ""
        }
    }

    /// Copies one array of integers to another, element by element, and reads an element of the copy.
    pub(super) fn copy_elements(&mut self) {
        let to = self.random.pick_element(&[ROW, ROW, INTS]);
        let from = self.random.pick_element(&[ROW, INTS]);
        let Some(source) = self
            .pick_pointer(from, |_| true)
            .or_else(|| self.pick_pointer(INTS, |_| true))
        else {
            return;
        };
        let target = self
            .pick_pointer(to, Pointer::is_writable)
            .unwrap_or_else(|| self.declare_local(ROW));
        for index in 0..from.get_element_count() {
            let [to, from] = [&target, &source].map(|array| {
                let element = self.make_name('%');
                self.emit_line(format!("{element} = DerefArray {}, {index}u", array.name));
                element
            });
            let value = self.define_value(INT, format!("Load {from}"));
            self.emit_line(format!("Store {to}, {value}"));
        }
        if self.random.is_one_in(3) {
            let other = self.pick_destination();
            self.emit_store(&other);
        }
        let index = self.generate_index(to.get_element_count());
        let element = self.make_name('%');
        self.emit_line(format!("{element} = DerefArray {}, {index}", target.name));
        let value = self.define_value(INT, format!("Load {element}"));
        self.store_result(value, INT);
    }

    pub(super) fn emit_synchronization(&mut self) {
        if self.stage == Stage::Compute && self.random.is_one_in(3) {
            return self.emit_line("ControlBarrier 2u, 2u, 328u");
        }
        let ty = self.random.pick_element(&[INT, UINT]);
        if let Some(pointer) = self.pick_pointer(ty, |pointer| {
            matches!(pointer.class, "StorageBuffer" | "Workgroup")
        }) {
            let op = self.random.pick_element(&[
                "AtomicIAdd",
                "AtomicXor",
                "AtomicExchange",
                "AtomicUMax",
            ]);
            let operand = self.generate_value(ty, 1);
            self.define_value(ty, format!("{op} {}, 1u, 0u, {operand}", pointer.name));
        }
    }

    /// Calls an earlier function, unless that would exceed `MAX_EXECUTION_COUNT`.
    pub(super) fn emit_call(&mut self) {
        let callees_within_budget: Vec<_> = self
            .functions
            .iter()
            .filter(|callee| {
                self.execution_count + callee.execution_count * self.iteration_count
                    <= MAX_EXECUTION_COUNT
            })
            .cloned()
            .collect();
        let Some(callee) = self.pick_recent(&callees_within_budget) else {
            return;
        };
        self.execution_count += callee.execution_count * self.iteration_count;
        let mut operands = vec![callee.name];
        for (ty, is_pointer) in callee.parameters {
            // Parameters must not alias each other.
            let is_valid_argument = |pointer: &Pointer| {
                pointer.is_variable
                    && pointer.class == "Function"
                    && pointer.ty == ty
                    && !operands.contains(&pointer.name)
            };
            let operand = match is_pointer.then(|| self.pick_pointer(ty, is_valid_argument)) {
                None => self.generate_value(ty, 1),
                Some(Some(variable)) => variable.name,
                Some(None) => {
                    let variable = self.declare_local(ty);
                    self.pointers.push(variable.clone());
                    variable.name
                }
            };
            operands.push(operand);
        }
        let expression = format!("FunctionCall {}", operands.join(", "));
        match callee.returns {
            Some(ty) => _ = self.define_value(ty, expression),
            None => self.emit_line(expression),
        }
    }

    /// Adds a random subset of the values and variables defined since `scope` to the result buffer,
    /// so that a wrong value is observable.
    pub(super) fn store_results(&mut self, scope: Scope) {
        for pointer in self
            .pointers
            .clone()
            .iter()
            .skip(scope.pointer_count)
            .filter(|pointer| pointer.is_variable && pointer.class == "Function")
        {
            if !self.random.is_one_in(4) {
                let name = self.define_value(pointer.ty, format!("Load {}", pointer.name));
                self.store_result(name, pointer.ty);
            }
        }
        let new_values: Vec<AvailableValue> = self.values[scope.value_count..].to_vec();
        for _ in 0..2 {
            if let Some(available) = self.pick_recent(&new_values) {
                self.store_result(available.name, available.ty);
            }
        }
    }

    pub(super) fn store_result(&mut self, mut value: String, mut ty: Ty) {
        while ty.get_element_count() > 0 {
            let index = self.random.next_below(ty.get_element_count() as usize) as u32;
            ty = ty.get_element_type(index);
            value = self.define_value(ty, format!("CompositeExtract {value}, {index}"));
        }
        if ty == BOOL {
            value = self.define_value(INT, format!("Select {value}, 3i, 5i"));
            ty = INT;
        }
        let slot = self
            .pick_pointer(ty, |pointer| pointer.name[1..] == *"results")
            .expect("the results contain every scalar type")
            .name;
        let old = self.define_value(ty, format!("Load {slot}"));
        let sum = self.define_value(
            ty,
            format!(
                "{} {old}, {value}",
                if ty == FLOAT { "FAdd" } else { "IAdd" }
            ),
        );
        self.emit_line(format!("Store {slot}, {sum}"));
    }
}
