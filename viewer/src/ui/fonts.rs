//! Noto Sans is built in, so text measures the same everywhere. CJK comes from the system.

use std::sync::{Arc, LazyLock, OnceLock};

use eframe::egui::epaint::text::{FontInsert, FontPriority, InsertFontFamily};
use eframe::egui::{Context, FontData, FontDefinitions, FontFamily, FontId};

static BOLD: LazyLock<FontFamily> = LazyLock::new(|| FontFamily::Name("bold".into()));

/// For Chinese, then Japanese, then Korean: the first family that is installed.
const CJK_FAMILIES: [&[&str]; 3] = [
    &[
        PAN_CJK[0],
        PAN_CJK[1],
        "Microsoft YaHei",
        "PingFang SC",
        "Hiragino Sans GB",
        "Noto Sans SC",
        "WenQuanYi Micro Hei",
        "Droid Sans Fallback",
        "SimSun",
    ],
    &[PAN_CJK[0], PAN_CJK[1], "Yu Gothic", "Hiragino Sans", "Noto Sans JP"],
    &[PAN_CJK[0], PAN_CJK[1], "Malgun Gothic", "Apple SD Gothic Neo", "Noto Sans KR", "NanumGothic"],
];
const PAN_CJK: [&str; 2] = ["Noto Sans CJK SC", "Source Han Sans SC"];

/// The bold face. Using it before the pass that follows [`install`] is a panic in egui.
pub fn bold(size: f32) -> FontId {
    FontId::new(size, BOLD.clone())
}

/// Sets the built-in fonts, and adds the system's CJK faces once a thread has found them.
pub fn install(ctx: &Context) {
    install_built_in(ctx);
    let ctx = ctx.clone();
    // Without the thread there is no CJK, as on a system that has none.
    _ = std::thread::Builder::new().name("statescope-fonts".into()).spawn(move || {
        static FACES: OnceLock<Vec<(Vec<u8>, u32)>> = OnceLock::new();
        for (number, (bytes, index)) in FACES.get_or_init(cjk_faces).iter().enumerate() {
            let families = [FontFamily::Proportional, FontFamily::Monospace, BOLD.clone()]
                .map(|family| InsertFontFamily { family, priority: FontPriority::Lowest });
            let data = FontData { index: *index, ..FontData::from_static(bytes) };
            ctx.add_font(FontInsert::new(&format!("cjk-{number}"), data, families.into()));
            ctx.request_repaint();
        }
    });
}

/// Sets only the built-in fonts, so that a test does not depend on the system.
pub fn install_built_in(ctx: &Context) {
    let mut fonts = FontDefinitions::default();
    // Hack has the arrows and geometric shapes that Noto Sans lacks.
    let fallbacks = ["Hack", "NotoEmoji-Regular", "emoji-icon-font", "Ubuntu-Light"];
    for (family, name, bytes) in [
        (FontFamily::Proportional, "NotoSans-Regular", notosans::REGULAR_TTF),
        (BOLD.clone(), "NotoSans-Bold", notosans::BOLD_TTF),
    ] {
        fonts.font_data.insert(name.into(), Arc::new(FontData::from_static(bytes)));
        fonts.families.insert(family, [name].into_iter().chain(fallbacks).map(String::from).collect());
    }
    ctx.set_fonts(fonts);
}

/// Each face's file, and its index in that file.
fn cjk_faces() -> Vec<(Vec<u8>, u32)> {
    let mut system = fontdb::Database::new();
    system.load_system_fonts();
    let find = |names: &[&str]| {
        let families: Vec<_> = names.iter().map(|name| fontdb::Family::Name(name)).collect();
        system.query(&fontdb::Query { families: &families, ..fontdb::Query::default() })
    };
    let mut faces: Vec<_> = CJK_FAMILIES.into_iter().filter_map(find).collect();
    faces.dedup();
    faces.into_iter().filter_map(|face| system.with_face_data(face, |bytes, index| (bytes.to_vec(), index))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arrows_and_marks_need_no_system_font() {
        let harness = egui_kittest::Harness::new_ui(|_| {});
        install_built_in(&harness.ctx);
        let mut harness = harness;
        harness.run();
        for font in [FontId::proportional(13.0), bold(13.0), FontId::monospace(13.0)] {
            let glyph = |c: char| {
                let galley = harness.ctx.fonts_mut(|fonts| fonts.layout_delayed_color(c.into(), font.clone(), 99.0));
                galley.rows[0].glyphs[0].uv_rect
            };
            let missing = glyph('\u{10fffd}');
            for c in "→←↑↓…×·▶◀●✔".chars() {
                assert_ne!(glyph(c), missing, "{c} in {font:?}");
            }
        }
    }
}
