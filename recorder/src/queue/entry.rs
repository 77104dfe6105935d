//! What a page holds. This never leaves the process.

use std::marker::PhantomData;
use std::sync::Arc;

use statescope_core::{Chart, Record, Snapshot, with_records};
use statescope_trace::format::Bits;
use statescope_trace::{MachineId, SnapshotReason};

use super::state::ShortFrame;

/// A tag in the lowest seven bits, and its fields from the second byte on. The page uses the bit between.
#[derive(Clone, Copy)]
pub(crate) struct Entry(pub(super) u128);

/// An [`Entry`] that is no record, unpacked.
pub(super) enum Control {
    Span(SpanHeader),
    /// Stands for the page's next [`LargeEntry`].
    Large,
    Destroyed(MachineId),
}

/// Begins a span: consecutive entries of one machine, in one frame, on one page.
#[derive(Clone, Copy)]
pub(super) struct SpanHeader {
    pub machine: MachineId,
    /// Counts the machine's spans in the epoch, which orders them when it moves between threads.
    pub number: u32,
    pub frame: ShortFrame,
    pub epoch: u16,
}

/// What does not fit in an [`Entry`], and goes through a channel beside the page.
#[expect(clippy::large_enum_variant, reason = "it is always boxed")]
pub(crate) enum LargeEntry {
    Snapshot(MachineSnapshot),
    Note(String),
}

/// A machine's whole state.
pub(crate) struct MachineSnapshot {
    pub name: Arc<str>,
    pub chart: Arc<Chart>,
    pub snapshot: Snapshot,
    pub reason: SnapshotReason,
}

impl LargeEntry {
    /// Roughly the memory that it takes.
    pub(super) fn bytes(&self) -> usize {
        let on_heap = match self {
            Self::Note(text) => text.len(),
            Self::Snapshot(MachineSnapshot { name, snapshot: Snapshot { active, memory }, .. }) => {
                let cells = size_of_val(memory.vars()) + size_of_val(memory.nodes());
                name.len() + cells + size_of_val(&active[..]) + size_of_val(memory.events())
            }
        };
        size_of::<Self>() + on_heap
    }
}

// Records have the tags that they have in a trace, which are above these.
const SPAN: u8 = 0;
const LARGE: u8 = 1;
const DESTROYED: u8 = 2;

impl Entry {
    pub const LARGE: Self = Self(LARGE as u128);

    pub fn destroyed(machine: MachineId) -> Self {
        Packer::new(DESTROYED).put(machine.0).entry
    }

    #[inline(always)]
    pub(super) fn span(SpanHeader { machine, number, frame, epoch }: SpanHeader) -> Self {
        // The byte of padding keeps each field within one word.
        Packer::new(SPAN).put(0_u8).put(epoch).put(frame.0).put(machine.0).put(number).entry
    }

    #[inline(always)]
    pub(super) fn is_record(self) -> bool {
        self.0 as u8 > DESTROYED
    }

    #[inline(always)]
    pub(super) fn record(self) -> Option<Record> {
        let mut from = Unpacker(self.0);
        unpack_record(from.take()?, from)
    }

    #[inline(always)]
    pub(super) fn control(self) -> Option<Control> {
        let mut from = Unpacker(self.0);
        Some(match from.take::<u8>()? {
            SPAN => {
                let (_, epoch, frame) = (from.take::<u8>(), from.take()?, ShortFrame(from.take()?));
                Control::Span(SpanHeader { epoch, frame, machine: MachineId(from.take()?), number: from.take()? })
            }
            LARGE => Control::Large,
            DESTROYED => Control::Destroyed(MachineId(from.take()?)),
            _ => return None,
        })
    }
}

macro_rules! entries {
    ($($tag:literal $_word:literal $name:ident { $($field:ident $_key:literal),* })*) => {
        $(const _: () = assert!($tag > DESTROYED && $tag < 128_u8, "a record's tag must fit in an entry");)*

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
        fn unpack_record(tag: u8, mut from: Unpacker) -> Option<Record> {
            Some(match tag {
                $($tag => Record::$name { $($field: from.take()?),* },)*
                _ => return None,
            })
        }
    };
}

with_records!(entries);

/// The bits that a tag and a list of fields take. The list is a type, so a record that is too wide fails to build.
trait Width {
    const BITS: u32;
}

impl Width for () {
    const BITS: u32 = u8::BITS;
}

impl<Earlier: Width, Field: Bits> Width for (Earlier, Field) {
    const BITS: u32 = Earlier::BITS + Field::BITS;
}

struct Packer<Fields> {
    entry: Entry,
    fields: PhantomData<Fields>,
}

impl Packer<()> {
    #[inline(always)]
    fn new(tag: u8) -> Self {
        Self { entry: Entry(tag.into()), fields: PhantomData }
    }
}

impl<Fields: Width> Packer<Fields> {
    #[inline(always)]
    fn put<T: Bits>(self, field: T) -> Packer<(Fields, T)> {
        const { assert!(Fields::BITS + T::BITS <= u128::BITS, "a record's fields must fit in 120 bits") };
        Packer { entry: Entry(self.entry.0 | field.to_bits() << Fields::BITS), fields: PhantomData }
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
