//! Files that are still being written.

use std::fs::{self, File};
use std::io::Write;

use statescope_analysis::Trace;
use statescope_import::{FileDecoder, MultiRunWriter, follow};
use statescope_trace::format::{Chunk, RunInfo};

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

#[test]
fn texts_that_keep_changing_are_streamed_once_or_twice() {
    for length in [20, 190] {
        let (mut decoder, mut writer) = (FileDecoder::default(), MultiRunWriter::new(Vec::new()));
        let (mut rng, mut last) = (fastrand::Rng::with_seed(1), String::new());
        for frame in 0..5_000 {
            last = (0..length).map(|_| rng.alphanumeric()).collect();
            let line = serde_json::json!({"frame": frame, "active": "A", "vars": {"text": last}});
            decoder.feed(format!("{line}\n").as_bytes()).unwrap();
            if frame == 4_999 { decoder.end() } else { decoder.pause() }.unwrap();
            for chunk in decoder.take_chunks() {
                let Chunk::Block(block) = chunk else { panic!("damage") };
                writer.write(&RunInfo::default(), &block).unwrap();
            }
        }
        let bytes = writer.finish().unwrap();
        println!("{} bytes", bytes.len());
        // Each frame is a block, with a header.
        assert!(bytes.len() < 5_000 * (500 + 8 * length), "{} bytes", bytes.len());
        assert_eq!(crate::show(&crate::read(bytes), "*", 4_999)["variables"]["text"], last);
    }
}
