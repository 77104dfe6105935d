use eframe::egui::{Color32, IconData, Pos2, Rect, pos2, vec2};
use statescope_picture::{Colour, ColourScheme};

const SIZE: u32 = 128;

/// A parent with two states in it, one of them active. It is drawn here so that it has the theme's colours.
pub fn icon() -> IconData {
    let dark = |colour: Colour| {
        let [red, green, blue] = colour.rgb(ColourScheme::Dark);
        Color32::from_rgb(red, green, blue)
    };
    let rect = |x, y, width, height| Rect::from_min_size(pos2(x, y), vec2(width, height));
    let layers = [
        (rect(4.0, 4.0, 120.0, 120.0), 26.0, dark(Colour::Accent)),
        (rect(11.0, 11.0, 106.0, 106.0), 19.0, dark(Colour::Panel)),
        (rect(41.0, 50.0, 7.0, 39.0), 0.0, dark(Colour::Text)),
        (rect(41.0, 82.0, 24.0, 7.0), 0.0, dark(Colour::Text)),
        (rect(23.0, 25.0, 44.0, 31.0), 8.0, dark(Colour::Muted)),
        (rect(61.0, 70.0, 44.0, 31.0), 8.0, dark(Colour::Good)),
    ];
    let pixel = |at: Pos2| {
        layers.iter().fold(Color32::TRANSPARENT, |below, &(rect, radius, colour): &(Rect, f32, _)| {
            let cover = (radius + 0.5 - rect.shrink(radius).signed_distance_to_pos(at)).clamp(0.0, 1.0);
            below.lerp_to_gamma(colour, cover)
        })
    };
    let pixels = (0..SIZE * SIZE).map(|index| pixel(pos2((index % SIZE) as f32 + 0.5, (index / SIZE) as f32 + 0.5)));
    IconData { rgba: pixels.flat_map(|colour| colour.to_srgba_unmultiplied()).collect(), width: SIZE, height: SIZE }
}
