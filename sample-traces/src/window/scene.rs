//! Draws the world from above.

use eframe::egui::{self, Align2, Color32, FontId, Painter, Pos2, Rect, Stroke, StrokeKind, vec2};
use statescope_core::{Chart, Observer, StateId};

use crate::enemy::{self, Enemy, WIND_UP};
use crate::hero::{self, RADIUS};
use crate::{Vec2, World};

/// The most of the floor that shows at once, in metres.
const VIEW: Vec2 = Vec2::new(24.0, 16.0);

const FLOOR: Color32 = Color32::from_rgb(30, 34, 42);
const LINE: Color32 = Color32::from_rgb(62, 68, 80);
const SHADOW: Color32 = Color32::from_black_alpha(110);
const PLATE: Color32 = Color32::from_rgb(16, 18, 24);
const TEXT: Color32 = Color32::from_rgb(222, 226, 232);
const HERO: Color32 = Color32::from_rgb(90, 165, 255);
const ENEMY: Color32 = Color32::from_rgb(112, 184, 98);
const DANGER: Color32 = Color32::from_rgb(255, 104, 104);
const STAMINA: Color32 = Color32::from_rgb(240, 184, 72);

pub fn draw<O: Observer>(painter: Painter, world: &World<O>) {
    let screen = painter.clip_rect();
    let size = world.floor.size();
    // The view follows the hero as far as the walls allow.
    let follow = |hero: f32, view: f32, floor: f32| hero.min(floor - view / 2.0).max(view / 2.0);
    let hero = world.hero.body.position;
    let middle = Vec2::new(follow(hero.x, VIEW.x, size.x), follow(hero.y, VIEW.y, size.y));
    let scene = Scene { painter, middle, scale: (screen.width() / VIEW.x).min(screen.height() / VIEW.y) };

    let floor = Rect::from_min_max(scene.point(Vec2::ZERO), scene.point(size));
    scene.painter.rect(floor, 0.0, FLOOR, Stroke::new(2.0, LINE), StrokeKind::Inside);
    let gate = [-1.0, 1.0].map(|side| scene.point(world.gate.position + Vec2::new(side, 0.1)));
    scene.painter.line_segment(gate, Stroke::new(8.0, if world.gate.is_open() { FLOOR } else { STAMINA }));
    let shown = |place: Vec2| screen.expand(4.0 * scene.scale).contains(scene.point(place));
    for (_, enemy) in world.enemies.iter().filter(|(_, enemy)| shown(enemy.body.post)) {
        scene.painter.circle_filled(scene.point(enemy.body.post), 3.0, LINE);
    }
    let mut labels = vec![(hero, label("hero", world.hero.machine.chart(), world.hero.machine.leaves()))];
    for (name, enemy) in world.enemies.iter().filter(|(_, enemy)| shown(enemy.body.position)) {
        scene.enemy(enemy);
        // The window's font has no Chinese. The sentry's states have the goblins' ids, so it borrows their names.
        let name = if name.is_ascii() { name } else { "sentry" };
        labels.push((enemy.body.position, label(name, world.goblins.kind.program.chart(), enemy.machine.leaves())));
    }
    scene.hero(world);
    scene.labels(labels);
    if world.hero.is_paused() {
        scene.painter.rect_filled(screen, 0.0, SHADOW);
        scene.painter.text(screen.center(), Align2::CENTER_CENTER, "Paused", FontId::proportional(40.0), TEXT);
    }
}

fn label(name: &str, chart: &Chart, mut leaves: impl Iterator<Item = StateId>) -> String {
    format!("{name}: {}", leaves.next().map(|leaf| chart.path(leaf)).unwrap_or_default())
}

struct Scene {
    painter: Painter,
    middle: Vec2,
    /// Points a metre.
    scale: f32,
}

impl Scene {
    fn point(&self, place: Vec2) -> Pos2 {
        self.painter.clip_rect().center() + self.span(place - self.middle)
    }

    fn span(&self, metres: Vec2) -> egui::Vec2 {
        vec2(metres.x, metres.y) * self.scale
    }

    fn figure(&self, centre: Pos2, facing: Vec2, radius: f32, colour: Color32) {
        self.painter.circle_filled(centre, radius * self.scale, colour);
        self.painter.circle_filled(centre + self.span(facing * (0.55 * radius)), 0.25 * radius * self.scale, FLOOR);
    }

    /// The `row`th bar under a character.
    fn bar(&self, place: Vec2, row: f32, (value, full): (i32, i32), colour: Color32) {
        let corner = self.point(place + Vec2::new(-RADIUS, RADIUS)) + vec2(0.0, 5.0 + 5.0 * row);
        let bar = |share: f32| Rect::from_min_size(corner, vec2(2.0 * RADIUS * self.scale * share, 3.0));
        self.painter.rect_filled(bar(1.0), 0.0, LINE);
        self.painter.rect_filled(bar(value.max(0) as f32 / full as f32), 0.0, colour);
    }

    fn enemy<O: Observer>(&self, enemy: &Enemy<O>) {
        let (body, centre) = (&enemy.body, self.point(enemy.body.position));
        if let Some(left) = body.wind_up {
            let reach = enemy::REACH * self.scale;
            self.painter.circle_stroke(centre, reach, Stroke::new(1.0, DANGER));
            self.painter.circle_filled(
                centre,
                reach * (1.0 - left.div_duration_f32(WIND_UP)),
                DANGER.gamma_multiply(0.2),
            );
        }
        self.figure(centre, body.facing, RADIUS, if enemy.is_alive() { ENEMY } else { LINE });
        if body.shielded {
            let (front, side) =
                (centre + self.span(body.facing * (1.2 * RADIUS)), self.span(body.facing * RADIUS).rot90());
            self.painter.line_segment([front - side, front + side], Stroke::new(3.0, TEXT));
        }
        self.bar(body.position, 0.0, (enemy.hp(), enemy::FULL_HP), DANGER);
    }

    fn hero<O: Observer>(&self, World { hero, animator, .. }: &World<O>) {
        let (body, is_in) = (&hero.body, |state| hero.machine.is_in(state));
        self.painter.circle_filled(self.point(body.position), RADIUS * self.scale, SHADOW);
        let centre = self.point(body.position - Vec2::new(0.0, body.height));

        // The animator's weights move the limbs.
        let (ahead, side) = (self.span(body.facing * RADIUS), self.span(body.facing * RADIUS).rot90());
        let stride = ahead * animator.weight("Stride") * (hero.machine.memory().now().as_secs() * 16.0).sin() as f32;
        let stance = side * (0.8 - 0.5 * animator.weight("Tuck"));
        for foot in [stance + stride, -stance - stride] {
            self.painter.circle_filled(centre + foot, 0.35 * RADIUS * self.scale, HERO.gamma_multiply(0.6));
        }
        let (guard, slash) = (animator.weight("Guard"), animator.weight("Slash"));
        self.painter.circle_filled(centre, hero::REACH * self.scale, HERO.gamma_multiply(0.18 * slash));
        let sword = (ahead * 1.8 + side) * guard + ahead * (hero::REACH / RADIUS) * slash;
        self.painter.line_segment([centre, centre + sword], Stroke::new(3.0, TEXT));

        let colour = if !hero.is_alive() {
            LINE
        } else if is_in(hero.states.hit) {
            DANGER
        } else {
            HERO
        };
        self.figure(centre, body.facing, if is_in(hero.states.roll) { 0.7 * RADIUS } else { RADIUS }, colour);
        self.bar(body.position, 0.0, (hero.machine.get(hero.vars.hp), hero::FULL_HP), DANGER);
        self.bar(body.position, 1.0, (hero.machine.get(hero.vars.stamina), hero::FULL_STAMINA), STAMINA);
    }

    /// Writes each text over its character, moved aside where it would cover an earlier one or leave the screen.
    fn labels(&self, labels: Vec<(Vec2, String)>) {
        let screen = self.painter.clip_rect();
        let mut taken: Vec<Rect> = Vec::new();
        for (place, text) in labels.into_iter().filter(|(place, _)| screen.contains(self.point(*place))) {
            let galley = self.painter.layout_no_wrap(text, FontId::proportional(13.0), TEXT);
            let anchor = self.point(place - Vec2::new(0.0, 2.0 * RADIUS));
            let wanted = Align2::CENTER_BOTTOM.anchor_size(anchor, galley.size()).expand(2.0);
            let corner = wanted.min.min(screen.max - wanted.size()).max(screen.min);
            let row = |row: f32| Rect::from_min_size(corner + vec2(0.0, row * (wanted.height() + 1.0)), wanted.size());
            let free = |rect: &Rect| screen.contains_rect(*rect) && !taken.iter().any(|other| other.intersects(*rect));
            if let Some(rect) = [0.0, -1.0, -2.0, -3.0, 1.0, 2.0, 3.0].map(row).into_iter().find(free) {
                self.painter.rect_filled(rect, 3.0, PLATE);
                self.painter.galley(rect.shrink(2.0).min, galley, TEXT);
                taken.push(rect);
            }
        }
    }
}
