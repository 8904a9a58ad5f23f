//! Finding passes by name.

use super::PassInfo;
use super::order::Message;

/// The entry that each pass attribute emits for the linker to collect.
pub struct LinkedPass(pub &'static PassInfo);

inventory::collect!(LinkedPass);

/// An error in building a [`Registry`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RegistryError {
    /// Two passes have the same name.
    #[error("two passes are called `{name}`: one in `{first}` and one in `{second}`")]
    #[allow(missing_docs)]
    Duplicate {
        name: &'static str,
        first: &'static str,
        second: &'static str,
    },
    /// A crate that should have passes has none.
    #[error("the crate `{0}` has no passes")]
    NoPasses(&'static str),
}

/// Passes with distinct names, sorted by name.
#[derive(Clone, Debug)]
pub struct Registry(Vec<&'static PassInfo>);

impl Registry {
    /// A registry of `passes`. [`registry!`](crate::registry) checks their names at compile time instead.
    pub fn new(
        passes: impl IntoIterator<Item = &'static PassInfo>,
    ) -> Result<Registry, RegistryError> {
        let mut passes: Vec<_> = passes.into_iter().collect();
        passes.sort_unstable_by_key(|pass| (pass.name, pass.module));
        passes.dedup();
        match passes
            .array_windows()
            .find(|[first, second]| first.name == second.name)
        {
            Some([first, second]) => Err(RegistryError::Duplicate {
                name: first.name,
                first: first.module,
                second: second.module,
            }),
            None => Ok(Registry(passes)),
        }
    }

    /// Every pass that is linked into the program, which must include some from each of `crates`.
    ///
    /// Rust links only the crates that the program names, so call this through [`linked!`](crate::linked).
    pub fn from_linked(crates: &[&'static str]) -> Result<Registry, RegistryError> {
        let registry = Registry::new(
            inventory::iter::<LinkedPass>
                .into_iter()
                .map(|linked| linked.0),
        )?;
        match crates
            .iter()
            .find(|&&name| registry.0.iter().all(|pass| pass.get_crate_name() != name))
        {
            Some(name) => Err(RegistryError::NoPasses(name)),
            None => Ok(registry),
        }
    }

    /// The pass with this name.
    pub fn get(&self, name: &str) -> Option<&'static PassInfo> {
        self.0
            .binary_search_by_key(&name, |pass| pass.name)
            .ok()
            .map(|position| self.0[position])
    }

    /// The passes, sorted by name.
    pub fn get_passes(&self) -> &[&'static PassInfo] {
        &self.0
    }
}

/// The error message for two passes with the same name, if there are any.
pub const fn find_duplicate(mut passes: &[&PassInfo]) -> Option<Message> {
    while let [pass, later @ ..] = passes {
        let mut others = later;
        while let [other, rest @ ..] = others {
            if pass
                .get_metadata()
                .name
                .eq_ignore_ascii_case(other.get_metadata().name)
            {
                return Some(Message::new(&[
                    "two passes of this registry are called `",
                    pass.get_metadata().name,
                    "`",
                ]));
            }
            others = rest;
        }
        passes = later;
    }
    None
}

/// The [`Registry`] of every linked pass: `Result<Registry, RegistryError>`.
///
/// Name each other crate whose passes you need, as in `linked!(my_passes)`. That makes Rust link
/// the crate, and it is an error if none of its passes is linked.
#[macro_export]
macro_rules! linked {
    ($($name:ident),* $(,)?) => {{
        $(use $name as _;)*
        $crate::pass::Registry::from_linked(&[$(stringify!($name)),*])
    }};
}

/// The [`Registry`] of exactly these passes, from a static list that involves no linker.
///
/// Two passes with the same name are a compile error.
#[macro_export]
macro_rules! registry {
    ($($pass:path),* $(,)?) => {{
        const PASSES: &[&$crate::pass::PassInfo] = &[$($pass.get_info()),*];
        const _: () = if let Some(message) = $crate::pass::generated::find_duplicate(PASSES) {
            panic!("{}", message.as_str())
        };
        $crate::pass::Registry::new(PASSES.iter().copied()).expect("the names were checked at compile time")
    }};
}

#[doc(hidden)]
#[macro_export]
macro_rules! register {
    ($pass:ident) => {
        $crate::support::inventory::submit!($crate::pass::generated::LinkedPass($pass.get_info()));
    };
}
