//! A chart as a stand-alone SVG file.

use std::collections::BTreeSet;

use kurbo::{Point, Rect};
use statescope_core::{Chart, StateId};

use super::words::{describe_rule, state_actions};
use super::{Colour, ColourScheme, Detail, Layout, LayoutError, LineStyle, Marks, PANEL, Shape, Viewport, printable};

/// The whole chart with its marks, in light colours. Names are real text, which can be searched and copied.
pub fn svg(chart: &Chart, marks: &Marks) -> Result<String, LayoutError> {
    let layout = Layout::new(chart, &BTreeSet::new(), Detail::Rules, PANEL)?;
    let rect = layout.bounds().inflate(12.0, 12.0).expand();
    let shapes = layout.shapes(chart, marks, Viewport { rect, scale: 1.0, controls: false });

    // A viewer shows these on hover, so what the picture shortens is still there in full.
    let tip = |rect: Rect, text: &str| {
        format!(r#"<rect {} fill="none" pointer-events="all"><title>{}</title></rect>"#, area(rect, 0.0), escape(text))
    };
    let boxes = layout.boxes().iter().map(|shown| tip(shown.header(), &describe_state(chart, shown.state)));
    let edges = layout.edges().iter().map(|edge| {
        tip(edge.label, &edge.rules().map(|rule| describe_rule(chart, rule)).collect::<Vec<_>>().join("; "))
    });
    Ok(document(chart.name(), rect, &shapes, boxes.chain(edges)))
}

fn describe_state(chart: &Chart, state: StateId) -> String {
    [chart.place(state)].into_iter().chain(state_actions(chart, state)).collect::<Vec<_>>().join("; ")
}

/// A file with these shapes, and then these elements.
pub(crate) fn document(title: &str, rect: Rect, shapes: &[Shape], more: impl IntoIterator<Item = String>) -> String {
    let (x, y, width, height) = (rect.x0, rect.y0, rect.width(), rect.height());
    let head = [
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="{x} {y} {width} {height}" width="{width}" height="{height}" stroke="none" font-family="'Noto Sans', 'Segoe UI', Helvetica, Arial, sans-serif">"#
        ),
        format!("<title>{}</title>", escape(title)),
        element(&Shape::Box { rect, radius: 0.0, fill: Some(Colour::Canvas), style: None }),
    ];
    head.into_iter().chain(shapes.iter().map(element)).chain(more).collect::<Vec<_>>().join("\n") + "\n</svg>\n"
}

fn element(shape: &Shape) -> String {
    match shape {
        Shape::Box { rect, radius, fill, style } => {
            let fill = fill.map_or("none".into(), hex);
            format!(r#"<rect {} fill="{fill}"{}/>"#, area(*rect, *radius), style.map(stroke).unwrap_or_default())
        }
        Shape::Tint { rect, radius, colour, opacity } => {
            format!(r#"<rect {} fill="{}" fill-opacity="{opacity:.2}"/>"#, area(*rect, *radius), hex(*colour))
        }
        Shape::Line { points, style } => {
            format!(r#"<polyline points="{}" fill="none"{}/>"#, list(points), stroke(*style))
        }
        Shape::FaintLine { points, colour, width, opacity } => {
            let stroke = stroke(LineStyle::solid(*colour, *width));
            format!(r#"<polyline points="{}" fill="none"{stroke} stroke-opacity="{opacity:.2}"/>"#, list(points))
        }
        Shape::Area { points, colour, opacity } => {
            format!(r#"<polygon points="{}" fill="{}" fill-opacity="{opacity:.2}"/>"#, list(points), hex(*colour))
        }
        Shape::Dots { dots, radius } => {
            let dot = |(Point { x, y }, colour): &(Point, Colour)| {
                format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius}" fill="{}"/>"#, hex(*colour))
            };
            dots.iter().map(dot).collect::<Vec<_>>().join("\n")
        }
        Shape::Triangle { corners, colour } => {
            format!(r#"<polygon points="{}" fill="{}"/>"#, list(corners), hex(*colour))
        }
        Shape::Text { at, centred, text, font, colour } => format!(
            r#"<text x="{:.1}" y="{:.1}" font-size="{}" fill="{}"{}{}>{}</text>"#,
            at.x,
            // The baseline, because not every program reads `dominant-baseline`.
            at.y + 0.36 * font.size,
            font.size,
            hex(*colour),
            if font.bold { r#" font-weight="bold""# } else { "" },
            if *centred { r#" text-anchor="middle""# } else { "" },
            escape(text),
        ),
    }
}

fn area(rect: Rect, radius: f64) -> String {
    let (x, y, width, height) = (rect.x0, rect.y0, rect.width(), rect.height());
    format!(r#"x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}" rx="{radius}""#)
}

fn list(points: &[Point]) -> String {
    points.iter().map(|Point { x, y }| format!("{x:.1},{y:.1}")).collect::<Vec<_>>().join(" ")
}

fn stroke(style: LineStyle) -> String {
    let [dash, gap] = LineStyle::DASH;
    let dashes = if style.dashed { format!(r#" stroke-dasharray="{dash},{gap}""#) } else { String::new() };
    format!(r#" stroke="{}" stroke-width="{}"{dashes}"#, hex(style.colour), style.width)
}

fn hex(colour: Colour) -> String {
    let [red, green, blue] = colour.rgb(ColourScheme::Light);
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// Users' text only ever goes between tags, where quotes mean nothing.
fn escape(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
