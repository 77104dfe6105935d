//! The fields of records at a fixed width, for a queue within one process. No file holds these.

use statescope_core::Value;

use super::number::Number;
use super::wire::{join_value, split_value};

/// A field of a record as bits. All of one record's fields fit in 120.
pub trait Bits: Sized {
    /// How many it takes.
    const BITS: u32;

    /// Its bits, in the lowest [`BITS`](Self::BITS).
    fn to_bits(self) -> u128;
    /// What the bits stand for, if anything.
    fn from_bits(bits: u128) -> Option<Self>;
}

impl<T: Number> Bits for T {
    const BITS: u32 = u8::BITS * if size_of::<Self>() < 8 { size_of::<Self>() as u32 } else { 8 };

    #[inline(always)]
    fn to_bits(self) -> u128 {
        self.to_number().into()
    }

    #[inline(always)]
    fn from_bits(bits: u128) -> Option<Self> {
        Self::from_number(bits as u64)
    }
}

/// As in a trace, a float that fits 32 bits takes no more, and so a variable's write is one word.
impl Bits for Value {
    const BITS: u32 = u8::BITS + 3 * u32::BITS;

    #[inline(always)]
    fn to_bits(self) -> u128 {
        let (ty, bits) = split_value(self);
        bits << u8::BITS | u128::from(ty)
    }

    #[inline(always)]
    fn from_bits(bits: u128) -> Option<Self> {
        join_value(bits as u8, bits >> u8::BITS)
    }
}
