use statescope_analysis::chart_text::mermaid;
use statescope_core::file::{Command, Rehearsal};
use statescope_core::{Chart, ms};
use statescope_import::charts::{ChartFormat, ChartOptions, Clip};

/// Reads a text. A chart that comes of it is run, and must load again from the Mermaid that is written for it.
pub fn check(format: ChartFormat, text: &str) {
    let clip = |guid: &&str| (guid.to_string(), Clip { secs: 0.5, loops: guid.ends_with('2') });
    let clips = |guids: &[&str]| guids.iter().map(clip).collect();
    let file = match format.read(text, &ChartOptions { clips: &clips, ..ChartOptions::default() }) {
        Ok(file) => file,
        Err(error) => return drop(error.to_string()),
    };
    if let Ok(chart) = file.runnable() {
        Rehearsal::new(&chart, ()).apply(&Command::Tick(ms(600))).unwrap();
    }
    let again = ChartFormat::Mermaid.read(&mermaid(file.drawing()), &ChartOptions::default()).unwrap();
    let size = |chart: &Chart| (chart.states().len(), chart.rules().len());
    assert_eq!(size(again.drawing()), size(file.drawing()));
}
