//! Bubbling, holding, and the order of a chain.

use statescope_core::{
    Action, Answer, Cx, Host, Intervention, Machine, Observer, Record, State, StateId, Value, VarId,
};
use statescope_core::{ms, stay, to};

use crate::rig::{Rig, leaves, parent};

/// Notes each state that an event reaches, and answers for one of them.
struct Route(Vec<String>, (&'static str, Answer));

impl Host for Route {
    fn event(&mut self, cx: &mut Cx<'_>) -> Answer {
        self.0.push(cx.state_name().into());
        if cx.state_name() == self.1.0 { self.1.1 } else { Answer::Ignored }
    }
}

fn nested(attack: State) -> State {
    parent("Root", [parent("Action", [attack, State::new("Roll")]).on("go", "Dead"), State::new("Dead")])
}

#[test]
fn an_event_bubbles_from_the_leaf_until_it_is_answered() {
    let cases = [
        (("", Answer::Ignored), "noise:ignored", "Attack Action Root"),
        (("Action", Answer::Consumed), "noise:consumed", "Attack Action"),
        (("Attack", Answer::Pending), "noise:held(Attack)", "Attack"),
    ];
    for (answer, line, route) in cases {
        let mut rig = Rig::with(nested(State::new("Attack")), Route(Vec::new(), answer));
        assert_eq!(rig.dispatch("noise"), line);
        assert_eq!(rig.host.0.join(" "), route);
    }
}

#[test]
fn the_leaf_hears_first_and_a_false_guard_passes_the_event_up() {
    let chart = || nested(State::new("Attack").on("go", to("Roll").guard("ready"))).var("ready", true);
    assert_eq!(Rig::new(chart()).dispatch("go"), "-Attack +Roll go:consumed");
    assert_eq!(
        Rig::new(chart()).set("ready", false).dispatch("go"),
        "Attack:refused -Attack -Action +Dead go:consumed"
    );
}

#[test]
fn a_global_rule_hears_before_the_leaf() {
    let mut rig = Rig::new(nested(State::new("Attack").on("go", "Roll")).global_on("go", stay().run("note")));
    assert_eq!(rig.dispatch("go"), "!note go:consumed");
}

#[test]
fn named_rules_come_before_the_wildcard_unless_it_has_priority() {
    let chart = |priority| {
        let named = stay().guard("ready").run("named");
        nested(State::new("Attack").on("*", stay().run("any").priority(priority)).on("go", named)).var("ready", true)
    };
    let mut rig = Rig::new(chart(0));
    assert_eq!(rig.dispatch("go"), "!named go:consumed");
    assert_eq!(rig.dispatch("unheard-of"), "!any unheard-of:consumed");
    assert_eq!(rig.set("ready", false).dispatch("go"), "Attack:refused !any go:consumed");
    assert_eq!(Rig::new(chart(1)).dispatch("go"), "!any go:consumed");
}

fn stagger(hit: State, idle: State) -> Rig {
    Rig::new(parent("Hero", [hit.after(ms(400), "Idle"), idle, State::new("Roll")]))
}

#[test]
fn held_events_are_released_in_order_when_their_holder_exits() {
    let idle = State::new("Idle").on("dodge", "Roll").defer("jump");
    let mut rig = stagger(State::new("Hit").defer("*"), idle);
    assert_eq!(rig.send("jump dodge").tick(100), "jump:held(Hit) dodge:held(Hit)");
    assert_eq!(
        rig.tick(300),
        "-Hit jump:released dodge:released +Idle jump:held(Idle) -Idle jump:released +Roll dodge:consumed jump:ignored"
    );
}

#[test]
fn a_held_event_expires_by_its_present_holders_limit_counted_from_the_first_hold() {
    let mut rig =
        stagger(State::new("Hit").defer_for("dodge", ms(300)), State::new("Idle").defer_for("dodge", ms(350)));
    assert_eq!(rig.send("dodge").tick(100), "dodge:held(Hit)");
    assert_eq!(rig.tick(300), "-Hit dodge:released +Idle dodge:held(Idle)");
    assert_eq!(rig.tick(50), "");
    assert_eq!(rig.tick(1), "dodge:expired");
}

#[test]
fn a_rule_goes_before_its_states_defer() {
    let hit = State::new("Hit").defer("dodge").on("dodge", to("Roll").guard("elapsed > 200"));
    let mut rig = stagger(hit, State::new("Idle"));
    assert_eq!(rig.send("dodge").tick(100), "Hit:refused dodge:held(Hit)");
    assert_eq!(rig.send("dodge").tick(200), "-Hit dodge:released +Roll dodge:consumed dodge:ignored");
}

#[test]
fn press_and_release_in_one_frame_both_arrive() {
    let chart = parent("Gun", [State::new("Idle").on("press", "Aim"), State::new("Aim").on("release", "Idle")]);
    let mut rig = Rig::new(chart);
    assert_eq!(
        rig.send("press release noise").tick(16),
        "-Idle +Aim press:consumed release:kept(behind) noise:kept(behind)"
    );
    assert_eq!(rig.tick(16), "-Aim +Idle release:consumed noise:ignored");
}

#[test]
fn a_reaction_runs_at_once_so_the_next_event_sees_it() {
    let drink = stay().guard("potions > 0").set("potions", "potions - 1").run("heal");
    let mut rig = Rig::new(parent("Hero", [State::new("Idle").on("drink", drink)]).var("potions", 1));
    assert_eq!(rig.send("drink drink").tick(16), "!heal Idle:refused drink:consumed drink:ignored");
}

#[test]
fn a_chain_takes_always_then_raised_then_released_then_scheduled() {
    let first = State::new("A").defer("held").exit(Action::send("sent", ms(0))).on("go", to("B").raise("raised"));
    let mut rig = Rig::new(parent("R", [first, State::new("B").always("C"), State::new("C")]));
    rig.dispatch("held");
    assert_eq!(rig.dispatch("go"), "-A held:released +B go:consumed -B +C raised:ignored held:ignored sent:ignored");
}

#[test]
fn scheduled_events_come_by_due_time_and_can_be_cancelled() {
    let fuse = [("late", 30), ("early", 20), ("never", 10)].map(|(event, delay)| Action::send(event, ms(delay)));
    let lit =
        fuse.into_iter().fold(State::new("Lit"), State::entry).on("cut", stay().run(Action::Cancel("never".into())));
    let mut rig = Rig::new(parent("Bomb", [lit]));
    assert_eq!(rig.dispatch("cut"), "never:cancelled cut:consumed");
    assert_eq!(rig.tick(50), "early:ignored late:ignored");
}

#[test]
fn an_event_that_has_arrived_cannot_be_cancelled() {
    let lit = State::new("Lit").entry(Action::send("boom", ms(10))).exit(Action::Cancel("boom".into()));
    let mut rig = Rig::new(parent("Bomb", [lit.on("boom", "Gone"), State::new("Gone")]));
    assert_eq!(rig.tick(10), "-Lit +Gone boom:consumed");
}

#[test]
fn a_payload_reaches_guards_and_actions_and_survives_being_held() {
    let hurt = stay().guard("event.amount > 5").set("hp", "hp - event.amount");
    let chart = parent("Hero", [State::new("Roll").defer("hit").on("end", "Idle"), State::new("Idle").on("hit", hurt)]);
    let mut rig = Rig::new(chart.var("hp", 100).field("hit", "amount", 1));
    rig.machine.send_with("hit", &[("amount", 30.into())]).unwrap();
    assert_eq!(rig.send("hit").tick(16), "hit:held(Roll) hit:held(Roll)");
    assert_eq!(
        rig.dispatch("end"),
        "-Roll hit:released hit:released +Idle end:consumed hit:consumed Idle:refused hit:ignored"
    );
    assert_eq!(rig.machine.get_named("hp"), Ok(70));

    let mut refusal = |field, value| rig.machine.send_with("hit", &[(field, value)]).unwrap_err().to_string();
    assert_eq!(
        refusal("amuont", 1.into()),
        "the event hit has no field named \"amuont\"\nhelp: did you mean \"amount\"?"
    );
    assert_eq!(refusal("amount", true.into()), "the field \"amount\" is an integer, but true is a bool");
}

#[test]
fn stopping_exits_everything_and_drops_what_waits() {
    let mut rig = Rig::new(nested(State::new("Attack").defer("dodge")));
    rig.dispatch("dodge");
    rig.send("go").request("Roll").unwrap();
    assert_eq!(rig.stop(), "-Attack -Action dodge:stopped go:stopped Action:sourceleft");
    assert_eq!(rig.dispatch("go"), "go:stopped");
    assert_eq!(rig.request("Roll").err().unwrap().to_string(), "the machine has finished or was stopped");
    assert_eq!(rig.start(), "+Action +Attack");
}

struct Debugger(Vec<Intervention>);

impl Observer for Debugger {
    fn record(&mut self, _: Record) {}

    fn intervention(&mut self) -> Option<Intervention> {
        self.0.pop()
    }
}

#[test]
fn a_debugger_can_force_a_state_but_not_break_the_machine() {
    let chart = parent("R", [parent("A", [State::new("Locked").lock("true"), State::new("Free")])]);
    let chart = chart.states(leaves(["B"])).var("hp", 1).build().unwrap();
    let asked = vec![
        Intervention::Force(chart.find("Free").unwrap()),
        Intervention::Force(StateId(99)),
        Intervention::Set(VarId(0), Value::Bool(true)),
        Intervention::Set(VarId(9), Value::Int(1)),
        Intervention::Set(VarId(0), Value::Int(7)),
    ];
    let mut machine = Machine::new(&chart).observed(Debugger(asked));
    machine.tick(ms(16), &mut ());
    assert_eq!((machine.paths(), machine.get_named("hp")), (vec!["A/Free".to_owned()], Ok(7)));
}
