//! Time from left to right, a lane for each machine.

mod axis;
mod lane;
mod messages;
mod other_history;
mod overlay;

use std::ops::RangeInclusive;

use egui::{
    Align, Layout, Painter, PointerButton, Rect, Response, RichText, ScrollArea, Sense, Ui, UiBuilder, WidgetInfo,
    WidgetType, pos2, vec2,
};
use statescope_analysis::Trace;
use statescope_analysis::overview::{IncrementalLags, Lag, Lane};
use statescope_trace::{ChartId, Frame, MachineId};

use self::axis::Axis;
use self::lane::{BAR_HEIGHT, EVENTS_HEIGHT, LanePainter};
use super::machine_rows::{MachineRows, SelectionScroller};
use crate::action::{Actions, SaveKind, SessionAction};
use crate::dialogs::Dialog;
use crate::model::{Run, Source, within};
use crate::task::CachedQuery;
use crate::theme::Palette;
use crate::view::View;
use crate::widgets::{body, bold, muted, paint_in, small, tool};
use statescope_analysis::words::{counted, grouped};

const NAMES_WIDTH: f32 = 132.0;
const RULER_HEIGHT: f32 = 24.0;
const LANE_GAP: f32 = 6.0;
/// The frames that the timeline starts with for a chart file: about as many as a user clicks through.
const CHART_FILE_FRAMES: u64 = 30;
/// The selected machine's lane has a row for this many depths at most, and the others have this many.
const SELECTED_LANE_DEPTHS: usize = 6;
const OTHER_LANE_DEPTHS: usize = 2;

#[derive(Default)]
pub struct Timeline {
    axis: Axis,
    /// The cursor as last shown, so that only its moves scroll the view.
    shown: Option<Frame>,
    scroller: SelectionScroller,
    /// By run, chart and its number of states.
    depths: Option<((u64, ChartId, usize), usize)>,
    /// Where a selection of frames began.
    anchor: Option<Frame>,
    lags: CachedQuery<MachineId, Vec<Lag>, IncrementalLags>,
}

fn lane_height(depths: usize) -> f32 {
    depths as f32 * BAR_HEIGHT + EVENTS_HEIGHT + LANE_GAP
}

impl Timeline {
    /// How many rows of bars the selected machine has.
    fn depths(&mut self, view: &View<'_>) -> usize {
        let key = (view.run.key, view.chart_id(), view.chart.states().len());
        self.depths.take_if(|(known, _)| *known != key);
        self.depths.get_or_insert_with(|| (key, view.marked().deepest().min(SELECTED_LANE_DEPTHS))).1
    }

    /// The height that shows only the selected machine.
    pub fn single_lane_height(&mut self, view: &View<'_>) -> f32 {
        RULER_HEIGHT
            + lane_height(self.depths(view)) * if other_history::exists(view) { 2.0 } else { 1.0 }
            + 2.0 * LANE_GAP
    }

    /// Shows all of a run's frames.
    pub fn fit(&mut self, run: &Run) {
        self.axis.fit(&(run.first()..=run.last()));
    }

    /// The frames that are at least partly in sight.
    pub fn whole_frames(&self) -> RangeInclusive<Frame> {
        self.axis.whole_frames()
    }

    /// The frames in sight.
    pub fn frames(&self) -> RangeInclusive<f64> {
        self.axis.frames()
    }

    pub fn show(&mut self, ui: &mut Ui, view: &View<'_>, machine_rows: &MachineRows, out: &mut Actions) {
        let whole = ui.available_rect_before_wrap();
        let bars = whole.with_min_x(whole.min.x + NAMES_WIDTH).with_max_x(whole.max.x - 12.0);
        let before = self.shown.replace(view.cursor.frame);
        self.axis.screen = bars.x_range();
        match view.source {
            Source::Recording(_) if before.is_none() => self.axis.fit_short(view.run.last().0 - view.run.first().0 + 1),
            Source::Chart(_) if before.is_none() => self.axis.fit_short(CHART_FILE_FRAMES),
            _ => {}
        }
        if before != Some(view.cursor.frame) {
            self.axis.reveal(view.cursor.frame, view.cursor.following);
        }
        self.wheel(ui, bars, view);
        self.axis.keep_within(&(view.run.first()..=view.run.last()));

        let painter = ui.painter_at(bars.expand2(vec2(6.0, 0.0)));
        self.ruler(ui, &painter, bars, view, out);
        // Lanes are the same height but for the selected one, so finding those in sight is a division.
        let (lanes, selected, depths) = (&machine_rows.lanes, machine_rows.selected, self.depths(view));
        let other = if other_history::exists(view) { lane_height(depths) } else { 0.0 };
        let (usual, extra) =
            (lane_height(OTHER_LANE_DEPTHS), lane_height(depths) + other - lane_height(OTHER_LANE_DEPTHS));
        let top_of =
            |row: usize| row as f32 * usual + if selected.is_some_and(|selected| row > selected) { extra } else { 0.0 };
        ScrollArea::vertical().id_salt("lanes").auto_shrink(false).animated(false).show_viewport(ui, |ui, seen| {
            // Scrolled to the end, a whole lane is at the top.
            let hidden = top_of(lanes.len()) - LANE_GAP - seen.height();
            let last_top = (0..lanes.len()).rev().map(top_of).take_while(|&top| top >= hidden).last();
            ui.set_min_height(last_top.map_or(top_of(lanes.len()), |top| top + seen.height()));
            let origin = ui.max_rect().min.y;
            let rect_of = |row: usize| {
                Rect::from_x_y_ranges(whole.min.x..=bars.max.x, origin + top_of(row)..=origin + top_of(row + 1))
            };
            if let Some(row) = self.scroller.reveal(ui, view, machine_rows)
                && (top_of(row) < seen.min.y || top_of(row + 1) - LANE_GAP > seen.max.y)
            {
                ui.scroll_to_rect(rect_of(row), Some(Align::Min));
            }
            let first = ((seen.min.y - extra.max(0.0)) / usual) as usize;
            for row in (first..lanes.len()).take_while(|&row| top_of(row) < seen.max.y) {
                let lane = &view.run.overview.lanes()[lanes[row]];
                let mut rect = rect_of(row);
                if selected == Some(row) && other > 0.0 {
                    rect.max.y -= other;
                    other_history::show(ui, view, &self.axis, rect.translate(vec2(0.0, other)), depths, out);
                }
                self.lane(ui, view, lane, rect, if selected == Some(row) { depths } else { OTHER_LANE_DEPTHS }, out);
            }
            let events_y = |machine| {
                let row = lanes.binary_search(&view.run.overview.position(machine)?).ok()?;
                let depths = if selected == Some(row) { depths } else { OTHER_LANE_DEPTHS };
                Some(origin + top_of(row) + depths as f32 * BAR_HEIGHT + EVENTS_HEIGHT / 2.0 - 1.0)
            };
            let area = Rect::from_x_y_ranges(self.axis.screen, ui.clip_rect().y_range());
            messages::paint(&ui.painter_at(area), Palette::of(ui), &self.axis, view, events_y);
        });
        overlay::paint(&painter, Palette::of(ui), &self.axis, bars, view);
    }

    fn wheel(&mut self, ui: &Ui, bars: Rect, view: &View<'_>) {
        if let Some(pointer) = ui.ctx().pointer_hover_pos().filter(|_| ui.rect_contains_pointer(bars)) {
            // Consumed here, so that the lanes do not also scroll. Over the names they still do.
            let (scroll, pinch) =
                ui.input_mut(|input| (std::mem::take(&mut input.smooth_scroll_delta), input.zoom_delta()));
            self.axis.zoom(pinch * (scroll.y / 200.0).exp(), pointer.x, &(view.run.first()..=view.run.last()));
            self.axis.pan(scroll.x);
        }
    }

    fn ruler(&mut self, ui: &mut Ui, painter: &Painter, bars: Rect, view: &View<'_>, out: &mut Actions) {
        let palette = Palette::of(ui);
        let (row, _) = ui.allocate_exact_size(vec2(ui.available_width(), RULER_HEIGHT), Sense::hover());
        let response = ui.interact(
            Rect::from_x_y_ranges(bars.x_range(), row.y_range()),
            ui.id().with("ruler"),
            Sense::click_and_drag(),
        );
        response.widget_info(|| WidgetInfo::labeled(WidgetType::Other, true, "Timeline ruler"));
        for frame in self.axis.ticks(90.0) {
            let x = self.axis.x(frame);
            painter.vline(x, bars.y_range(), (1.0, palette.card));
            let galley = painter.layout_no_wrap(grouped(frame.0), small(), palette.muted);
            let (end, playhead) = (x + 4.0 + galley.size().x, self.axis.x(view.cursor.frame));
            if end < bars.max.x && !(x + 1.0..end + 4.0).contains(&playhead) {
                painter.galley(pos2(x + 4.0, row.min.y + 6.0), galley, palette.muted);
            }
        }
        if !self.select(ui, &response, view, out)
            && let Some(pointer) = response
                .interact_pointer_pos()
                .filter(|_| response.clicked() || response.dragged_by(PointerButton::Primary))
        {
            out.push(SessionAction::Seek(self.axis.nearest(bars.x_range().clamp(pointer.x))));
        }

        let corner = Rect::from_x_y_ranges(row.min.x..=bars.min.x - 6.0, row.y_range());
        let corner = &mut ui.new_child(UiBuilder::new().max_rect(corner).layout(Layout::left_to_right(Align::Center)));
        corner.spacing_mut().item_spacing.x = 4.0;
        out.on(corner.add(tool("All")).on_hover_text("Show all frames (A)"), SessionAction::FitTimeline);
        let count =
            |range: &RangeInclusive<Frame>| counted((range.end().0 - range.start().0 + 1) as usize, "frame", "frames");
        let words = view.cursor.range.as_ref().map_or("Select…".to_owned(), count);
        corner.menu_button(RichText::new(words).small(), |ui| range_menu(ui, view, out));
    }

    /// Shift and a drag select frames. Returns whether they are doing so.
    fn select(&mut self, ui: &Ui, response: &Response, view: &View<'_>, out: &mut Actions) -> bool {
        response.context_menu(|ui| range_menu(ui, view, out));
        let frame = |x| self.axis.nearest(x).clamp(view.run.first(), view.run.last());
        if response.drag_started() {
            self.anchor = ui
                .input(|input| input.pointer.press_origin().filter(|_| input.modifiers.shift))
                .map(|origin| frame(origin.x));
        }
        let ends = self
            .anchor
            .zip(response.interact_pointer_pos().filter(|_| response.dragged()).map(|pointer| frame(pointer.x)));
        ends.inspect(|&(a, b)| out.push(SessionAction::SelectRange(Some(a.min(b)..=a.max(b))))).is_some()
    }

    fn lane(&mut self, ui: &mut Ui, view: &View<'_>, lane: &Lane, rect: Rect, depths: usize, out: &mut Actions) {
        let (palette, selected) = (Palette::of(ui), lane.id == view.lane.id);
        self.scroller.in_sight |= selected;
        let response = ui.interact(rect, ui.id().with(lane.id), Sense::click_and_drag());
        response.widget_info(|| WidgetInfo::selected(WidgetType::Other, true, selected, format!("lane {}", lane.name)));
        let events_y = rect.min.y + depths as f32 * BAR_HEIGHT + EVENTS_HEIGHT / 2.0 - 1.0;
        let names = |y: f32| Rect::from_x_y_ranges(rect.min.x + 6.0..=self.axis.screen.min - 10.0, y - 9.0..=y + 9.0);
        paint_in(
            ui.painter(),
            &mut names(rect.min.y + 8.0),
            Align::Min,
            &lane.name,
            if selected { bold() } else { body() },
            palette.text,
        );
        paint_in(
            ui.painter(),
            &mut names(events_y).translate(vec2(10.0, 0.0)),
            Align::Min,
            "events",
            small(),
            palette.muted,
        );

        let painter = ui.painter_at(Rect::from_x_y_ranges(self.axis.screen, rect.y_range()));
        let painting = LanePainter { painter: &painter, palette, axis: &self.axis, run: view.run, lane };
        painting.bars(rect.min.y, depths, None);
        let bottom = rect.min.y + depths as f32 * BAR_HEIGHT - 2.0;
        painting.reloads(rect.min.y, bottom);
        let find_lags = |trace: &Trace, machine, finder: &mut IncrementalLags| finder.lags(trace, machine);
        if selected && let Some(lags) = self.lags.get_incremental(ui.ctx(), view.run, lane.id, find_lags) {
            painting.lags(lags, rect.min.y, bottom);
        }
        let pointer = response.hover_pos().filter(|pointer| pointer.x >= self.axis.screen.min);
        let mark = painting.events(events_y, pointer);
        let seen = within(&view.expected.results.mismatches, &self.axis.whole_frames(), |mismatch| mismatch.frame);
        let own: Vec<Frame> = seen.iter().filter(|each| each.machine == lane.id).map(|each| each.frame).collect();
        for x in self.axis.spread(&own, 3.0, |frame| *frame) {
            painter.vline(x, rect.min.y..=events_y - 6.0, (3.0, palette.bad));
        }

        let hint =
            pointer.map(|pointer| match mark.and_then(|mark| Some((mark, view.run.trace.charts().get(mark.chart)?))) {
                Some((mark, chart)) => format!(
                    "{} {}, frame {}: {}",
                    chart.event_name(mark.kind).unwrap_or_default(),
                    mark.id,
                    mark.frame,
                    mark.outcome.describe(chart)
                ),
                None => painting.describe(self.axis.frame_at(pointer.x)),
            });
        if !self.select(ui, &response, view, out) {
            self.axis.pan(response.drag_delta().x);
        }
        let response = hint.map_or(response.clone(), |hint| response.on_hover_ui_at_pointer(|ui| _ = muted(ui, &hint)));
        out.on(
            response,
            match (mark, pointer) {
                (Some(mark), _) => SessionAction::GoTo(mark.frame, lane.id, Some(mark.id)),
                (None, Some(pointer)) => SessionAction::GoTo(self.axis.frame_at(pointer.x), lane.id, None),
                (None, None) => SessionAction::SelectMachine(lane.id),
            },
        );
    }
}

/// What can be done with the selected frames.
pub fn range_menu(ui: &mut Ui, view: &View<'_>, out: &mut Actions) {
    if view.cursor.range.is_none() {
        let around =
            view.cursor.frame.plus(-120).max(view.run.first())..=view.cursor.frame.plus(120).min(view.run.last());
        out.on(ui.button("Select the frames around the cursor"), SessionAction::SelectRange(Some(around)));
        muted(ui, "Or Shift+drag on the timeline.");
        return;
    }
    out.on(ui.button("Clip to a trace…"), Dialog::Save(SaveKind::Clip));
    out.on(ui.button("Clip this machine to a trace…"), Dialog::Save(SaveKind::MachineClip));
    out.on(ui.button("Save what this machine did as expectations…"), Dialog::Save(SaveKind::RangeExpectations));
    out.on(ui.button("Clear the selection"), SessionAction::SelectRange(None));
}
