//! Files that the first release made.

use std::path::{Path, PathBuf};

use crate::driver::Window;

fn stored(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("analysis/tests/stored/format-1").join(name)
}

#[test]
fn a_trace_in_format_1_is_explained_and_says_why_it_has_no_fixes() {
    let mut window = Window::open(stored("knight.sstrace"));
    window.type_frame(5);
    window.right_click("tree Dead");
    window.click("Why here, or why not?");
    window.see(&["is not in Dead in frame 5"]);
    window.click("No fix can be tried");
    window.see(&["This trace is in format 1"]);
}
