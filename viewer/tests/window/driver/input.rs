//! What a user does with the window: look for text, click it, type and press keys.

use std::time::{Duration, Instant};

use egui::{Event, Key, Modifiers, PointerButton, Pos2, Vec2, vec2};
use egui_kittest::kittest::{NodeT, Queryable};
use egui_kittest::{Harness, HarnessBuilder, Node};

/// Only a hang takes this long, however busy the machine is.
const TIMEOUT: Duration = Duration::from_secs(60);

/// Any program that shows the debugger. The Bevy plugin's tests use this file too.
pub struct Driver<State>(pub Harness<'static, State>);

/// A tall screen, so that nothing has to be scrolled to.
pub fn screen<State>() -> HarnessBuilder<State> {
    Harness::builder().with_size(vec2(1600.0, 1600.0)).with_step_dt(1.0 / 60.0)
}

fn words(node: &Node<'_>) -> Option<String> {
    let node = node.accesskit_node();
    node.label().or(node.value())
}

impl<State> Driver<State> {
    /// The smallest screen that the window is meant for.
    pub fn small(mut self) -> Self {
        self.0.set_size(vec2(1280.0, 720.0));
        self
    }

    /// Whether a widget with just this text is inside the window, and not scrolled away.
    pub fn has_in_sight(&self, text: &str) -> bool {
        let screen = self.0.ctx.content_rect();
        let mut nodes = self.0.root().children_recursive();
        nodes.any(|node| words(&node).as_deref() == Some(text) && screen.contains_rect(node.rect()))
    }

    #[track_caller]
    pub fn rest(&mut self) {
        self.wait_until("rest", |window| {
            window.0.output().viewport_output.values().all(|output| output.repaint_delay > TIMEOUT)
        });
    }

    /// Types into whatever has the keyboard, and presses Enter.
    pub fn type_line(&mut self, text: &str) {
        self.0.event(Event::Text(text.to_owned()));
        self.0.run_steps(2);
        self.press(Modifiers::NONE, Key::Enter);
    }

    /// All the text on show.
    pub fn texts(&self) -> Vec<String> {
        self.0.root().children_recursive().filter_map(|node| words(&node)).collect()
    }

    pub fn shows(&self, text: &str) -> bool {
        self.texts().iter().any(|shown| shown.contains(text))
    }

    #[track_caller]
    pub fn wait_until(&mut self, what: &str, done: impl Fn(&Self) -> bool) {
        let began = Instant::now();
        self.0.step();
        while !done(self) {
            assert!(began.elapsed() < TIMEOUT, "waited in vain for {what:?}; the window shows {:#?}", self.texts());
            std::thread::sleep(Duration::from_millis(5));
            self.0.step();
        }
    }

    /// Waits for all of these to be on show together.
    #[track_caller]
    pub fn see(&mut self, texts: &[&str]) {
        self.wait_until(&texts.join(" and "), |window| texts.iter().all(|text| window.shows(text)));
    }

    /// The widget with this text, else the first that begins with it.
    #[track_caller]
    fn widget(&mut self, text: &str) -> Node<'_> {
        self.wait_until(text, |window| window.texts().iter().any(|shown| shown.starts_with(text)));
        let find = |test: &dyn Fn(&str) -> bool| {
            self.0.root().children_recursive().find(|node| words(node).is_some_and(|shown| test(&shown)))
        };
        find(&|shown| shown == text).or_else(|| find(&|shown| shown.starts_with(text))).unwrap()
    }

    #[track_caller]
    pub fn click(&mut self, text: &str) {
        self.press_button(text, PointerButton::Primary);
    }

    #[track_caller]
    pub fn right_click(&mut self, text: &str) {
        self.press_button(text, PointerButton::Secondary);
    }

    /// Scrolls to a widget until it stays in one place, and returns its centre.
    ///
    /// An answer from the background can add rows that push it out of its panel, where a click would hit the timeline.
    #[track_caller]
    fn settled_centre(&mut self, text: &str) -> Pos2 {
        let (began, mut last) = (Instant::now(), None);
        loop {
            self.widget(text).scroll_to_me();
            // A popup takes a few UI frames to find its size and place.
            self.0.run_steps(2);
            let widget = self.widget(text);
            let now = (widget.accesskit_node().id(), widget.rect().center());
            if last.replace(now) == Some(now) {
                return now.1;
            }
            assert!(began.elapsed() < TIMEOUT, "{text:?} keeps moving");
        }
    }

    #[track_caller]
    fn press_button(&mut self, text: &str, button: PointerButton) {
        let pos = self.settled_centre(text);
        let press = |pressed| Event::PointerButton { pos, button, pressed, modifiers: Modifiers::NONE };
        self.0.input_mut().events.extend([Event::PointerMoved(pos), press(true), press(false)]);
        self.0.run_steps(4);
    }

    /// Drags a widget sideways, by this many points.
    #[track_caller]
    pub fn drag(&mut self, text: &str, by: f32) {
        let from = self.settled_centre(text);
        self.drag_by(from, vec2(by, 0.0));
    }

    /// Drags one widget onto another.
    #[track_caller]
    pub fn drag_to(&mut self, text: &str, onto: &str) {
        // Both must be on show before the first one's place counts.
        self.widget(onto);
        let from = self.settled_centre(text);
        let to = self.widget(onto).rect().center();
        self.drag_by(from, to - from);
        self.0.run_steps(3);
    }

    fn drag_by(&mut self, from: Pos2, by: Vec2) {
        let press = |pos, pressed| Event::PointerButton {
            pos,
            button: PointerButton::Primary,
            pressed,
            modifiers: Modifiers::NONE,
        };
        let at = |share: f32| from + by * share;
        for event in [
            Event::PointerMoved(from),
            press(from, true),
            Event::PointerMoved(at(0.3)),
            Event::PointerMoved(at(0.6)),
            Event::PointerMoved(at(1.0)),
            press(at(1.0), false),
        ] {
            self.0.input_mut().events.push(event);
            self.0.run_steps(1);
        }
    }

    /// Replaces what a field holds.
    #[track_caller]
    pub fn fill(&mut self, field: &str, text: &str) {
        self.widget(field).focus();
        self.0.run_steps(2);
        self.0.key_press_modifiers(Modifiers::COMMAND, Key::A);
        self.widget(field).type_text(text);
        self.0.run_steps(2);
    }

    /// Types into a field and presses Enter.
    #[track_caller]
    pub fn enter(&mut self, field: &str, text: &str) {
        self.fill(field, text);
        self.press(Modifiers::NONE, Key::Enter);
    }

    pub fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.0.key_press_modifiers(modifiers, key);
        self.0.run_steps(3);
    }

    /// Opens the list of the changes that would have worked.
    #[track_caller]
    pub fn show_fixes(&mut self) {
        let heading = |driver: &Self| driver.texts().into_iter().find(|text| text.ends_with(" would have worked"));
        self.wait_until("the search for fixes", |driver| heading(driver).is_some());
        self.click(&heading(self).unwrap());
    }

    /// The number in the top bar.
    pub fn frame(&self) -> Option<u64> {
        let spinner = self.0.query_all_by_role(egui::accesskit::Role::SpinButton).next()?;
        spinner.accesskit_node().numeric_value().map(|frame| frame as u64)
    }

    /// Types over that number.
    #[track_caller]
    pub fn type_frame(&mut self, frame: u64) {
        self.wait_until("a frame", |driver| driver.frame().is_some());
        self.0.query_all_by_role(egui::accesskit::Role::SpinButton).next().unwrap().focus();
        self.0.run_steps(2);
        self.0.key_press_modifiers(Modifiers::COMMAND, Key::A);
        self.type_line(&frame.to_string());
        self.reach(frame);
    }

    #[track_caller]
    pub fn reach(&mut self, frame: u64) {
        self.wait_until(&format!("frame {frame}"), |window| window.frame() == Some(frame));
    }
}
