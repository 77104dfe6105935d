//! The body of an outline's extension.

use statescope_core::Value;

use super::number::Number;
use super::wire::{get, put};
use crate::{Outline, Up};

pub(super) fn put_outline(outline: &Outline, body: &mut Vec<u8>) {
    put(body, outline.up_axis().to_number());
    for line in outline.lines() {
        put(body, line.len() as u64);
        for point in line {
            body.push(point.components().len() as u8);
            body.extend(point.components().iter().flat_map(|part| part.to_le_bytes()));
        }
    }
}

pub(super) fn get_outline(mut body: &[u8]) -> Option<Outline> {
    let (up, mut lines, mut room) = (Up::from_number(get(&mut body)?)?, Vec::new(), Outline::MOST_POINTS as u64);
    while !body.is_empty() {
        let points = get(&mut body)?;
        room = room.checked_sub(points.max(1))?;
        lines.push((0..points).map(|_| get_point(&mut body)).collect::<Option<_>>()?);
    }
    Some(Outline::of_values(lines).up(up))
}

fn get_point(body: &mut &[u8]) -> Option<Value> {
    let count = usize::from(*body.split_off_first()?);
    match *body.split_off(..4 * count)?.as_chunks().0 {
        [x, y] => Some([x, y].map(f32::from_le_bytes).into()),
        [x, y, z] => Some([x, y, z].map(f32::from_le_bytes).into()),
        _ => None,
    }
}
