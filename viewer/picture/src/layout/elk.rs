//! The only module that knows the layout engine, `ferrigura-elk` (EPL-2.0).

use ferrigura_elk::json::{JsonEdge, JsonLabel, JsonNode, JsonPoint, LayoutOptions};
use itertools::Itertools;
use kurbo::{Point, Rect, Size};

use super::LayoutError;

/// The way that edges mostly point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlowDirection {
    Right,
    Down,
}

/// Boxes with no boxes in them, and labelled edges.
pub struct FlatGraph<'a> {
    pub nodes: &'a [Size],
    /// Source, target, and the size of the label.
    pub edges: &'a [(usize, usize, Size)],
    /// By edge, whether it should run against `direction`.
    pub reversed: &'a [bool],
    pub direction: FlowDirection,
    /// By edge, where it would like to be among those between the same two nodes.
    pub lanes: &'a [f64],
    /// The width over the height to aim for when packing unconnected parts. Without it they share layers.
    pub packing: Option<f64>,
}

/// Where a [`FlatGraph`]'s parts go, in the same order.
#[derive(Clone, Debug, Default)]
pub struct Placement {
    pub size: Size,
    pub nodes: Vec<Rect>,
    /// Each edge's corners, and its label, which lies on it, or beside a loop.
    pub edges: Vec<(Vec<Point>, Rect)>,
}

/// Runs `work` where the engine's recursion has room, and its panic is an error.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> Result<T, LayoutError> + Send) -> Result<T, LayoutError> {
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().name("statescope-layout".into()).stack_size(64 << 20);
        let thread = builder.spawn_scoped(scope, work).map_err(|error| LayoutError::Engine(error.to_string()))?;
        thread.join().unwrap_or_else(|_| Err(LayoutError::Engine("it panicked".into())))
    })
}

impl FlatGraph<'_> {
    pub fn place(&self) -> Result<Placement, LayoutError> {
        let laid = ferrigura_elk::layout(&self.to_json(), false);
        let laid = laid.map_err(|error| LayoutError::Engine(error.to_string()))?.graph;
        let mut placement = read(&laid).ok_or_else(|| LayoutError::Engine("it left a state or an edge out".into()))?;
        placement.edges =
            self.order().zip(placement.edges).sorted_by_key(|(index, _)| *index).map(|(_, edge)| edge).collect();
        for ((points, _), _) in placement.edges.iter_mut().zip(self.reversed).filter(|(_, reversed)| **reversed) {
            points.reverse();
        }
        Ok(placement)
    }

    /// The engine keeps edges between the same nodes in the order that it gets them.
    fn order(&self) -> impl Iterator<Item = usize> {
        (0..self.edges.len()).sorted_by(|&a, &b| self.lanes[a].total_cmp(&self.lanes[b]))
    }

    fn to_json(&self) -> JsonNode {
        let node = |(index, size): (usize, &Size)| JsonNode {
            id: format!("n{index}"),
            width: Some(size.width),
            height: Some(size.height),
            ..JsonNode::default()
        };
        let edge = |(index, (source, target, label)): (usize, &(usize, usize, Size))| JsonEdge {
            id: format!("e{index}"),
            sources: vec![format!("n{}", if self.reversed[index] { target } else { source })],
            targets: vec![format!("n{}", if self.reversed[index] { source } else { target })],
            labels: vec![JsonLabel {
                // The engine skips a label with no text.
                text: Some("label".into()),
                width: Some(label.width),
                height: Some(label.height),
                layout_options: options([
                    ("edgeLabels.inline", &(source != target).to_string()),
                    ("edgeLabels.placement", "CENTER"),
                ]),
                ..JsonLabel::default()
            }],
            ..JsonEdge::default()
        };
        let (direction, beside_label) =
            if self.direction == FlowDirection::Right { ("RIGHT", "7") } else { ("DOWN", "8") };
        let crowded = self.edges.len() > 100;
        JsonNode {
            id: "graph".into(),
            children: self.nodes.iter().enumerate().map(node).collect(),
            edges: self.order().map(|index| edge((index, &self.edges[index]))).collect(),
            layout_options: options([
                ("algorithm", "org.eclipse.elk.layered"),
                ("direction", direction),
                ("separateConnectedComponents", &self.packing.is_some().to_string()),
                ("aspectRatio", &self.packing.unwrap_or(1.0).to_string()),
                ("padding", "[top=0,left=0,bottom=0,right=0]"),
                ("layered.considerModelOrder.strategy", if crowded { "NONE" } else { "PREFER_EDGES" }),
                ("layered.cycleBreaking.strategy", "DEPTH_FIRST"),
                ("layered.thoroughness", if crowded { "1" } else { "7" }),
                ("spacing.nodeNode", "20"),
                ("spacing.componentComponent", "20"),
                ("spacing.edgeNode", "12"),
                ("spacing.edgeEdge", beside_label),
                ("spacing.edgeLabel", "2"),
                ("spacing.nodeSelfLoop", "16"),
                ("layered.spacing.nodeNodeBetweenLayers", "15"),
                ("layered.spacing.edgeNodeBetweenLayers", "12"),
                ("layered.spacing.edgeEdgeBetweenLayers", "7"),
            ]),
            ..JsonNode::default()
        }
    }
}

fn options<const N: usize>(pairs: [(&str, &str); N]) -> Option<LayoutOptions> {
    Some(pairs.into_iter().map(|(key, value)| (format!("org.eclipse.elk.{key}"), value.into())).collect())
}

fn read(graph: &JsonNode) -> Option<Placement> {
    let node = |node: &JsonNode| Some(Rect::from_origin_size((node.x?, node.y?), (node.width?, node.height?)));
    let edge = |edge: &JsonEdge| {
        let (section, label) = (edge.sections.first()?, edge.labels.first()?);
        let points = [&[section.start_point?], &section.bend_points[..], &[section.end_point?]].concat();
        let points = points.into_iter().map(|JsonPoint { x, y }| Point::new(x, y)).collect();
        Some((points, Rect::from_origin_size((label.x?, label.y?), (label.width?, label.height?))))
    };
    Some(Placement {
        size: Size::new(graph.width?, graph.height?),
        nodes: graph.children.iter().map(node).collect::<Option<_>>()?,
        edges: graph.edges.iter().map(edge).collect::<Option<_>>()?,
    })
}
