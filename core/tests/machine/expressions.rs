//! Guards: their values, their mistakes and their explanations.

use statescope_core::expr::Expr;
use statescope_core::{Machine, State, StateId, ms, stay, to};

use crate::rig::{Rig, error, leaves, parent};

fn guarded(guard: &str) -> State {
    let root = parent("R", [State::new("A").on("hit", to("B").guard(guard))]).states(leaves(["B"]));
    let root = root.var("hp", 7).var("speed", 0.5).var("armed", true).var("weapon", "bow").var("体力", 3);
    root.var("big", (1_i64 << 53) + 1).field("hit", "damage", 4)
}

#[test]
fn a_name_in_braces_may_be_any_text() {
    let rule = stay().guard("{is armed} && !{true} && {hp} > 1").set("hp", "0");
    let chart = State::new("Hero").var("is armed", true).var("true", false).var("hp", 2).on("Go", rule);
    let mut hero = Machine::new(&chart.build().unwrap());
    hero.dispatch("Go", &mut ()).unwrap();
    assert_eq!(hero.get_named("hp"), Ok(0));
}

#[test]
fn expressions_have_the_usual_values() {
    let truths = [
        "1 + 2 * 3 == 7 && (1 + 2) * 3 == 9 && 10 - 4 - 3 == 3",
        "hp / 2 == 3.5 && hp % 4 == 3 && -hp < 0 && hp == 7.0",
        "true || false && false",
        "!(speed >= 1) && speed > .25 && speed == 5e-1",
        "armed == true && weapon == 'bow' && weapon != \"axe\"",
        "In('A') && !In('B') && elapsed == 16",
        "event.damage + 体力 === hp",
        "9223372036854775807 + hp == 9223372036854775807 && hp % 0 == 0 && hp / 0 > 1e300",
        "0 / 0 != 0 / 0",
        "big > 9007199254740992 && 9007199254740991 < big && big != 9007199254740992",
    ];
    for truth in truths {
        assert_eq!(Rig::new(guarded(truth)).send("hit").tick(16), "-A +B hit:consumed", "{truth}");
        assert_eq!(Rig::new(guarded(&format!("!({truth})"))).send("hit").tick(16), "A:refused hit:ignored", "{truth}");
    }
}

#[test]
fn every_comparison_agrees_with_rust_for_each_pair_of_types() {
    type Compare = fn(&f64, &f64) -> bool;
    let signs: [(&str, Compare); 6] =
        [("==", f64::eq), ("!=", f64::ne), ("<", f64::lt), ("<=", f64::le), (">", f64::gt), (">=", f64::ge)];
    let sides = [
        ("hp", 7.0),
        ("speed", 0.5),
        ("7", 7.0),
        ("6", 6.0),
        ("0.5", 0.5),
        ("7.5", 7.5),
        ("0", 0.0),
        ("nan", f64::NAN),
    ];
    for (sign, compare) in signs {
        for ((left, a), (right, b)) in sides.into_iter().flat_map(|left| sides.map(|right| (left, right))) {
            let guard = format!("{left} {sign} {right}");
            let mut rig = Rig::new(guarded(&guard).var("nan", f64::NAN));
            assert_eq!(rig.dispatch("hit").starts_with("-A"), compare(&a, &b), "{guard}");
        }
    }
}

#[test]
fn a_wrong_expression_says_how_to_fix_it() {
    let cases = [
        ("sped > 1", "there is no variable or guard named \"sped\"\nhelp: did you mean \"speed\"?"),
        ("hp = 1", "'=' has no meaning in an expression\nhelp: did you mean `==`?"),
        ("armed and hp > 1", "`and` is unexpected here\nhelp: did you mean `&&`?"),
        ("weapon > 1", "`weapon` is a symbol, where a number is needed"),
        ("weapon == ‘bow’", "'‘' has no meaning in an expression\nhelp: use straight quotes: 'bow'"),
        ("elapsed > 300ms", "`300ms` is not a number\nhelp: write numbers without a unit; `elapsed` is in ms"),
        ("event.damge > 1", "the event has no field named \"damge\"\nhelp: did you mean \"damage\"?"),
        ("(hp > 1", "a `)` is missing"),
        ("hp >", "the expression ends too soon"),
    ];
    for (guard, expected) in cases {
        assert_eq!(error(guarded(guard)), format!("A: the rule `hit [{guard}]`: {expected}"));
    }
}

#[test]
fn any_text_parses_or_is_refused_without_a_panic() {
    let chart = guarded("true").build().unwrap();
    let parts =
        ["hp", "体力", "In", "event", ".", "(", ")", "'", "'A'", "!", "-", "1", "e", "&&", "<", "==", " ", "é", "%"];
    let mut rng = fastrand::Rng::with_seed(1);
    let texts = (0..20_000).map(|_| (0..rng.usize(..7)).map(|_| parts[rng.usize(..parts.len())]).collect::<String>());
    assert!(texts.filter(|text| Expr::condition(text, &chart).is_ok()).count() > 0);
}

#[test]
fn an_explanation_shows_each_value_beside_its_threshold() {
    let chart = guarded("true").build().unwrap();
    let mut machine = Machine::new(&chart);
    machine.tick(ms(16), &mut ());
    let (snapshot, expr) = (machine.snapshot(), Expr::condition("armed && hp + 1 >= 10", &chart).unwrap());
    let terms = expr.explain(&mut snapshot.env(&chart, StateId::ROOT, None, |_| false));
    let told = terms.iter().map(|term| {
        let threshold = term.right.map(|(cmp, right)| format!(" {cmp} {}", right.text)).unwrap_or_default();
        (format!("{} = {}{threshold}", term.left.text, chart.literal(term.left.value)), term.holds, term.decisive)
    });
    assert_eq!(
        told.collect::<Vec<_>>(),
        [("armed = true".into(), true, false), ("hp + 1 = 8 >= 10".into(), false, true)]
    );
}

#[test]
fn a_variable_keeps_its_type() {
    let mut machine = Machine::new(&guarded("true").build().unwrap());
    assert_eq!(
        machine.set_named("hp", 0.5).unwrap_err().to_string(),
        "the variable \"hp\" is an integer, but 0.5 is a float"
    );
    assert_eq!(
        machine.chart().var::<bool>("hp").unwrap_err().to_string(),
        "the variable \"hp\" is an integer, not a bool"
    );
    machine.set_named("speed", 2).unwrap();
    assert_eq!(machine.get_named("speed"), Ok(2.0));
}
