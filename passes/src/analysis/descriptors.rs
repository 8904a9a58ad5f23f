//! The bindings and types of descriptors.

use crate::analysis::resource_types::get_array_element;
use crate::prelude::*;
use std::fmt;
use std::str::FromStr;

/// The `DescriptorSet` and `Binding` of a variable. As text, it is `SET:BINDING`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DescriptorBinding {
    /// The descriptor set.
    pub set: u32,
    /// The binding number within the set.
    pub binding: u32,
}

impl DescriptorBinding {
    /// The binding of `var`, if it has both decorations.
    pub fn from_variable(globals: &Globals, var: Var) -> Option<Self> {
        Some(Self {
            set: globals.get_decoration_word(var, None, Decoration::DescriptorSet)?,
            binding: globals.get_decoration_word(var, None, Decoration::Binding)?,
        })
    }
}

impl fmt::Display for DescriptorBinding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.set, self.binding)
    }
}

/// A list of bindings. As text, it is space-separated `SET:BINDING` pairs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DescriptorBindings(pub Vec<DescriptorBinding>);

impl FromStr for DescriptorBindings {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse_binding =
            |pair| parse_number_pair(pair).map(|(set, binding)| DescriptorBinding { set, binding });
        text.split_whitespace()
            .map(parse_binding)
            .collect::<Result<_, _>>()
            .map(Self)
    }
}

/// Parses two colon-separated numbers.
pub(crate) fn parse_number_pair(text: &str) -> Result<(u32, u32), String> {
    text.split_once(':')
        .and_then(|(first, second)| first.parse().ok().zip(second.parse().ok()))
        .ok_or_else(|| {
            format!(
                "expected two numbers such as `0:1`, found `{}`",
                text.escape_debug()
            )
        })
}

/// The type inside all array dimensions of `ty`.
pub fn strip_arrays(globals: &Globals, mut ty: Type) -> Type {
    while let Some(element) = get_array_element(globals, ty) {
        ty = element;
    }
    ty
}

/// Whether `ty`, as the type of a descriptor variable or of an element of one, is a struct of several descriptors,
/// as HLSL has, and not one buffer.
pub fn is_descriptor_struct(globals: &Globals, ty: Type) -> bool {
    let is_layout = |annotation: Annotation<'_>| {
        matches!(
            annotation.get_decoration(),
            Some(Decoration::Offset | Decoration::Block | Decoration::BufferBlock)
        )
    };
    globals.get_op(ty) == Op::TypeStruct
        && !globals
            .iter_annotations(globals.get_annotations(ty))
            .any(is_layout)
}

/// The name and binding of a descriptor variable, for an error message.
pub fn format_descriptor(globals: &Globals, var: Var) -> String {
    let name = globals
        .get_name(var)
        .map_or("the descriptor".to_string(), |name| {
            format!("`{}`", name.escape_debug())
        });
    match DescriptorBinding::from_variable(globals, var) {
        Some(DescriptorBinding { set, binding }) => {
            format!("{name} (set {set}, binding {binding})")
        }
        None => name,
    }
}
