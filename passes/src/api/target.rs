//! Target environments.

use crate::ir::Version;
use std::fmt;
use std::str::FromStr;

/// A client API, which is parsed from spirv-opt's name for it: `vulkan1.2`, `spv1.4`, `opengl4.5`.
///
/// It determines only which modules are rejected, since no pass requires a version or a capability
/// that its input did not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TargetEnv {
    name: &'static str,
    newest: Version,
}

/// The environment names, indexed by the newest minor version of SPIR-V that each supports.
const NAMES: [&str; 7] = [
    "spv1.0 vulkan1.0 opengl4.0 opengl4.1 opengl4.2 opengl4.3 opengl4.5",
    "spv1.1",
    "spv1.2",
    "spv1.3 vulkan1.1",
    "spv1.4 vulkan1.1spv1.4",
    "spv1.5 vulkan1.2",
    "spv1.6 vulkan1.3 vulkan1.4",
];

/// The error for a name that does not denote a [`TargetEnv`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{}` is not a shader target environment; expected one of {}", .0.escape_debug(), NAMES.join(" ").replace(' ', ", "))]
pub struct UnknownTargetEnv(String);

impl TargetEnv {
    /// The newest version of SPIR-V that the environment supports.
    pub fn newest_version(self) -> Version {
        self.newest
    }
}

impl FromStr for TargetEnv {
    type Err = UnknownTargetEnv;

    fn from_str(text: &str) -> Result<TargetEnv, UnknownTargetEnv> {
        let find_in_row = |(minor, names): (u8, &'static str)| {
            names
                .split(' ')
                .find(|&name| name == text)
                .map(|name| TargetEnv {
                    name,
                    newest: Version { minor },
                })
        };
        (0..)
            .zip(NAMES)
            .find_map(find_in_row)
            .ok_or_else(|| UnknownTargetEnv(text.to_string()))
    }
}

impl fmt::Display for TargetEnv {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}
