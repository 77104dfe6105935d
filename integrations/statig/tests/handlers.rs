//! Handlers as people write them, and the lines that they give.

use serde_json::{Value, json};
use statescope_statig::{Scope, Traced, traced};
use statig::prelude::*;

#[derive(Debug)]
pub enum Event {
    Hit { amount: i32 },
    Key(char),
    Look,
    Rest,
    Again,
}

/// It is not `Debug`.
#[derive(PartialEq, Default)]
pub enum Mood {
    #[default]
    Calm,
    Angry,
}

#[derive(Default)]
pub struct Wolf {
    hp: i32,
    mood: Mood,
    prey: Option<f32>,
    sniffs: u32,
}

impl Wolf {
    fn sniff(&mut self) -> u32 {
        self.sniffs += 1;
        self.sniffs
    }

    fn go_home() -> Outcome<State> {
        Transition(State::sleep(0))
    }
}

#[traced]
#[state_machine(initial = "State::sleep(0)", state(derive(Debug, PartialEq)))]
impl Wolf {
    #[state(superstate = "alive")]
    fn sleep(&mut self, turns: &mut u32, event: &Event) -> Outcome<State> {
        match event {
            Event::Key('w') => Transition(Superstate::hunting()),
            Event::Key(_) => Handled,
            Event::Again => Transition(State::sleep(*turns + 1)),
            Event::Look => {
                if self.sniff() < 2 && self.mood == Mood::Calm {
                    return Handled;
                }
                if let Some(distance) = self.prey
                    && distance <= 2.5
                {
                    Transition(State::bite())
                } else {
                    Super
                }
            }
            _ => Super,
        }
    }

    #[state(superstate = "hunting")]
    fn stalk(event: &Event) -> Outcome<State> {
        if let Event::Rest = event { Self::go_home() } else { Super }
    }

    #[state(superstate = "hunting")]
    fn bite() -> Outcome<State> {
        Super
    }

    #[superstate(superstate = "alive", initial = "State::stalk()")]
    fn hunting() -> Outcome<State> {
        Super
    }

    #[superstate]
    fn alive(&mut self, event: &Event) -> Outcome<State> {
        let Event::Hit { amount } = event else { return Super };
        self.hp -= amount;
        Transition(match self.mood {
            Mood::Angry => State::bite(),
            _ => State::stalk(),
        })
    }
}

fn lines(play: impl FnOnce(&Scope)) -> Vec<Value> {
    let file = tempfile::NamedTempFile::new().unwrap();
    play(&Scope::to_file(file.path()).unwrap());
    // Dropping the scope waits for a second only, and the machine may be busy.
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(60);
    loop {
        let text = std::fs::read_to_string(file.path()).unwrap();
        if text.contains("\"frame\":99") && text.ends_with('\n') {
            return text.lines().map(|line| line.parse().unwrap()).collect();
        }
        assert!(std::time::Instant::now() < deadline, "the last frame never came: {text}");
        std::thread::yield_now();
    }
}

fn wolf_lines(wolf: Wolf, play: impl FnOnce(&mut Traced<Wolf>)) -> Vec<Value> {
    lines(|scope| {
        let mut wolf = scope.machine("wolf", wolf.state_machine());
        play(&mut wolf);
        scope.frame(99, 1.0);
    })
}

fn last_event(wolf: Wolf, events: &[Event]) -> Value {
    let lines = wolf_lines(wolf, |wolf| events.iter().for_each(|event| wolf.handle(event)));
    lines.into_iter().rfind(|line| line.get("event").is_some()).unwrap()
}

const BITES: &str = "!(sniff() < 2 && mood == Mood::Calm) && let Some(distance) = prey && distance <= 2.5";

#[test]
fn the_chart_has_the_hierarchy_and_the_rules_for_named_events() {
    let chart = &wolf_lines(Wolf::default(), |_| {})[1];
    let states = ["Alive/Sleep", "Alive/Hunting/Stalk", "Alive/Hunting/Bite", "Alive/Hunting", "Alive"];
    assert_eq!(chart["states"], json!(states));
    assert_eq!(chart["initial"], json!(["Alive", "Alive/Hunting/Stalk"]));
    let rule =
        |event, guard, target| json!({"source": "Alive/Sleep", "event": event, "guard": guard, "target": target});
    let rules = [
        rule("Key", "event is Event::Key('w')", "Alive/Hunting"),
        rule("Again", "", "Alive/Sleep"),
        rule("Look", BITES, "Alive/Hunting/Bite"),
    ];
    assert_eq!(chart["rules"], json!(rules));
}

#[test]
fn an_early_return_refuses_what_follows_and_its_test_runs_once() {
    let line = last_event(Wolf::default(), &[Event::Look]);
    assert_eq!((&line["status"], &line["route"]), (&json!("consumed"), &json!(["Alive/Sleep"])));
    assert_eq!(line["candidates"][0]["holds"], false);
    assert_eq!(line["candidates"][0]["values"], json!([{"name": "sniff()", "value": 1, "op": "<", "threshold": 2}]));
}

#[test]
fn a_refused_event_goes_on_to_the_superstate() {
    let line = last_event(Wolf { prey: Some(3.0), ..Wolf::default() }, &[Event::Look, Event::Look]);
    assert_eq!((&line["status"], &line["route"]), (&json!("ignored"), &json!(["Alive/Sleep", "Alive"])));
    let distance = json!({"name": "distance", "value": 3.0, "op": "<=", "threshold": 2.5});
    assert_eq!(line["candidates"][0]["values"][1], distance);
}

#[test]
fn winners_and_their_targets_are_reported() {
    let verdicts = |line: Value| -> Value {
        let candidates = line["candidates"].as_array().unwrap().iter();
        json!([candidates.map(|one| json!([one["target"], one["holds"]])).collect::<Value>(), line["active"]])
    };
    let after = |events: &[Event]| verdicts(last_event(Wolf::default(), events));
    assert_eq!(after(&[Event::Key('w')]), json!([[["Alive/Hunting", true]], "Alive/Hunting/Stalk"]));
    assert_eq!(after(&[Event::Key('x')]), json!([[["Alive/Hunting", false]], null]));
    assert_eq!(after(&[Event::Again]), json!([[["Alive/Sleep", true]], "Alive/Sleep"]));
    assert_eq!(after(&[Event::Key('w'), Event::Rest]), json!([[["Alive/Sleep", null]], "Alive/Sleep"]));
    assert_eq!(
        after(&[Event::Hit { amount: 1 }]),
        json!([[["Alive/Hunting/Bite", false], ["Alive/Hunting/Stalk", true]], "Alive/Hunting/Stalk"])
    );
}

#[test]
fn a_machine_does_the_same_with_or_without_a_trace() {
    let events = [Event::Look, Event::Again, Event::Look, Event::Hit { amount: 2 }, Event::Rest, Event::Key('w')];
    let wolf = || Wolf { prey: Some(1.0), mood: Mood::Angry, ..Wolf::default() };
    let (mut plain, mut off) = (wolf().state_machine(), Scope::default().machine("off", wolf().state_machine()));
    wolf_lines(wolf(), |traced| {
        for event in &events {
            plain.handle(event);
            off.handle(event);
            traced.handle(event);
            for other in [&*off, &**traced] {
                assert_eq!((other.state(), other.hp, other.sniffs), (plain.state(), plain.hp, plain.sniffs));
            }
        }
    });
    assert_eq!((plain.state(), plain.hp, plain.sniffs), (&State::bite(), -2, 1));
}

#[test]
fn variables_places_and_senders_are_written() {
    let lines = wolf_lines(Wolf::default(), |wolf| {
        for _ in 0..2 {
            wolf.set("hp", 3);
            wolf.position([1.0, 2.0]);
            wolf.facing([0.0, 1.0, 0.0]);
        }
        wolf.draw(json!({"circle": 2}));
        wolf.handle_from("hunter", &Event::Hit { amount: 2 }, &mut ());
    });
    let all = |key: &str| lines.iter().filter_map(|line| line.get(key).cloned()).collect::<Value>();
    assert_eq!(all("vars"), json!([{"hp": 3}]));
    assert_eq!((all("position"), all("facing")), (json!([[1.0, 2.0]]), json!([[0.0, 1.0, 0.0]])));
    assert_eq!((all("shapes"), all("from")), (json!([{"circle": 2}]), json!(["hunter"])));
    assert_eq!(all("data"), json!(["{ amount: 2 }"]));
}

mod stepped {
    use super::*;

    pub struct Fuse<T>(T);

    #[traced]
    #[state_machine(initial = "State::burning()")]
    impl<T: Iterator<Item = u8>> Fuse<T> {
        #[state]
        fn burning(&mut self) -> Outcome<State> {
            if self.0.next().is_none() { Transition(State::gone()) } else { Handled }
        }

        #[state]
        fn gone() -> Outcome<State> {
            Handled
        }
    }

    #[test]
    fn a_generic_machine_without_events_is_polled() {
        let lines = lines(|scope| {
            let mut fuse = scope.machine("fuse", Fuse(0..1).state_machine());
            (0..3).for_each(|_| fuse.step());
            scope.frame(99, 1.0);
        });
        assert_eq!((&lines[1]["chart"], &lines[1]["rules"][0]["event"]), (&json!("Fuse"), &json!("")));
        let polls = lines.iter().filter_map(|line| Some(json!([line.get("candidates")?[0]["holds"], line["event"]])));
        assert_eq!(polls.collect::<Value>(), json!([[false, null], [true, null]]));
    }
}

mod borrowing {
    use super::*;

    #[derive(Default)]
    pub struct Dice {
        luck: u32,
        faces: [u32; 1],
        name: String,
    }

    impl Dice {
        fn roll(&mut self) -> u32 {
            self.luck += 1;
            self.luck
        }
    }

    #[traced]
    #[state_machine(initial = "State::rolling()")]
    impl Dice {
        #[state]
        fn rolling(&mut self) -> Outcome<State> {
            if self.luck > self.roll() || self.faces[0] > self.roll() || self.name == "lucky".repeat(2) {
                return Transition(State::rolling());
            }
            Handled
        }
    }

    #[test]
    fn the_right_side_of_a_comparison_may_change_the_left() {
        let lines = lines(|scope| {
            scope.machine("dice", Dice::default().state_machine()).step();
            scope.frame(99, 1.0);
        });
        let values = json!([
            {"name": "luck", "value": 0, "op": ">", "threshold": 1},
            {"name": "faces[0] > roll()", "value": false},
            {"name": "name", "value": "", "op": "==", "threshold": "luckylucky"},
        ]);
        assert_eq!(lines.iter().find_map(|line| line.get("candidates")).unwrap()[0]["values"], values);
    }
}
