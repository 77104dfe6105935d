//! Other tools' chart files: Unity's Animator controllers, Godot's scenes and resources, and Mermaid's state diagrams.
//!
//! Each reader takes text. What a file leaves to the game becomes a guard in code, and a warning names it.

mod draft;
mod godot;
pub mod mermaid;
mod unity;

use std::path::Path;

use statescope_core::file::{ChartFile, plain_text};
use statescope_core::{BuildError, Position, Problem, ProblemKind};

pub use self::unity::{Clip, Clips, project_clips};

/// A format of chart files, other than the core's JSON and SCXML.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChartFormat {
    /// An Animator controller.
    Unity,
    /// A scene or a resource.
    Godot,
    /// A state diagram, alone or in Markdown.
    Mermaid,
}

impl ChartFormat {
    /// The format that a file's name says. That includes the binary kinds, so that they get a message of their own.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "controller" | "overridecontroller" => Some(Self::Unity),
            "tscn" | "tres" | "scn" | "res" => Some(Self::Godot),
            "mmd" | "mermaid" | "md" => Some(Self::Mermaid),
            _ => None,
        }
    }

    /// What a file of this format is if it is not text, and what to do about it.
    pub fn not_text(self) -> Problem {
        let (message, help) = match self {
            Self::Unity => (
                "it is a binary Unity asset, and only text ones can be read",
                "in Unity, set Edit > Project Settings > Editor > Asset Serialization to Force Text, and save the project",
            ),
            Self::Godot => (
                "it is a binary Godot scene or resource, and only text ones can be read",
                "in Godot, save it again as .tscn or .tres",
            ),
            Self::Mermaid => ("it is not a text file", "save the diagram's source as UTF-8"),
        };
        Problem::new(message).with_kind(ProblemKind::Syntax).help(help)
    }

    /// Reads a file's text.
    pub fn read(self, text: &str, options: &ChartOptions<'_>) -> Result<ChartFile, BuildError> {
        let text = plain_text(text)?;
        if text.contains('\0') {
            return Err(self.not_text().into());
        }
        if text.starts_with("version https://git-lfs") {
            let problem = syntax_error(1, "it is a Git LFS pointer, and not the file itself");
            return Err(problem.help("run `git lfs pull`").into());
        }
        match self {
            Self::Unity => unity::read(&text, options),
            Self::Godot => godot::read(&text, options),
            Self::Mermaid => mermaid::read(&text, options),
        }
    }
}

/// What a reader needs beside the text.
#[derive(Clone, Copy)]
pub struct ChartOptions<'a> {
    /// The chart's name if the file gives none.
    pub name: &'a str,
    /// Which machine of a Godot file to read. The default is the first.
    pub machine: Option<&'a str>,
    /// Finds the Unity clips with these GUIDs, as [`project_clips`] does.
    pub clips: &'a dyn Fn(&[&str]) -> Clips,
}

impl Default for ChartOptions<'_> {
    fn default() -> Self {
        Self { name: "Chart", machine: None, clips: &|_| Clips::default() }
    }
}

fn position(line: u32) -> Option<Position> {
    Some(Position { line, column: 1 })
}

fn syntax_error(line: u32, message: impl Into<String>) -> Problem {
    Problem::new(message).with_kind(ProblemKind::Syntax).at("", position(line))
}

fn over_limit(line: u32, what: &str, count: usize, limit: usize) -> Result<(), Problem> {
    if count > limit {
        return Err(
            syntax_error(line, format!("too many {what}: the limit is {limit}")).with_kind(ProblemKind::OverLimit)
        );
    }
    Ok(())
}
