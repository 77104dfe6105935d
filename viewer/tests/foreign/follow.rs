//! Files that are still being written.

use std::fs::{self, File};
use std::io::Write;

use statescope_analysis::Trace;
use statescope_import::follow;

use crate::{Heard, active, sample, transitions};

#[test]
fn lines_arrive_as_they_are_written_and_a_new_file_is_a_new_run() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("game.log");
    let (feed, mut heard) = (follow(&path), Heard::default());
    heard.until(&feed, |heard| heard.status == "waiting for game.log");

    let text = format!("\u{feff}{}{}", active("m", 1, "A"), active("m", 2, "跳").trim_end());
    let bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let (mut file, (start, rest)) = (File::create(&path).unwrap(), bytes.split_at(bytes.len() - 5));
    file.write_all(start).unwrap();
    heard.until(&feed, |heard| heard.count() == 1);
    file.write_all(rest).unwrap();
    heard.until(&feed, |heard| heard.count() == 2);
    drop(file);

    // Longer than before, so that its length does not give it away.
    fs::write(&path, active("m", 1, &"C".repeat(500))).unwrap();
    heard.until(&feed, |heard| heard.count() == 3);
    assert_eq!(heard.transitions()[0], ["1 m: - -> A", "2 m: A -> 跳"]);
    assert_eq!((heard.runs.len(), heard.runs[0].is_closed(), heard.warnings.len()), (2, true, 0));
}

#[test]
fn a_binary_trace_can_be_followed() {
    let folder = tempfile::tempdir().unwrap();
    let (path, bytes) = (folder.path().join("run.sstrace"), fs::read(sample("clean.sstrace")).unwrap());
    let mut file = File::create(&path).unwrap();
    let (feed, mut heard) = (follow(&path), Heard::default());
    for part in bytes.chunks(bytes.len() / 3 + 1) {
        file.write_all(part).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(120));
    }
    heard.until(&feed, |heard| heard.runs.first().is_some_and(Trace::is_closed));
    assert_eq!(heard.transitions(), [transitions(&Trace::open(sample("clean.sstrace")).unwrap())]);
    assert_eq!(heard.warnings, [""; 0]);
}
