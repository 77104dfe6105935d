use arena::enemy::{ChartNames, Enemy, Kind, Target};
use arena::{Bug, FRAME, Floor, Vec2};

const POST: Vec2 = Vec2::new(4.0, 4.0);

/// One enemy, and a hero who stands far away.
struct Stage {
    enemy: Enemy<()>,
    target: Target,
}

impl Stage {
    fn new(names: ChartNames, bug: Option<Bug>) -> Self {
        let mut target = Target { position: Vec2::new(20.0, 12.0), alive: true, grounded: true, blows: 0 };
        Self { enemy: Kind::new(names, bug).unwrap().spawn(POST, POST, &mut target, ()), target }
    }

    /// Plays until the enemy's state changes, and gives the new one.
    fn next_path(&mut self) -> String {
        let before = self.enemy.machine.paths();
        self.until(|stage| stage.enemy.machine.paths() != before);
        self.enemy.machine.paths().remove(0)
    }

    fn until(&mut self, done: impl Fn(&Self) -> bool) {
        let reached = (0..600).any(|_| {
            self.enemy.tick(FRAME, &mut self.target, Floor::with_posts(0));
            done(self)
        });
        assert!(reached, "ten seconds passed, and it is in {:?}", self.enemy.machine.paths());
    }
}

#[test]
fn a_patrol_walks_both_routes_in_either_language() {
    let round = |names| {
        let mut stage = Stage::new(names, None);
        [(); 4].map(|()| stage.next_path())
    };
    assert_eq!(
        round(ChartNames::GOBLIN),
        ["Patrol/RouteB/Left", "Patrol/RouteB/Right", "Patrol/RouteB/Rest", "Patrol/RouteA"]
    );
    assert_eq!(round(ChartNames::SENTRY), ["巡逻/路线乙/向左", "巡逻/路线乙/向右", "巡逻/路线乙/休息", "巡逻/路线甲"]);
}

#[test]
fn a_false_alarm_resumes_the_same_leg_only_with_deep_history() {
    let startle = |bug| {
        let mut stage = Stage::new(ChartNames::GOBLIN, bug);
        stage.until(|stage| stage.enemy.machine.is_in("Right").unwrap());
        stage.enemy.hurt(1, None).unwrap();
        [stage.next_path(), stage.next_path()]
    };
    assert_eq!(startle(None), ["Alert", "Patrol/RouteB/Right"]);
    assert_eq!(startle(Some(Bug::ForgottenRoute)), ["Alert", "Patrol/RouteB/Left"]);
}

#[test]
fn a_fighter_attacks_then_defends_and_breaks_off_when_badly_hurt() {
    let mut stage = Stage::new(ChartNames::GOBLIN, None);
    stage.target.position = Vec2::new(4.0, 1.0);
    assert_eq!([stage.next_path(), stage.next_path()], ["Alert", "Combat"]);

    stage.until(|stage| stage.enemy.body.shielded);
    assert_eq!(stage.target.blows, 1);
    stage.enemy.hurt(20, None).unwrap();
    stage.until(|stage| stage.enemy.body.wind_up.is_some());
    assert_eq!((stage.enemy.hp(), stage.enemy.body.shielded), (50, false));

    stage.enemy.hurt(30, None).unwrap();
    stage.until(|stage| (stage.enemy.body.position - stage.target.position).length() > 2.5);
    assert_eq!((stage.target.blows, stage.enemy.body.wind_up), (1, None));
}
