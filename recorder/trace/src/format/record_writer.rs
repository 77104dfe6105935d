use statescope_core::Record;

use super::ops::{self, SegmentCursor};
use super::records::put_record;
use super::wire::{StreamWriter, put_step};
use crate::Replica;

/// Is shown each record that is added, with its machine as it was just before.
pub(super) type RecordWatch<'a> = &'a mut dyn FnMut(&Replica, Record);

/// Adds the records of one machine.
pub(super) struct RecordWriter<'a, 'w> {
    pub machine: &'a mut Replica,
    pub index: usize,
    pub cursor: &'a mut SegmentCursor,
    pub out: &'a mut StreamWriter,
    pub watch: Option<RecordWatch<'w>>,
}

impl RecordWriter<'_, '_> {
    /// Checks, writes and applies a record. Returns whether it fits.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn add(&mut self, record: Record) -> bool {
        let Self { machine, index, cursor, out, watch } = self;
        let fits = machine.admits(record);
        if fits {
            if let Some(watch) = watch {
                watch(machine, record);
            }
            let flags = if *index == cursor.current { 0 } else { move_to(*index, cursor, out) };
            put_record(record, flags, out, &mut cursor.context(machine));
            machine.apply(record);
        }
        fits
    }

    #[inline(never)]
    fn add_any(&mut self, record: Record) -> bool {
        self.add(record)
    }
}

macro_rules! by_variant {
    ($($name:ident { $($field:ident),* })*) => {
        impl RecordWriter<'_, '_> {
            /// With the variant known, the parts of `add` need no match of their own, each of which would be mispredicted.
            #[cfg_attr(not(debug_assertions), inline(always))]
            pub fn add_by_variant(&mut self, record: Record) -> bool {
                match record {
                    $(Record::$name { $($field),* } => self.add(Record::$name { $($field),* }),)*
                    _ => self.add_any(record),
                }
            }
        }
    };
}

// The records that most steps make. Each is a copy of `add` for the compiler to work through.
by_variant! {
    Tick { dt }
    Step {}
    End {}
    By { origin }
    Set { var, value }
    Position { at }
    Sent { id, kind, raised }
    Field { name, value }
    Offered { id }
    Settled { id, fate }
    Refused { rule }
    Reading { label, value }
    Checked { guard, holds, asker }
    Proposed { no, rule }
    Won { no }
    Exit { state }
    Enter { state, early }
}

/// Returns the flags for the tag that follows.
#[inline]
pub(super) fn move_to(index: usize, cursor: &mut SegmentCursor, out: &mut StreamWriter) -> u8 {
    if index == cursor.current {
        return 0;
    }
    put_step(&mut out.moves, std::mem::replace(&mut cursor.current, index) as u64, index as u64);
    ops::MOVE
}
