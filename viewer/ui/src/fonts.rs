//! Noto Sans is built in, so text measures the same everywhere. CJK comes from the system.
//!
//! The faces go into font families of our own, so a program that embeds the viewer keeps its fonts.

use std::sync::{LazyLock, OnceLock};

use egui::epaint::text::{FontInsert, FontPriority, InsertFontFamily};
use egui::{Context, FontData, FontDefinitions, FontFamily, FontId};

static REGULAR: LazyLock<FontFamily> = LazyLock::new(|| FontFamily::Name("statescope-regular".into()));
static BOLD: LazyLock<FontFamily> = LazyLock::new(|| FontFamily::Name("statescope-bold".into()));
static MONO: LazyLock<FontFamily> = LazyLock::new(|| FontFamily::Name("statescope-mono".into()));

/// The system's CJK faces, once a thread has found them.
static CJK_FACES: OnceLock<Vec<(Vec<u8>, u32)>> = OnceLock::new();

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

pub fn regular(size: f32) -> FontId {
    FontId::new(size, REGULAR.clone())
}

pub fn bold(size: f32) -> FontId {
    FontId::new(size, BOLD.clone())
}

pub fn mono(size: f32) -> FontId {
    FontId::new(size, MONO.clone())
}

/// Adds the faces that `ctx` lacks, and returns whether ours can be used in this pass.
///
/// egui loads fonts between passes, and panics on a family that it does not have yet.
pub fn install(ctx: &Context) -> bool {
    let all = [&*REGULAR, &*BOLD, &*MONO];
    if ctx.fonts(|fonts| fonts.definitions().families.contains_key(&BOLD)) {
        for (number, (bytes, index)) in CJK_FACES.get().into_iter().flatten().enumerate() {
            add(ctx, &format!("cjk-{number}"), FontData { index: *index, ..FontData::from_static(bytes) }, &all);
        }
        return true;
    }
    add(ctx, "regular", FontData::from_static(notosans::REGULAR_TTF), &[&REGULAR]);
    add(ctx, "bold", FontData::from_static(notosans::BOLD_TTF), &[&BOLD]);
    // Hack is the monospaced face, and has the arrows and geometric shapes that Noto Sans lacks.
    let built_in = FontDefinitions::default().font_data;
    for name in ["Hack", "NotoEmoji-Regular", "emoji-icon-font", "Ubuntu-Light"] {
        add(ctx, name, FontData::clone(&built_in[name]), &all);
    }
    ctx.request_repaint();

    let ctx = ctx.clone();
    // Without the thread there is no CJK, as on a system that has none.
    _ = std::thread::Builder::new().name("statescope-fonts".into()).spawn(move || {
        if !CJK_FACES.get_or_init(cjk_faces).is_empty() {
            ctx.request_repaint();
        }
    });
    false
}

/// Appends a face to each of `families`, unless `ctx` has it already.
fn add(ctx: &Context, name: &str, data: FontData, families: &[&FontFamily]) {
    let name = format!("statescope-{name}");
    if !ctx.fonts(|fonts| fonts.definitions().font_data.contains_key(&name)) {
        let last_in =
            |&family: &&FontFamily| InsertFontFamily { family: family.clone(), priority: FontPriority::Lowest };
        ctx.add_font(FontInsert::new(&name, data, families.iter().map(last_in).collect()));
        ctx.request_repaint();
    }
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
        let mut harness = egui_kittest::Harness::new_ui(|ui| _ = install(ui.ctx()));
        harness.run();
        for font in [regular(13.0), bold(13.0), mono(13.0)] {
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
