//! Records as bytes. Their tags and fields come from the table in `statescope_core`.

use statescope_core::{Asker, EventId, Nanos, Record, Symbol, Value, VarId, with_records};

use super::number::Number;
use super::trends::{
    FACING_TREND, FIRST_VARIABLE_TREND, FieldContext, POSITION_TREND, READING_TRENDS, SHAPE_AT_TREND, SHAPE_TO_TREND,
    Trend, VectorTrend,
};
use super::wire::{
    StreamReader, StreamWriter, ValueLayout, get, get_bytes, get_step, join_value, put, put_step, split_value,
    value_layout,
};

/// The tags of the records that are coded by hand.
pub(super) const TICK: u8 = 9;
pub(super) const SET: u8 = 14;
const READING: u8 = 29;
const CHECKED: u8 = 31;
const NODE: u8 = 49;
pub(super) const POSITION: u8 = 59;
pub(super) const FACING: u8 = 60;
const SHAPE_AT: u8 = 62;
const SHAPE_TO: u8 = 63;
/// The tags of the records that most calls with code in them have.
pub(super) const BY: u8 = 53;
pub(super) const END: u8 = 52;

/// Values of this type and above are of a later release, and have their length before them.
const FIRST_UNKNOWN_TYPE: u8 = 16;

/// Why no record came of some bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unread {
    Malformed,
    /// It has a value of a type that a later release added. The next operation follows.
    Skipped,
}

macro_rules! codec {
    ($($tag:literal $_word:literal $name:ident { $($field:ident $_key:literal),* })*) => {
        /// `flags` go into the tag's byte.
        #[inline(always)]
        pub(super) fn put_record(record: Record, flags: u8, out: &mut StreamWriter, cx: &mut FieldContext<'_>) {
            match record {
                $(Record::$name { .. } => out.ops.push($tag | flags),)*
                _ => unreachable!("the table has every record"),
            }
            #[allow(unreachable_patterns, reason = "the first arms stand in for their rows of the table")]
            match record {
                Record::Tick { dt } => put_step(&mut out.ops, std::mem::replace(cx.last_dt, dt).0, dt.0),
                Record::Set { var, value } => {
                    var.put(out, cx);
                    put_predicted(value, variable_trend(var), out, cx);
                }
                Record::Reading { label, value } => {
                    label.put(out, cx);
                    put_predicted(value, reading_trend(label), out, cx);
                }
                Record::Position { at } => put_predicted(at, POSITION_TREND, out, cx),
                Record::Facing { direction } => put_predicted(direction, FACING_TREND, out, cx),
                Record::ShapeAt { at } => put_predicted(at, SHAPE_AT_TREND, out, cx),
                Record::ShapeTo { to } => put_predicted(to, SHAPE_TO_TREND, out, cx),
                Record::Node { node, status, memory } => {
                    node.put(out, cx);
                    status.put(out, cx);
                    put_count_or_deadline(memory, out, cx);
                }
                $(Record::$name { $($field),* } => { $($field.put(out, cx);)* })*
                _ => {}
            }
        }

        #[inline(always)]
        pub(super) fn get_record(tag: u8, from: &mut StreamReader<'_>, cx: &mut FieldContext<'_>) -> Result<Record, Unread> {
            #[allow(unreachable_patterns, reason = "the first arms stand in for their rows of the table")]
            Ok(match tag {
                TICK => {
                    *cx.last_dt = Nanos(get_step(&mut from.ops, cx.last_dt.0).ok_or(Unread::Malformed)?);
                    Record::Tick { dt: *cx.last_dt }
                }
                SET => {
                    let var = Field::get(from, cx)?;
                    Record::Set { var, value: get_predicted(variable_trend(var), from, cx)? }
                }
                READING => {
                    let label = Field::get(from, cx)?;
                    Record::Reading { label, value: get_predicted(reading_trend(label), from, cx)? }
                }
                POSITION => Record::Position { at: get_predicted(POSITION_TREND, from, cx)? },
                FACING => Record::Facing { direction: get_predicted(FACING_TREND, from, cx)? },
                SHAPE_AT => Record::ShapeAt { at: get_predicted(SHAPE_AT_TREND, from, cx)? },
                SHAPE_TO => Record::ShapeTo { to: get_predicted(SHAPE_TO_TREND, from, cx)? },
                NODE => {
                    let (node, status) = (Field::get(from, cx)?, Field::get(from, cx)?);
                    Record::Node { node, status, memory: get_count_or_deadline(from, cx).ok_or(Unread::Malformed)? }
                }
                CHECKED if cx.is_format_1 => {
                    Record::Checked { guard: Field::get(from, cx)?, holds: Field::get(from, cx)?, asker: Asker::Unknown }
                }
                $($tag => Record::$name { $($field: Field::get(from, cx)?),* },)*
                _ => return Err(Unread::Malformed),
            })
        }
    };
}

with_records!(codec);

/// A field of a record. A value is always a record's last, so that one of an unknown type can be skipped.
trait Field: Sized {
    fn put(self, out: &mut StreamWriter, cx: &mut FieldContext<'_>);
    fn get(from: &mut StreamReader<'_>, cx: &mut FieldContext<'_>) -> Result<Self, Unread>;
}

impl<T: Number> Field for T {
    #[inline(always)]
    fn put(self, out: &mut StreamWriter, cx: &mut FieldContext<'_>) {
        if T::IS_EVENT_ID {
            put_step(&mut out.ops, cx.next_event.to_number(), self.to_number());
        } else {
            put(&mut out.ops, self.to_number());
        }
    }

    #[inline(always)]
    fn get(from: &mut StreamReader<'_>, cx: &mut FieldContext<'_>) -> Result<Self, Unread> {
        let next_event: EventId = cx.next_event;
        let number = if T::IS_EVENT_ID { get_step(&mut from.ops, next_event.to_number()) } else { get(&mut from.ops) };
        number.and_then(T::from_number).ok_or(Unread::Malformed)
    }
}

/// Payloads and thresholds tend to repeat, so they stay beside their tags, where compression finds them.
impl Field for Value {
    fn put(self, out: &mut StreamWriter, _: &mut FieldContext<'_>) {
        let (ty, bits) = split_value(self);
        out.ops.push(ty);
        match value_layout(ty) {
            ValueLayout::Nothing => {}
            ValueLayout::Number => put_step(&mut out.ops, 0, bits as u64),
            ValueLayout::Vector(count) => put_components(bits, &mut [Trend::default(); 3][..count], &mut out.ops),
        }
    }

    fn get(from: &mut StreamReader<'_>, _: &mut FieldContext<'_>) -> Result<Self, Unread> {
        let ty = get_type(from)?;
        let bits = match value_layout(ty) {
            ValueLayout::Nothing => Some(0),
            ValueLayout::Number => get_step(&mut from.ops, 0).map(u128::from),
            ValueLayout::Vector(count) => get_components(&mut VectorTrend::default(), count, &mut from.ops),
        };
        bits.and_then(|bits| join_value(ty, bits)).ok_or(Unread::Malformed)
    }
}

#[inline(always)]
fn get_type(from: &mut StreamReader<'_>) -> Result<u8, Unread> {
    match *from.ops.split_off_first().ok_or(Unread::Malformed)? {
        FIRST_UNKNOWN_TYPE.. => Err(get_bytes(&mut from.ops).map_or(Unread::Malformed, |_| Unread::Skipped)),
        ty => Ok(ty),
    }
}

fn variable_trend(var: VarId) -> usize {
    FIRST_VARIABLE_TREND + var.index()
}

fn reading_trend(label: Symbol) -> usize {
    label.index() % READING_TRENDS
}

/// Writes a value as its difference from one of the machine's trends.
#[inline(always)]
fn put_predicted(value: Value, trend: usize, out: &mut StreamWriter, cx: &mut FieldContext<'_>) {
    let (ty, bits) = split_value(value);
    out.ops.push(ty);
    match value_layout(ty) {
        ValueLayout::Nothing => {}
        ValueLayout::Number => put_with_trend(bits as u64, cx.trend(trend), &mut out.numbers),
        ValueLayout::Vector(count) => put_components(bits, &mut cx.vector_trend(trend)[..count], &mut out.numbers),
    }
}

#[inline(always)]
fn get_predicted(trend: usize, from: &mut StreamReader<'_>, cx: &mut FieldContext<'_>) -> Result<Value, Unread> {
    let ty = get_type(from)?;
    let bits = match value_layout(ty) {
        ValueLayout::Nothing => Some(0),
        ValueLayout::Number => get_with_trend(cx.trend(trend), &mut from.numbers).map(u128::from),
        ValueLayout::Vector(count) => get_components(cx.vector_trend(trend), count, &mut from.numbers),
    };
    bits.and_then(|bits| join_value(ty, bits)).ok_or(Unread::Malformed)
}

#[inline(always)]
fn put_with_trend(bits: u64, trend: &mut Trend, stream: &mut Vec<u8>) {
    put_step(stream, trend.predict(), bits);
    trend.learn(bits);
}

#[inline(always)]
fn get_with_trend(trend: &mut Trend, stream: &mut &[u8]) -> Option<u64> {
    get_step(stream, trend.predict()).inspect(|&bits| trend.learn(bits))
}

fn put_components(bits: u128, trends: &mut [Trend], stream: &mut Vec<u8>) {
    for (index, trend) in trends.iter_mut().enumerate() {
        put_with_trend(((bits >> (32 * index)) as u32).into(), trend, stream);
    }
}

#[inline(always)]
fn get_components([x, y, z]: &mut VectorTrend, count: usize, stream: &mut &[u8]) -> Option<u128> {
    let (x, y) = (get_with_trend(x, stream)? as u32, get_with_trend(y, stream)? as u32);
    let z = if count == 3 { get_with_trend(z, stream)? as u32 } else { 0 };
    Some(u128::from(x) | u128::from(y) << 32 | u128::from(z) << 64)
}

/// Writes a byte that says whether the number lies ahead of the machine's clock, and then how far, or else the number.
fn put_count_or_deadline(memory: u64, out: &mut StreamWriter, cx: &FieldContext<'_>) {
    let ahead = memory.checked_sub(cx.now.0);
    out.ops.push(ahead.is_some().into());
    put(&mut out.ops, ahead.unwrap_or(memory));
}

fn get_count_or_deadline(from: &mut StreamReader<'_>, cx: &FieldContext<'_>) -> Option<u64> {
    let base = if *from.ops.split_off_first()? == 1 { cx.now.0 } else { 0 };
    base.checked_add(get(&mut from.ops)?)
}
