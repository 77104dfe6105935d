//! The window's colours and sizes.

use egui::{Color32, Context, CornerRadius, Stroke, Style, TextStyle, Theme, Ui, vec2};
use statescope_core::StateId;

use super::fonts;
use statescope_picture::{Colour, ColourScheme};

/// The size of ordinary text.
pub const BODY_SIZE: f32 = 13.0;
/// The size of headings, pills and asides.
pub const SMALL_SIZE: f32 = 11.5;

/// The colours of one theme. [`Colour`] says what each is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Palette {
    pub scheme: ColourScheme,
    pub panel: Color32,
    pub canvas: Color32,
    pub card: Color32,
    pub border: Color32,
    pub line: Color32,
    pub text: Color32,
    pub muted: Color32,
    pub accent: Color32,
    pub accent_fill: Color32,
    pub good: Color32,
    pub good_fill: Color32,
    pub warn: Color32,
    pub warn_fill: Color32,
    pub bad: Color32,
    pub bad_fill: Color32,
}

/// Whether something is good, bad or neutral, which picks its colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Muted,
    Accent,
    Good,
    Warn,
    Bad,
}

const fn to_egui(colour: Colour, scheme: ColourScheme) -> Color32 {
    let [red, green, blue] = colour.rgb(scheme);
    Color32::from_rgb(red, green, blue)
}

impl Palette {
    /// For the dark theme.
    pub const DARK: Self = Self::new(ColourScheme::Dark);
    /// For the light theme.
    pub const LIGHT: Self = Self::new(ColourScheme::Light);

    const fn new(scheme: ColourScheme) -> Self {
        Self {
            scheme,
            panel: to_egui(Colour::Panel, scheme),
            canvas: to_egui(Colour::Canvas, scheme),
            card: to_egui(Colour::Card, scheme),
            border: to_egui(Colour::Border, scheme),
            line: to_egui(Colour::Line, scheme),
            text: to_egui(Colour::Text, scheme),
            muted: to_egui(Colour::Muted, scheme),
            accent: to_egui(Colour::Accent, scheme),
            accent_fill: to_egui(Colour::AccentFill, scheme),
            good: to_egui(Colour::Good, scheme),
            good_fill: to_egui(Colour::GoodFill, scheme),
            warn: to_egui(Colour::Warn, scheme),
            warn_fill: to_egui(Colour::WarnFill, scheme),
            bad: to_egui(Colour::Bad, scheme),
            bad_fill: to_egui(Colour::BadFill, scheme),
        }
    }

    /// The palette of the theme that `ui` is drawn in.
    pub fn of(ui: &Ui) -> &'static Self {
        if ui.visuals().dark_mode { &Self::DARK } else { &Self::LIGHT }
    }

    /// A named colour in this theme.
    pub fn colour(&self, colour: Colour) -> Color32 {
        to_egui(colour, self.scheme)
    }

    /// A tone's colour for text, and the soft fill to put behind it.
    pub fn tone(&self, tone: Tone) -> (Color32, Color32) {
        match tone {
            Tone::Muted => (self.muted, self.card.lerp_to_gamma(self.border, 0.4)),
            Tone::Accent => (self.accent, self.accent_fill),
            Tone::Good => (self.good, self.good_fill),
            Tone::Warn => (self.warn, self.warn_fill),
            Tone::Bad => (self.bad, self.bad_fill),
        }
    }

    /// The fill that a state always has in bars, on which [`Palette::text`] is readable.
    pub fn state(&self, state: StateId) -> Color32 {
        self.panel.lerp_to_gamma(self.colour(Colour::State(state)), 0.45)
    }

    /// Sets the colours, fonts and spacing. The [fonts](fonts::install) must be ready.
    pub fn apply(&self, style: &mut Style) {
        style.text_styles = [
            (TextStyle::Small, fonts::regular(SMALL_SIZE)),
            (TextStyle::Body, fonts::regular(BODY_SIZE)),
            (TextStyle::Button, fonts::regular(BODY_SIZE)),
            (TextStyle::Heading, fonts::bold(18.0)),
            (TextStyle::Monospace, fonts::mono(12.0)),
        ]
        .into();
        style.spacing.item_spacing = vec2(8.0, 4.0);
        style.spacing.button_padding = vec2(8.0, 2.0);
        style.spacing.interact_size.y = 20.0;
        // A taller fade would dim a whole row, which is often the active one.
        style.spacing.scroll.fade.size = 8.0;
        style.interaction.selectable_labels = false;

        let visuals = &mut style.visuals;
        visuals.panel_fill = self.panel;
        visuals.window_fill = self.panel;
        visuals.window_stroke = Stroke::new(1.0, self.border);
        visuals.extreme_bg_color = self.canvas;
        visuals.faint_bg_color = self.panel.lerp_to_gamma(self.card, 0.5);
        visuals.code_bg_color = self.card;
        visuals.weak_text_color = Some(self.muted);
        visuals.hyperlink_color = self.accent;
        visuals.warn_fg_color = self.warn;
        visuals.error_fg_color = self.bad;
        visuals.selection.bg_fill = self.accent_fill;
        visuals.selection.stroke = Stroke::new(1.0, self.accent);

        let widgets = &mut visuals.widgets;
        let raised = self.card.lerp_to_gamma(self.border, 0.6);
        for (widget, fill, outline) in [
            (&mut widgets.noninteractive, self.panel, Stroke::new(1.0, self.card.lerp_to_gamma(self.border, 0.4))),
            (&mut widgets.inactive, self.card, Stroke::NONE),
            (&mut widgets.hovered, raised, Stroke::new(1.0, self.line)),
            (&mut widgets.active, self.accent_fill, Stroke::new(1.0, self.accent)),
            (&mut widgets.open, raised, Stroke::new(1.0, self.border)),
        ] {
            (widget.bg_fill, widget.weak_bg_fill, widget.bg_stroke) = (fill, fill, outline);
            widget.fg_stroke.color = self.text;
            widget.corner_radius = CornerRadius::same(4);
            widget.expansion = 0.0;
        }
        widgets.inactive.bg_fill = raised;
    }
}

/// Styles both themes, and leaves the choice between them alone. It needs [`fonts::install`].
pub fn install(ctx: &Context) {
    ctx.style_mut_of(Theme::Dark, |style| Palette::DARK.apply(style));
    ctx.style_mut_of(Theme::Light, |style| Palette::LIGHT.apply(style));
}

#[cfg(test)]
mod tests {
    use egui::Rgba;

    use super::*;

    /// As WCAG 2 defines it.
    fn contrast(a: Color32, b: Color32) -> f32 {
        let [a, b] = [a, b].map(Rgba::from).map(|c| 0.2126 * c.r() + 0.7152 * c.g() + 0.0722 * c.b() + 0.05);
        a.max(b) / a.min(b)
    }

    #[test]
    fn text_is_readable_on_its_fills() {
        for palette in [Palette::DARK, Palette::LIGHT] {
            for tone in [Tone::Muted, Tone::Accent, Tone::Good, Tone::Warn, Tone::Bad] {
                let (colour, fill) = palette.tone(tone);
                for behind in [fill, palette.panel, palette.canvas, palette.card] {
                    assert!(contrast(colour, behind) >= 4.5, "{tone:?} on {behind:?} in {:?}", palette.scheme);
                }
            }
            for state in (0..30).map(StateId) {
                assert!(contrast(palette.text, palette.state(state)) >= 4.5, "{state:?} in {:?}", palette.scheme);
            }
        }
    }
}
