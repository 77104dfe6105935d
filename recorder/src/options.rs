/// How a [`Recorder`](crate::Recorder) is set up.
#[derive(Clone, Debug)]
pub struct Options {
    /// The game's name, as the debugger shows it. By default, that of the executable.
    pub game: String,
    /// The memory for the latest history, which is compressed. 32 MiB by default.
    pub ring_bytes: usize,
    /// The memory for records on their way to the worker, at 8 or 16 bytes each. 8 MiB by default.
    /// When the worker falls behind, it grows by as much again for each further 10,000 machines, up to 32 times.
    pub queue_bytes: usize,
    /// Makes the game wait for the worker and the disk, where it would otherwise leave a gap.
    /// Without it, a game waits only while it is ahead of real time.
    pub lossless: bool,
}

impl Default for Options {
    fn default() -> Self {
        let executable = std::env::current_exe().unwrap_or_default();
        let game = executable.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Self { game, ring_bytes: 32 << 20, queue_bytes: 8 << 20, lossless: false }
    }
}

/// As much of a name or a note as is recorded.
pub(crate) fn truncate(text: &str) -> &str {
    &text[..text.floor_char_boundary(4096)]
}
