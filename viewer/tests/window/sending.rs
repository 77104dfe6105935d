//! Numbers that are tried, sent to a running game, and then saved.

use std::cell::RefCell;
use std::fs;

use statescope::Start;
use statescope_core::file::ChartFile;
use statescope_core::{Literal, Machine, ms};
use statescope_recorder::Recorder;
use statescope_recorder::live::Serve;

use crate::driver::Window;

const LAMP: &str = r#"{"id": "Lamp", "initial": "Off", "constants": {"DARK": 100, "GLOW": 200}, "states": {
    "Off": {"after": {"DARK": "On"}}, "On": {"after": {"GLOW": "Off"}}}}"#;

#[test]
fn each_number_that_was_sent_reaches_the_file() {
    let (folder, recorder) = (tempfile::tempdir().unwrap(), Recorder::new());
    let path = folder.path().join("lamp.json");
    fs::write(&path, LAMP).unwrap();
    let addr = recorder.serve(Serve { addr: ([127, 0, 0, 1], 0).into(), control: true, ..Serve::default() }).unwrap();
    let chart = ChartFile::from_json(LAMP).unwrap().runnable().unwrap();
    let lamp = RefCell::new(Machine::new(&chart).observed(recorder.tap("lamp")));
    let play_until = |window: &mut Window, text: &str| {
        window.wait_until(text, |window| {
            recorder.frame(ms(16));
            lamp.borrow_mut().tick(ms(16), &mut ());
            window.shows(text)
        });
    };
    let mut window = Window::start(Start::Game(addr.to_string(), None));
    play_until(&mut window, "DARK is 100");

    for (name, value) in [("DARK", 150), ("DARK", 160), ("GLOW", 250)] {
        window.click(&format!("{name} is"));
        window.enter(&format!("tune {name}"), &value.to_string());
        window.click("Send to game");
        play_until(&mut window, &format!("{name} is {value}"));
    }
    assert_eq!(lamp.borrow().chart().constant("DARK"), Some(&Literal::Int(160)));

    window.click("Save…");
    window.enter("The file's path", path.to_str().unwrap());
    window.see(&["Wrote"]);
    assert_eq!(fs::read_to_string(&path).unwrap(), LAMP.replace("100", "160").replace("200", "250"));
}
