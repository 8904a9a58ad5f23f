//! The macros that define the typed enumerations and masks.

macro_rules! enumeration {
    ($name:ident: $($enumerant:ident = $value:literal,)*) => {
        #[doc = concat!("SPIR-V's `", stringify!($name), "` operand. Its constants can be used as patterns.")]
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        #[allow(non_upper_case_globals)]
        impl $name {
            $(pub const $enumerant: $name = $name($value);)*

            /// The grammar's description of this operand.
            pub const KIND: crate::OperandKind = crate::OperandKind::$name;

            /// Whether the grammar has this value, or for a mask each of its bits.
            #[inline]
            pub fn is_known(self) -> bool {
                self.0 == 0 || Self::KIND.is_known_value(self.0)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{}", Self::KIND.display_value(self.0))
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }
    };
}

macro_rules! mask {
    ($name:ident: $($enumerants:tt)*) => {
        enumeration! { $name: $($enumerants)* }

        impl $name {
            /// Whether every bit of `other` is set.
            #[inline]
            pub const fn contains(self, other: $name) -> bool {
                self.0 & other.0 == other.0
            }

            /// Whether any bit of `other` is set.
            #[inline]
            pub const fn intersects(self, other: $name) -> bool {
                self.0 & other.0 != 0
            }
        }

        impl std::ops::BitOr for $name {
            type Output = $name;

            #[inline]
            fn bitor(self, other: $name) -> $name {
                $name(self.0 | other.0)
            }
        }
    };
}

pub(crate) use {enumeration, mask};
