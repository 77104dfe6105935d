use super::ExitStatus;
use crate::Start;

const WINDOWLESS_HELP: &str = "help: these work without a window: log, show, why, search, check, expect, diff, stats, replay, chart, draw, run, convert, and connect or listen with -o";

/// Opens the window, and returns once it is closed.
#[cfg(feature = "gui")]
pub fn open(start: Start) -> anyhow::Result<ExitStatus> {
    let file = if let Start::File(path) = &start { Some(path.clone()) } else { None };
    let Err(error) = crate::window::run(start, super::reading::options().clone()) else {
        return Ok(ExitStatus::Success);
    };
    // The window would have said what is wrong with the file, which may be a misspelt command.
    if let Some(path) = file {
        std::fs::metadata(&path).map_err(statescope_analysis::InputError::reading(&path))?;
    }
    match error {
        // Its text is mostly a path in winit's source.
        eframe::Error::WinitEventLoop(_) => {
            anyhow::bail!("cannot open a window: there is no display\n{WINDOWLESS_HELP}")
        }
        error => anyhow::bail!("cannot open a window: {error}\n{WINDOWLESS_HELP}"),
    }
}

#[cfg(not(feature = "gui"))]
pub fn open(_: Start) -> anyhow::Result<ExitStatus> {
    anyhow::bail!("this build has no window, as the feature `gui` was left out\n{WINDOWLESS_HELP}")
}
