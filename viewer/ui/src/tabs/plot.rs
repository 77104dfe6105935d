use std::ops::RangeInclusive;

use egui::Ui;
use egui_plot::{HLine, Legend, Line, LineStyle, Plot, VLine};
use statescope_analysis::overview::{IncrementalSeries, Series};
use statescope_core::{Chart, NodeOp, Symbol, Type, Value, VarId};
use statescope_trace::{Frame, MachineId};

use crate::action::{Actions, SessionAction};
use crate::task::CachedQuery;
use crate::theme::Palette;
use crate::view::View;
use crate::widgets::muted;
use statescope_picture::printable;

const MOST_READINGS: usize = 24;

type Points = [(Frame, Option<Value>)];
type StepLines = Vec<Vec<[f64; 2]>>;
/// The run, the machine, the variable, its number of points and where it ends; the frames and pixels to fill.
type StepLinesKey = (u64, MachineId, String, usize, f64, RangeInclusive<f64>, f32);

/// A variable, or a value that guards in code report, over the frames that the timeline shows, with the thresholds of the guards that read it.
#[derive(Default)]
pub struct PlotTab {
    /// The label of the reported value that is shown in place of a variable.
    pub reading: Option<String>,
    series: CachedQuery<(MachineId, String), Series, IncrementalSeries>,
    /// Cached, since computing the lines visits every point when zoomed out.
    step_lines: Option<(StepLinesKey, StepLines)>,
}

impl PlotTab {
    pub fn show(&mut self, ui: &mut Ui, view: &View<'_>, frames: RangeInclusive<f64>, out: &mut Actions) {
        let (chart, palette) = (view.chart, Palette::of(ui));
        let labels = view.run.overview.labels.of(chart).iter();
        let readings: Vec<_> =
            labels.map(|(label, ty)| (label.as_str(), *ty)).filter(|(name, _)| chart.find_var(name).is_err()).collect();
        let reading = readings.iter().find(|(name, _)| self.reading.as_deref() == Some(name));
        let var = view.cursor.var.or(chart.vars().next()).filter(|_| reading.is_none());
        let Some((name, ty)) =
            var.map(|var| (chart.var_name(var), chart.var_type(var))).or(reading.or(readings.first()).copied())
        else {
            muted(ui, "This chart has no variables to plot.");
            return;
        };
        muted(
            ui,
            &format!(
                "{name} over the frames that the timeline shows. Click a variable to plot it, and the plot to go to a frame."
            ),
        );
        if !readings.is_empty() {
            ui.horizontal_wrapped(|ui| {
                muted(ui, "Reported by guards in code:");
                for &(label, _) in readings.iter().take(MOST_READINGS) {
                    if ui.selectable_label(label == name, printable(label)).clicked() {
                        self.reading = Some(label.to_owned());
                    }
                }
            });
        }
        let query = (view.lane.id, name.to_owned());
        self.series.get_incremental(ui.ctx(), view.run, query, |trace, (machine, name), reader| {
            reader.series(trace, machine, &name)
        });
        let Some(Series { points, thresholds: reported }) = self.series.answer_or_progress(ui, "Reading the values")
        else {
            return;
        };

        let end = view.lane.gone.unwrap_or(view.run.last()).0 as f64 + 1.0;
        let width = ui.available_width();
        let key = (view.run.key, view.lane.id, name.to_owned(), points.len(), end, frames.clone(), width);
        self.step_lines.take_if(|(known, _)| *known != key);
        let lines = self.step_lines.get_or_insert_with(|| (key, step_lines(points, &frames, end, width))).1.clone();
        let reported = || reported.iter().map(|&height| (format!("compared with {}", height as f32), height)).collect();
        let thresholds = var.map_or_else(reported, |var| thresholds(chart, var));
        let heights = lines.iter().flatten().map(|point| point[1]).chain(thresholds.iter().map(|(_, height)| *height));
        let (low, high) = heights
            .filter(|height| height.is_finite())
            .fold((f64::MAX, f64::MIN), |(low, high), y| (low.min(y), high.max(y)));
        let (low, high) = if low < high { (low, high) } else { (low.min(0.0), high.max(0.0) + 1.0) };

        let height_name = |height: f64| match ty {
            Type::Bool | Type::Symbol if height.fract() != 0.0 || height < 0.0 => String::new(),
            Type::Bool => ["false", "true"].get(height as usize).copied().unwrap_or_default().to_owned(),
            Type::Symbol => printable(chart.symbol_text(Symbol(height as u16)).unwrap_or_default()),
            // Twelve digits hide the noise in a computed grid line, and keep large integers apart.
            _ => format!("{height:.11e}").parse().unwrap_or(height).to_string(),
        };
        let plot = Plot::new("variable")
            .legend(Legend::default())
            .x_axis_label("frame")
            .y_axis_min_width(40.0)
            .grid_color(palette.border);
        let plot = plot
            .allow_drag(false)
            .allow_zoom(false)
            .allow_scroll(false)
            .allow_boxed_zoom(false)
            .allow_axis_zoom_drag(false);
        plot.y_axis_formatter(|mark, _| height_name(mark.value)).show(ui, |plot| {
            plot.set_plot_bounds_x(frames.clone());
            plot.set_plot_bounds_y(low - (high - low) * 0.08..=high + (high - low) * 0.25);
            for line in lines {
                plot.line(Line::new(printable(name), line).color(palette.accent).width(1.8));
            }
            for (index, (name, height)) in thresholds.into_iter().enumerate() {
                let style =
                    [LineStyle::dashed_loose(), LineStyle::dotted_dense(), LineStyle::dashed_dense()][index % 3];
                plot.hline(
                    HLine::new(printable(&name), height)
                        .color([palette.warn, palette.good, palette.muted][index % 3])
                        .style(style),
                );
            }
            plot.vline(VLine::new("", view.cursor.frame.0 as f64).color(palette.text));
            if let Some(point) =
                plot.pointer_coordinate().filter(|_| plot.response().clicked() || plot.response().dragged())
            {
                out.push(SessionAction::Seek(Frame(point.x.round() as u64)));
            }
        });
    }
}

/// Each number that a guard or a lock compares `var` with, named by its expression.
fn thresholds(chart: &Chart, var: VarId) -> Vec<(String, f64)> {
    let exprs = chart
        .rules()
        .filter_map(|rule| chart.guard(rule))
        .chain(chart.states().iter().filter_map(|&state| chart.lock(state)));
    let conditions = chart.nodes().iter().filter_map(|node| match &node.op {
        Some(NodeOp::Condition(expr)) => Some(expr),
        _ => None,
    });
    let mut found: Vec<(String, f64)> = exprs
        .chain(conditions)
        .flat_map(|expr| {
            expr.thresholds().filter(|(read, _)| *read == var).map(|(_, height)| (expr.text().to_owned(), height))
        })
        .collect();
    found.sort_by(|a, b| a.1.total_cmp(&b.1));
    found.dedup_by(|later, earlier| later.1 == earlier.1);
    found
}

/// The value as steps, a line for each stretch between gaps, with at most a few points for each pixel.
fn step_lines(points: &Points, frames: &RangeInclusive<f64>, end: f64, pixels: f32) -> StepLines {
    let x = |point: &(Frame, _)| point.0.0 as f64;
    let first = points.partition_point(|point| x(point) <= *frames.start()).saturating_sub(1);
    let mut rest = &points[first..points.partition_point(|point| x(point) <= *frames.end()).max(first)];
    let per_pixel = (frames.end() - frames.start()) / f64::from(pixels.max(1.0));
    let mut lines = vec![Vec::new()];
    while let Some(from) = rest.first().map(x) {
        let (column, later) = rest.split_at(rest.partition_point(|point| x(point) <= from + per_pixel));
        let until = later.first().map_or(end.min(*frames.end()), x);
        let heights = column.iter().filter_map(|(_, value)| Some(value.as_ref()?.as_f64()));
        let extremes = [heights.clone().reduce(f64::min), heights.reduce(f64::max)];
        match (column.last().and_then(|(_, value)| *value), lines.last_mut()) {
            (Some(last), Some(line)) => {
                line.extend(extremes.into_iter().flatten().filter(|_| column.len() > 1).map(|height| [from, height]));
                line.extend([[from, last.as_f64()], [until, last.as_f64()]]);
            }
            _ => lines.push(Vec::new()),
        }
        rest = later;
    }
    lines
}
