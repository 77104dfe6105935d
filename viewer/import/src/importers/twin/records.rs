//! Records as JSON members. Their words and keys come from the table in `statescope_core`.

use statescope_core::Record;

use super::fields::{Field, LineBuffer, Members};
use super::names::ChartNames;

macro_rules! records {
    ($($_tag:literal $word:literal $variant:ident { $($field:ident $key:literal),* })*) => {
        pub(super) fn word(record: Record) -> &'static str {
            match record { $(Record::$variant { .. } => $word,)* _ => unreachable!("the table has every record") }
        }

        pub(super) fn put_fields(record: Record, out: &mut LineBuffer, names: &ChartNames) {
            match record {
                $(Record::$variant { $($field),* } => { $($field.put($key, out, names);)* })*
                _ => {}
            }
        }

        /// Whether a record of this release has this word.
        pub(super) fn is_known(word: &str) -> bool {
            matches!(word, $($word)|*)
        }

        /// Fails with the key that is missing or wrong.
        #[inline]
        pub(super) fn get(word: &str, from: Members<'_>, names: &ChartNames) -> Result<Record, &'static str> {
            Ok(match word {
                $($word => Record::$variant { $($field: Field::get($key, from, names).ok_or($key)?),* },)*
                _ => return Err("record"),
            })
        }
    };
}

statescope_core::with_records!(records);
