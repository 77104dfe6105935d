//! The colours of the window and of exported pictures.

use statescope_core::StateId;

/// Siblings have close ids, so close entries have distant hues.
const STATE_HUES: [u32; 11] =
    [0x8b93a1, 0x4f83e0, 0x2fb39a, 0xd9a521, 0xa56be0, 0x55b85a, 0xe0607e, 0x3aa6d9, 0xe07b3c, 0xcf62c4, 0x9bb53a];

/// Whether colours are for a dark or a light background.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum ColourScheme {
    Dark,
    Light,
}

/// A colour, named by its job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colour {
    /// Behind a chart.
    Canvas,
    /// Side panels, and states that have children.
    Panel,
    /// Cards, buttons and leaves.
    Card,
    /// Outlines and separators.
    Border,
    /// Edges with no mark.
    Line,
    /// Names and values.
    Text,
    /// Text that matters less.
    Muted,
    /// Active or chosen.
    Accent,
    /// Behind what is active or chosen.
    AccentFill,
    /// Behind the children of an active state.
    AccentBackground,
    /// Won, consumed, as expected.
    Good,
    /// Behind [`Colour::Good`].
    GoodFill,
    /// Lost, held, changed.
    Warn,
    /// Behind [`Colour::Warn`].
    WarnFill,
    /// False, missing, a mismatch.
    Bad,
    /// Behind [`Colour::Bad`].
    BadFill,
    /// The colour that a state always has.
    State(StateId),
}

impl Colour {
    /// The fill to put behind text in this colour.
    pub const fn background(self) -> Self {
        match self {
            Self::Accent => Self::AccentFill,
            Self::Good => Self::GoodFill,
            Self::Warn => Self::WarnFill,
            Self::Bad => Self::BadFill,
            _ => Self::Card,
        }
    }

    /// Red, green and blue, in sRGB.
    pub const fn rgb(self, scheme: ColourScheme) -> [u8; 3] {
        let (dark, light): (u32, u32) = match self {
            Self::Canvas => (0x141619, 0xffffff),
            Self::Panel => (0x1b1e24, 0xf4f5f7),
            Self::Card => (0x252a33, 0xe9ecf0),
            Self::Border => (0x373e4a, 0xc9cfd8),
            Self::Line => (0x78818f, 0x7d8694),
            Self::Text => (0xe4e7ec, 0x1b2028),
            Self::Muted => (0x9aa3b0, 0x596270),
            Self::Accent => (0x5aa9ff, 0x135fbf),
            Self::AccentFill => (0x233850, 0xd6e7fd),
            Self::AccentBackground => (0x18202b, 0xf2f7fe),
            Self::Good => (0x4cc38a, 0x116e40),
            Self::GoodFill => (0x1f3a31, 0xd7f2e3),
            Self::Warn => (0xf2b24c, 0x8a5400),
            Self::WarnFill => (0x3d3423, 0xfcebc8),
            Self::Bad => (0xff7b7b, 0xb92525),
            Self::BadFill => (0x41252a, 0xfde0e0),
            Self::State(state) => {
                let hue = STATE_HUES[state.0 as usize % STATE_HUES.len()];
                (hue, hue)
            }
        };
        let [_, red, green, blue] = match scheme {
            ColourScheme::Dark => dark,
            ColourScheme::Light => light,
        }
        .to_be_bytes();
        [red, green, blue]
    }
}
