//! Runs the queue's buffer under every interleaving of its two threads, and every reordering that loom models.

#[allow(dead_code, reason = "the header is no part of the protocol")]
#[path = "../src/queue/buffer.rs"]
mod buffer;

mod sync {
    pub use loom::sync::Arc;
    pub use loom::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
}

use buffer::{Buffer, BufferReader};
use loom::sync::Mutex;
use loom::thread;

const WORDS: usize = 5;
/// The second takes two words, so the three leave no room.
const VALUES: [u128; 3] = [1, 2 << 64 | 3, 4];

fn collect(reader: &mut BufferReader<(), WORDS>, read: &mut Vec<u128>) {
    while let Some(value) = reader.peek() {
        read.push(value);
        reader.skip(value);
    }
}

fn poll(reader: &mut BufferReader<(), WORDS>, read: &mut Vec<u128>) {
    reader.count();
    collect(reader, read);
    assert_eq!(reader.unread(), 0);
}

#[test]
fn a_reader_sees_whole_values_in_order_and_is_done_only_with_all() {
    loom::model(|| {
        let ((mut writer, mut reader), mut read) = (Buffer::<(), WORDS>::new(()).split(), Vec::new());
        let writing = thread::spawn(move || {
            assert!(VALUES.iter().all(|value| writer.push(*value)));
            assert!(!writer.has_room_for(1) && !writer.push(5));
        });
        for _ in 0..2 {
            poll(&mut reader, &mut read);
            assert!(VALUES.starts_with(&read) && (!reader.is_done() || read == VALUES), "{read:?}");
        }
        writing.join().unwrap();
        poll(&mut reader, &mut read);
        assert!(reader.is_done() && read == VALUES);
    });
}

#[test]
fn a_writer_that_hangs_has_published_all_that_it_pushed() {
    loom::model(|| {
        let ((mut writer, mut reader), mut read) = (Buffer::<(), WORDS>::new(()).split(), Vec::new());
        let _never_dropped = thread::spawn(move || (writer.push(VALUES[1]), writer)).join().unwrap();
        poll(&mut reader, &mut read);
        assert!(!reader.is_done() && read == [VALUES[1]]);
    });
}

#[test]
fn a_buffer_that_is_used_again_shows_nothing_of_its_last_writer() {
    loom::model(|| {
        let ((mut writer, mut reader), mut read) = (Buffer::<(), WORDS>::new(()).split(), Vec::new());
        let first = thread::spawn(move || assert!(writer.push(VALUES[1])));
        poll(&mut reader, &mut read);
        if reader.is_done() {
            let ((mut writer, mut reader), mut read) = (reader.into_buffer().split(), Vec::new());
            let second = thread::spawn(move || assert!(writer.push(7)));
            poll(&mut reader, &mut read);
            assert!(read == [7] || read.is_empty() && !reader.is_done(), "{read:?}");
            second.join().unwrap();
        }
        first.join().unwrap();
    });
}

/// A machine writes on one thread, and is handed to another that writes to a buffer of its own.
#[test]
fn once_a_moved_machine_is_seen_all_that_it_wrote_before_can_be_read() {
    loom::model(|| {
        let [(mut old_writer, mut old), (mut new_writer, mut new)] =
            [(); 2].map(|()| Buffer::<(), WORDS>::new(()).split());
        let has_moved = sync::Arc::new(Mutex::new(false));
        let moving = sync::Arc::clone(&has_moved);
        let before = thread::spawn(move || {
            old_writer.push(VALUES[1]);
            *moving.lock().unwrap() = true;
            old_writer
        });
        let after = thread::spawn(move || (*has_moved.lock().unwrap() && new_writer.push(7), new_writer));

        let (mut earlier, mut later) = (Vec::new(), Vec::new());
        old.count();
        poll(&mut new, &mut later);
        if later == [7] {
            old.uncounted(|old| collect(old, &mut earlier));
            assert!(earlier == [VALUES[1]] && old.unread() == 0);
        }
        drop((before.join().unwrap(), after.join().unwrap()));
    });
}
