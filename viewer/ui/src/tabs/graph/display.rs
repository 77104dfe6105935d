//! How `egui_graphs` draws our nodes and edges: with the shapes and colours of the chart view.

use std::sync::Arc;

use egui::Pos2;
use egui_graphs::{DisplayEdge, DisplayNode, DrawContext, EdgeProps, Layout, LayoutState, NodeProps};
use kurbo::{CubicBez, ParamCurve, Point, QuadBez, Rect, Size, Vec2};
use petgraph::stable_graph::{DefaultIx, IndexType};
use petgraph::{Directed, EdgeType};
use statescope_core::StateId;

use crate::canvas::camera::Transform;
use crate::canvas::paint;
use crate::theme::Palette;
use statescope_picture::{Colour, Font, LineStyle, Shape};

pub type Graph = egui_graphs::Graph<StateNode, GraphEdge, Directed, DefaultIx, NodeDisplay, EdgeDisplay>;
type Node = egui_graphs::Node<StateNode, GraphEdge, Directed, DefaultIx, NodeDisplay>;

const NODE_HEIGHT: f64 = 28.0;
const CURVE_PIECES: u32 = 32;

/// What a state did with the event on the route.
#[derive(Clone, Copy)]
pub enum RouteRole {
    Consumer,
    Holder,
}

#[derive(Clone)]
pub struct StateNode {
    pub state: StateId,
    name: Arc<str>,
    pub size: Size,
    pub palette: &'static Palette,
    pub active: bool,
    pub selected: bool,
    pub expected: bool,
    /// Its number on the route.
    pub number: Option<usize>,
    pub role: Option<RouteRole>,
}

impl StateNode {
    pub fn new(state: StateId, name: &str) -> Self {
        let name = Font::NAME.shorten(name, 220.0);
        let size = Size::new((Font::NAME.width(&name) + 28.0).max(60.0), NODE_HEIGHT);
        let (active, selected, expected) = Default::default();
        Self {
            state,
            name: name.into(),
            size,
            palette: &Palette::DARK,
            active,
            selected,
            expected,
            number: None,
            role: None,
        }
    }

    pub fn rect_at(&self, centre: Pos2) -> Rect {
        Rect::from_center_size((f64::from(centre.x), f64::from(centre.y)), self.size)
    }
}

#[derive(Clone, Copy)]
pub enum GraphEdge {
    Branch {
        parent: StateId,
        child: StateId,
        on_route: bool,
    },
    /// `weight` is 1 for the busiest; `label_at` is how far along the count is written.
    Taken {
        count: u32,
        weight: f64,
        label_at: f64,
    },
}

#[derive(Clone)]
pub struct NodeDisplay(NodeProps<StateNode>);

impl NodeDisplay {
    pub fn rect(&self) -> Rect {
        self.0.payload.rect_at(self.0.location())
    }
}

impl From<NodeProps<StateNode>> for NodeDisplay {
    fn from(props: NodeProps<StateNode>) -> Self {
        Self(props)
    }
}

impl DisplayNode<StateNode, GraphEdge, Directed, DefaultIx> for NodeDisplay {
    fn closest_boundary_point(&self, direction: egui::Vec2) -> Pos2 {
        let Size { width, height } = self.0.payload.size / 2.0;
        self.0.location() + direction * (width as f32 / direction.x.abs()).min(height as f32 / direction.y.abs())
    }

    fn shapes(&mut self, ctx: &DrawContext) -> Vec<egui::Shape> {
        let (node, rect) = (&self.0.payload, self.rect());
        let (fill, style) = LineStyle::of_leaf(node.active);
        let style = if node.expected { LineStyle::EXPECTED } else { style };
        let radius = NODE_HEIGHT / 2.0;
        let mut shapes = vec![
            Shape::Box { rect, radius, fill: Some(fill), style: Some(style) },
            Shape::label(rect.center(), &*node.name, Font::NAME.with_bold(node.active), Colour::Text),
        ];
        if node.selected {
            shapes.push(Shape::selection(rect, radius));
        }
        if let Some(number) = node.number {
            let consumed = matches!(node.role, Some(RouteRole::Consumer));
            shapes.extend(Shape::badge(Point::new(rect.x1 - 3.0, rect.y0 + 1.0), number.to_string(), consumed).1);
        }
        let word = match node.role {
            Some(RouteRole::Consumer) => Some(("consumed here", Colour::Good)),
            Some(RouteRole::Holder) => Some(("held here", Colour::Warn)),
            None => node.expected.then_some(("expected", Colour::Bad)),
        };
        if let Some((word, colour)) = word {
            let below = Point::new(rect.center().x, rect.y1 + 10.0);
            shapes.extend(Shape::tag(Rect::from_center_size(below, Shape::tag_size(word)), word.into(), colour));
        }
        on_screen(ctx, node.palette, rect, &shapes)
    }

    fn update(&mut self, props: &NodeProps<StateNode>) {
        self.0 = props.clone();
    }

    fn is_inside(&self, at: Pos2) -> bool {
        self.rect().contains((f64::from(at.x), f64::from(at.y)))
    }
}

#[derive(Clone)]
pub struct EdgeDisplay(GraphEdge);

impl From<EdgeProps<GraphEdge>> for EdgeDisplay {
    fn from(props: EdgeProps<GraphEdge>) -> Self {
        Self(props.payload)
    }
}

impl DisplayEdge<StateNode, GraphEdge, Directed, DefaultIx, NodeDisplay> for EdgeDisplay {
    fn shapes(&mut self, start: &Node, end: &Node, ctx: &DrawContext) -> Vec<egui::Shape> {
        let (from, to) = (start.display().rect(), end.display().rect());
        let shapes = match self.0 {
            GraphEdge::Branch { on_route, .. } => branch(from, to, on_route, end.payload().active),
            GraphEdge::Taken { count, weight, label_at } => taken(from, to, count, weight, label_at),
        };
        on_screen(ctx, start.payload().palette, from.union(to), &shapes)
    }

    fn update(&mut self, props: &EdgeProps<GraphEdge>) {
        self.0 = props.payload;
    }

    fn is_inside(&self, _: &Node, _: &Node, _: Pos2) -> bool {
        false
    }
}

/// An event bubbles from child to parent, so the route's arrows point that way.
fn branch(parent: Rect, child: Rect, on_route: bool, active: bool) -> Vec<Shape<'static>> {
    let (from, to) = (Point::new(child.x0, child.center().y), Point::new(parent.x1, parent.center().y));
    let (bend, reach) = (Vec2::new(((from.x - to.x) / 2.0).min(40.0), 0.0), to + (10.0, 0.0));
    let points = sample(CubicBez::new(from, from - bend, reach + bend, reach)).chain([to]).collect::<Vec<_>>();
    match (on_route, active) {
        (true, _) => Shape::arrow(points, LineStyle::solid(Colour::Good, 2.6)),
        (false, true) => vec![Shape::Line { points: points.into(), style: LineStyle::solid(Colour::Accent, 2.0) }],
        (false, false) => vec![Shape::Line { points: points.into(), style: LineStyle::solid(Colour::Line, 1.0) }],
    }
}

fn taken(from: Rect, to: Rect, count: u32, weight: f64, label_at: f64) -> Vec<Shape<'static>> {
    let curve = arc(from, to);
    let style = LineStyle::solid(if weight > 0.7 { Colour::Accent } else { Colour::Line }, 1.0 + 3.5 * weight);
    let mut shapes = Shape::arrow(sample(curve).collect(), style);
    let rect = Rect::from_center_size(curve.eval(label_at), Shape::tag_size(&count.to_string()));
    shapes.push(Shape::Box {
        rect,
        radius: 8.0,
        fill: Some(Colour::Canvas),
        style: Some(LineStyle::solid(style.colour, 1.0)),
    });
    shapes.push(Shape::label(rect.center(), count.to_string(), Font::TAG, Colour::Text));
    shapes
}

/// From border to border. It bows to one side, so that the way back is a different line.
pub fn arc(from: Rect, to: Rect) -> CubicBez {
    let (start, end) = (from.center(), to.center());
    if from == to {
        // Away from the middle of the ellipse.
        let out = if start.y > 1.0 { 1.0 } else { -1.0 };
        let at = |x: f64, y: f64| start + (x, out * (NODE_HEIGHT / 2.0 + y));
        return CubicBez::new(at(-12.0, 0.0), at(-34.0, 40.0), at(34.0, 40.0), at(12.0, 0.0));
    }
    let whole = QuadBez::new(start, start.midpoint(end) + (end - start).turn_90() * 0.1, end).raise();
    let steps = || (0..=200).map(|step| f64::from(step) / 200.0);
    let leaves = steps().find(|&at| !from.contains(whole.eval(at))).unwrap_or(0.0);
    let arrives = steps().rfind(|&at| !to.inflate(1.0, 1.0).contains(whole.eval(at))).unwrap_or(1.0);
    whole.subsegment(leaves..arrives)
}

fn sample(curve: CubicBez) -> impl Iterator<Item = Point> {
    (0..=CURVE_PIECES).map(move |piece| curve.eval(f64::from(piece) / f64::from(CURVE_PIECES)))
}

/// Nothing, if what lies about `rect` is out of sight.
fn on_screen(ctx: &DrawContext, palette: &Palette, rect: Rect, shapes: &[Shape]) -> Vec<egui::Shape> {
    let transform =
        Transform { scale: ctx.meta.zoom.into(), offset: Vec2::new(ctx.meta.pan.x.into(), ctx.meta.pan.y.into()) };
    let seen = ctx.painter.clip_rect().intersects(transform.rect(rect.inflate(50.0, 50.0)));
    if seen { paint::convert(ctx.painter, palette, transform, shapes) } else { Vec::new() }
}

/// The layout that leaves nodes where they are.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct FixedLayout;

impl LayoutState for FixedLayout {}

impl Layout<Self> for FixedLayout {
    fn from_state(state: Self) -> impl Layout<Self> {
        state
    }

    fn next<N, E, Ty, Ix, Dn, De>(&mut self, _: &mut egui_graphs::Graph<N, E, Ty, Ix, Dn, De>, _: &egui::Ui)
    where
        N: Clone,
        E: Clone,
        Ty: EdgeType,
        Ix: IndexType,
        Dn: DisplayNode<N, E, Ty, Ix>,
        De: DisplayEdge<N, E, Ty, Ix, Dn>,
    {
    }

    fn state(&self) -> Self {
        Self
    }
}
