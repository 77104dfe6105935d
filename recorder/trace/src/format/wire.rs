//! The three streams of a data block, and the integers and values in them.

use std::ops::Range;

use statescope_core::{Entity, EventId, Nanos, Symbol, Value};

/// The streams of a block that is being written.
#[derive(Debug, Default)]
pub(super) struct StreamWriter {
    pub ops: Vec<u8>,
    pub moves: Vec<u8>,
    pub numbers: Vec<u8>,
}

impl StreamWriter {
    pub fn len(&self) -> usize {
        self.ops.len() + self.moves.len() + self.numbers.len()
    }

    /// Empties the streams into one payload.
    pub fn take_payload(&mut self) -> Vec<u8> {
        let mut payload = Vec::with_capacity(self.len() + 16);
        let streams = [&mut self.ops, &mut self.moves, &mut self.numbers];
        streams.iter().for_each(|stream| put(&mut payload, stream.len() as u64));
        streams.into_iter().for_each(|stream| payload.append(stream));
        payload
    }
}

/// What is left of the streams of a block that is being read.
#[derive(Clone, Copy)]
pub(super) struct StreamReader<'a> {
    pub ops: &'a [u8],
    pub moves: &'a [u8],
    pub numbers: &'a [u8],
}

impl<'a> StreamReader<'a> {
    pub fn new(mut payload: &'a [u8]) -> Option<Self> {
        let lengths = [get(&mut payload)?, get(&mut payload)?, get(&mut payload)?];
        let [ops, moves, numbers] = lengths.map(|length| payload.split_off(..usize::try_from(length).ok()?));
        Some(Self { ops: ops?, moves: moves?, numbers: numbers? })
    }

    /// Gives a rare read a copy, so that the usual ones can keep the streams in registers.
    #[inline(always)]
    pub fn on_copy<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let mut copy = *self;
        let result = read(&mut copy);
        *self = copy;
        result
    }
}

#[inline(always)]
pub(super) fn put(stream: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        stream.push(value as u8 | 0x80);
        value >>= 7;
    }
    stream.push(value as u8);
}

#[inline(always)]
pub(super) fn get(stream: &mut &[u8]) -> Option<u64> {
    if let [byte @ ..0x80, ref rest @ ..] = **stream {
        *stream = rest;
        return Some(byte.into());
    }
    let mut value = 0;
    for (index, &byte) in stream.iter().take(u64::BITS.div_ceil(7) as usize).enumerate() {
        value |= u64::from(byte & 0x7f) << (7 * index);
        if byte < 0x80 {
            *stream = &stream[index + 1..];
            return Some(value);
        }
    }
    None
}

/// Writes `value` as a signed step from `from`.
#[inline(always)]
pub(super) fn put_step(stream: &mut Vec<u8>, from: u64, value: u64) {
    let step = value.wrapping_sub(from) as i64;
    put(stream, (step << 1 ^ step >> 63) as u64);
}

#[inline(always)]
pub(super) fn get_step(stream: &mut &[u8], from: u64) -> Option<u64> {
    get(stream).map(|zigzag| from.wrapping_add(zigzag >> 1 ^ (zigzag & 1).wrapping_neg()))
}

pub(super) fn put_text(stream: &mut Vec<u8>, text: &str) {
    put(stream, text.len() as u64);
    stream.extend(text.as_bytes());
}

/// Reads a length, and that many bytes.
pub(super) fn get_bytes<'a>(stream: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = usize::try_from(get(stream)?).ok()?;
    stream.split_off(..length)
}

pub(super) fn get_text<'a>(stream: &mut &'a [u8]) -> Option<&'a str> {
    str::from_utf8(get_bytes(stream)?).ok()
}

/// A value's type byte and bits. A vector has 32 for each component, the first lowest.
#[inline(always)]
pub(super) fn split_value(value: Value) -> (u8, u128) {
    match value {
        Value::Bool(value) => (value.into(), 0),
        Value::Int(_) => (2, value.to_bits()),
        Value::Float(value) if f64::from(value as f32) == value => (3, (value as f32).to_bits().into()),
        Value::Float(_) => (4, value.to_bits()),
        Value::Symbol(_) => (5, value.to_bits()),
        Value::Entity(_) => (6, value.to_bits()),
        Value::NoEntity => (7, 0),
        Value::Vec2(_) => (8, value.to_bits()),
        Value::Vec3(_) => (9, value.to_bits()),
    }
}

/// What follows a type byte.
pub(super) enum ValueLayout {
    Nothing,
    Number,
    /// This many numbers of 32 bits.
    Vector(usize),
}

#[inline(always)]
pub(super) fn value_layout(ty: u8) -> ValueLayout {
    match ty {
        2..=6 => ValueLayout::Number,
        8 => ValueLayout::Vector(2),
        9 => ValueLayout::Vector(3),
        _ => ValueLayout::Nothing,
    }
}

/// The value with this type byte and these bits.
#[inline(always)]
pub(super) fn join_value(ty: u8, bits: u128) -> Option<Value> {
    let component = |index: usize| f32::from_bits((bits >> (32 * index)) as u32);
    Some(match ty {
        0 | 1 => Value::Bool(ty == 1),
        2 => Value::Int(bits as i64),
        3 => Value::Float(component(0).into()),
        4 => Value::Float(f64::from_bits(bits as u64)),
        5 => Value::Symbol(Symbol(bits as u16)),
        6 => Value::Entity(Entity(bits as u64)),
        7 => Value::NoEntity,
        8 => Value::Vec2(std::array::from_fn(component)),
        9 => Value::Vec3(std::array::from_fn(component)),
        _ => return None,
    })
}

/// Predicts a number that changes smoothly, such as a distance.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Trend {
    last: u64,
    change: u64,
    /// For a vector, one more than the position of its first component's trend among all trends. Else zero.
    components: usize,
}

impl Trend {
    #[inline]
    pub fn predict(self) -> u64 {
        self.last.wrapping_add(self.change)
    }

    #[inline]
    pub fn learn(&mut self, bits: u64) {
        // A step from or to zero says nothing of the next one.
        let change = if self.last == 0 || bits == 0 { 0 } else { bits.wrapping_sub(self.last) };
        (self.last, self.change) = (bits, change);
    }
}

/// What the fields of a record are written relative to.
pub(super) struct FieldContext<'a> {
    pub is_format_1: bool,
    pub next_event: EventId,
    pub now: Nanos,
    pub last_dt: &'a mut Nanos,
    /// The trends of all machines, in one list so that they share cache lines.
    pub trends: &'a mut Vec<Trend>,
    /// This machine's part of the trends.
    pub own: &'a mut Range<usize>,
}

impl FieldContext<'_> {
    #[inline(always)]
    pub fn trend(&mut self, index: usize) -> &mut Trend {
        if index >= self.own.len() {
            grow(self.trends, self.own, index + 1);
        }
        &mut self.trends[self.own.start + index]
    }

    /// The trends of the components of the vector that has this trend.
    pub fn component_trends(&mut self, index: usize) -> &mut [Trend] {
        const MOST: usize = 3;
        if self.trend(index).components == 0 {
            self.trend(index).components = self.trends.len() + 1;
            self.trends.resize(self.trends.len() + MOST, Trend::default());
        }
        let first = self.trend(index).components - 1;
        &mut self.trends[first..first + MOST]
    }
}

#[cold]
fn grow(trends: &mut Vec<Trend>, own: &mut Range<usize>, mut count: usize) {
    let mut start = own.start;
    if own.end != trends.len() {
        (start, count) = (trends.len(), count.next_power_of_two());
        trends.extend_from_within(own.clone());
    }
    *own = start..start + count;
    trends.resize(own.end, Trend::default());
}
