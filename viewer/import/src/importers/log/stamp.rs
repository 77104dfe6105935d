//! The times and frames that loggers put on their lines.

use std::sync::LazyLock;

use jiff::civil::Date;
use regex::{Captures, Regex};
use statescope_core::Nanos;

const SECOND: u64 = 1_000_000_000;
pub(super) const DAY: Nanos = Nanos(86_400 * SECOND);

static STAMP: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?xi-u)
        (?: (?<year>\d{4}) [-/.] (?<month>\d\d) [-/.] (?<day>\d\d) [T\x20_-] (?<dated>\d\d[:.]\d\d[:.]\d\d)
          | \b (?<clock>\d\d?:\d\d:\d\d) ) (?: [.,:] (?<fraction>\d+) )? (?: Z\b | \x20? (?<half>[AP]M)\b )?
        | \b frame [\x20=:\#]* (?<frame>\d+)
        | \b (?:t|time) \x20* [=:] \x20* (?<named>\d+ (?:\.\d+)? (?:\x20?[mun]?s\b)? )
        | (?: ^ | [\[(] ) \x20* (?<bare>\d+\.\d+ (?:\x20?[mun]?s)? | \d+\x20?[mun]?s ) (?: $ | [\x20\t\]):|] )";
    Regex::new(pattern).expect("it is fixed")
});

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Time {
    /// On the game's own clock.
    Steady(Nanos),
    /// Since midnight, or with a date since 1970.
    Wall(Nanos),
    /// A number with no unit.
    Whole(u64),
    /// A number with a fraction and no unit, as seconds.
    Fractional(Nanos),
}

impl Time {
    /// Takes a number with no unit for seconds.
    pub fn in_seconds(self) -> Self {
        /// A game that has run for this many seconds has printed the time since 1970.
        const YEARS: u64 = 1_000_000_000;
        let time = match self {
            Self::Whole(seconds) => Nanos(seconds.saturating_mul(SECOND)),
            Self::Fractional(time) => time,
            _ => return self,
        };
        if time.0 / SECOND >= YEARS { Self::Wall(time) } else { Self::Steady(time) }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Stamp {
    pub time: Option<Time>,
    pub frame: Option<u64>,
    /// The text without them.
    pub rest: String,
}

/// The time and the frame in a line's prefix. The game's own clock goes before the logger's.
pub(crate) fn find(prefix: &str) -> Stamp {
    let (mut time, mut frame) = (None, None);
    let rest = STAMP.replace_all(prefix, |found: &Captures<'_>| {
        let seconds = |name| number(found.name(name)?.as_str()).map(Time::in_seconds);
        frame = frame.or_else(|| found.name("frame")?.as_str().parse().ok());
        time = seconds("named").or(time).or_else(|| seconds("bare")).or_else(|| wall(found));
        " "
    });
    Stamp { rest: rest.into_owned(), time, frame }
}

fn wall(found: &Captures<'_>) -> Option<Time> {
    let part = |name| found.name(name).map(|part| part.as_str());
    let mut clock = part("dated").or(part("clock"))?.split([':', '.']).map(|part| part.parse::<u64>().ok());
    let (hour, minute, second) = (clock.next()??, clock.next()??, clock.next()??);
    let hour = part("half").map_or(hour, |half| hour % 12 + if half.eq_ignore_ascii_case("pm") { 12 } else { 0 });
    let days = part("year").and_then(|year| {
        let date = Date::new(year.parse().ok()?, part("month")?.parse().ok()?, part("day")?.parse().ok()?).ok()?;
        u64::try_from(date.duration_since(Date::constant(1970, 1, 1)).as_hours() / 24).ok()
    });
    let seconds = ((days.unwrap_or(0) * 24 + hour) * 60 + minute) * 60 + second;
    Some(Time::Wall(scaled(seconds, part("fraction").unwrap_or_default(), SECOND)?))
}

/// The length of the digits, points and commas that a text begins with.
pub(super) fn number_length(text: &str) -> usize {
    text.bytes().take_while(|byte| matches!(byte, b'0'..=b'9' | b'.' | b',')).count()
}

/// A number that is all of `text`, but for a unit.
pub(super) fn number(text: &str) -> Option<Time> {
    let (number, unit) = text.split_at(number_length(text));
    let (whole, fraction) = number.split_once(['.', ',']).unwrap_or((number, ""));
    let whole = whole.parse().ok()?;
    let unit = match unit.trim() {
        "" if fraction.is_empty() => return Some(Time::Whole(whole)),
        "" => return scaled(whole, fraction, SECOND).map(Time::Fractional),
        "s" => SECOND,
        "ms" => 1_000_000,
        "us" => 1_000,
        "ns" => 1,
        _ => return None,
    };
    scaled(whole, fraction, unit).map(Time::Steady)
}

/// In whole numbers, as a float would round a time since 1970.
fn scaled(whole: u64, fraction: &str, unit: u64) -> Option<Nanos> {
    let mut digits = fraction.chars().chain(std::iter::repeat('0')).take(9);
    let billionths = digits.try_fold(0, |sum, digit| Some(sum * 10 + u64::from(digit.to_digit(10)?)))?;
    whole.checked_mul(unit)?.checked_add(billionths * unit / SECOND).map(Nanos)
}
