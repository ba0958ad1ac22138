//! Enums whose variants a user chooses by name.

/// What a front end needs to offer such an enum.
pub trait Choice: Copy + 'static {
    /// Every variant, in the order of its declaration.
    const ALL: &'static [Self];

    /// The word that users type, and that JSON and checkpoints hold.
    fn name(self) -> &'static str;

    /// One line of help.
    fn description(self) -> &'static str;
}

/// Declares an enum whose variants are written `Variant = "name"`, each below one line of
/// documentation. It gets [`Choice`], `Display` and serde's traits, all with those names.
macro_rules! choices {
    (
        $(#[$attribute:meta])*
        pub enum $choice:ident {
            $(#[doc = $description:literal] $(#[$default:ident])? $variant:ident = $name:literal,)+
        }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        pub enum $choice {
            $(#[doc = $description] $(#[$default])? #[serde(rename = $name)] $variant,)+
        }

        impl $crate::choice::Choice for $choice {
            const ALL: &'static [Self] = &[$(Self::$variant),+];

            fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }

            fn description(self) -> &'static str {
                match self {
                    $(Self::$variant => $description.trim(),)+
                }
            }
        }

        impl std::fmt::Display for $choice {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad($crate::choice::Choice::name(*self))
            }
        }
    };
}

pub(crate) use choices;
