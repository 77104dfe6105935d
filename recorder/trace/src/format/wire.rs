//! The three streams of a data block, and the integers and values in them.

use statescope_core::{Entity, Symbol, Value};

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
