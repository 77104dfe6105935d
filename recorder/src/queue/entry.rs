//! What a page holds, packed into one or two words. This never leaves the process.

use statescope_core::{Record, with_records};
use statescope_trace::MachineId;
use statescope_trace::format::Bits;

use super::stamp::ShortFrame;

/// A tag in the lowest seven bits, and from the second byte on its fields. The page has the bit between.
#[derive(Clone, Copy)]
pub(crate) struct Entry(pub(super) u128);

pub(super) enum Content {
    Record(Record),
    /// Whose entries follow.
    Turn(Turn),
    /// The page's next parcel.
    Parcel,
    Depart,
}

/// Begins a run of entries by one machine, in one frame, on one page.
#[derive(Clone, Copy)]
pub(super) struct Turn {
    pub machine: MachineId,
    /// Counts the machine's turns in the epoch, which orders them when it moves between threads.
    pub number: u32,
    pub frame: ShortFrame,
    pub epoch: u16,
}

// Records have the tags that they have in a trace, which are above these.
const TURN: u8 = 0;

const PARCEL: u8 = 2;
const DEPART: u8 = 3;

impl Entry {
    pub const PARCEL: Self = Self(PARCEL as u128);
    pub const DEPART: Self = Self(DEPART as u128);

    #[inline(always)]
    pub(super) fn turn(Turn { machine, number, frame, epoch }: Turn) -> Self {
        // The byte of padding keeps each field within one word.
        Packer::new(TURN).put(0_u8).put(epoch).put(frame.0).put(machine.0).put(number).entry
    }

    #[inline(always)]
    pub(super) fn open(self) -> Option<Content> {
        let mut from = Unpacker(self.0);
        Some(match from.take::<u8>()? {
            TURN => {
                let (_, epoch, frame) = (from.take::<u8>(), from.take()?, ShortFrame(from.take()?));
                Content::Turn(Turn { epoch, frame, machine: MachineId(from.take()?), number: from.take()? })
            }
            PARCEL => Content::Parcel,
            DEPART => Content::Depart,
            tag => Content::Record(unpack(tag, from)?),
        })
    }
}

macro_rules! entries {
    ($($tag:literal $_word:literal $name:ident { $($field:ident $_key:literal),* })*) => {
        impl From<Record> for Entry {
            // Callers name the variant, so inlining leaves a few shifts.
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn from(record: Record) -> Self {
                match record {
                    $(Record::$name { $($field),* } => Packer::new($tag)$(.put($field))*.entry,)*
                    _ => unreachable!("the table has every record"),
                }
            }
        }

        #[inline(always)]
        fn unpack(tag: u8, mut from: Unpacker) -> Option<Record> {
            Some(match tag {
                $($tag => Record::$name { $($field: from.take()?),* },)*
                _ => return None,
            })
        }
    };
}

with_records!(entries);

struct Packer {
    entry: Entry,
    used: u32,
}

impl Packer {
    #[inline(always)]
    fn new(tag: u8) -> Self {
        Self { entry: Entry(tag.into()), used: u8::BITS }
    }

    #[inline(always)]
    fn put<T: Bits>(self, field: T) -> Self {
        Self { entry: Entry(self.entry.0 | field.to_bits() << self.used), used: self.used + T::BITS }
    }
}

struct Unpacker(u128);

impl Unpacker {
    #[inline(always)]
    fn take<T: Bits>(&mut self) -> Option<T> {
        let bits = self.0 & ((1 << T::BITS) - 1);
        self.0 >>= T::BITS;
        T::from_bits(bits)
    }
}
