//! The statig adapter's example. Its other tests are in its own workspace.

use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::listener::Listener;
use crate::tools::integrations;
use crate::wait::{Process, stdout_of};

#[test]
#[ignore = "builds another workspace"]
fn why_explains_the_wrong_guard() {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("statig");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--locked", "--workspace", "--example", "hero", "--target-dir"]).arg(&target);
    stdout_of(cargo.current_dir(integrations().join("statig")));

    let listener = Listener::once(0);
    Process::start(Command::new(target.join("debug/examples/hero")).arg(listener.port.to_string())).succeeds("hero");
    let trace = listener.finish();
    trace.check(json!([{"frame": 9, "path": "Moving/Idle"}, {"frame": 30, "path": "Moving/Run"}]));
    trace.assert_why(
        &["--frame", "30", "--state", "Roll"],
        &["Dodge #2 reached Moving in frame 20", "`stamina > ROLL_COST` was false", "stamina is 10 (test: > 10)"],
    );
}
