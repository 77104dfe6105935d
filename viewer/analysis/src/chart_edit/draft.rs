use std::path::Path;
use std::sync::Arc;

use statescope_core::def::ChartDef;
use statescope_core::{BuildError, Chart, Literal, Problem};

use super::disk_file::DiskFile;
use super::{ChartEdit, Document, StatePath};
use crate::InputError;
use crate::chart_text::{differences, is_written_as_null};

const EMPTY_CHART: &str = "{\n  \"id\": \"Chart\",\n  \"states\": {}\n}\n";

/// A chart that is being edited: its versions, and the file that it is saved in.
#[derive(Debug)]
pub struct Draft {
    /// The chart that it began as. A new one has none.
    origin: Option<Arc<Chart>>,
    /// Each with the edits that led to it from the one before.
    versions: Vec<(Vec<ChartEdit>, Arc<Document>)>,
    current: usize,
    file: Option<DiskFile>,
    /// The charts that it gave to a game.
    sent: Vec<Arc<Chart>>,
}

/// What a save does to its path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SaveMode {
    /// Nothing is there yet.
    Create,
    /// The file there has been read, and the new text keeps all of it but what was edited.
    Replace,
}

fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}

impl Draft {
    fn starting_at(document: Document, origin: Option<Arc<Chart>>, file: Option<DiskFile>) -> Self {
        Self { origin, versions: vec![(Vec::new(), Arc::new(document))], current: 0, file, sent: Vec::new() }
    }

    /// A chart with no states.
    pub fn empty() -> Self {
        Self::starting_at(Document::new(EMPTY_CHART).expect("it is a chart"), None, None)
    }

    /// A chart that has no JSON file: one of a trace, or of another notation.
    pub fn of_chart(chart: &Arc<Chart>) -> Result<Self, BuildError> {
        Ok(Self::starting_at(Document::of_chart(chart)?, Some(Arc::clone(chart)), None))
    }

    /// A chart file in any notation. Only a JSON file is saved in place.
    pub fn open(path: &Path) -> Result<Self, InputError> {
        if !is_json(path) {
            // One that only draws has labels in place of its expressions, so its JSON would mean something else.
            let chart = crate::stage::open_chart(path)?.runnable();
            return chart.and_then(|chart| Self::of_chart(&chart)).map_err(InputError::of(path));
        }
        let file = DiskFile::read(path)?;
        let document = Document::new(file.text.clone()).map_err(InputError::of(path))?;
        let origin = Some(Arc::clone(document.chart()));
        Ok(Self::starting_at(document, origin, Some(file)))
    }

    /// The chart as it is now.
    pub fn document(&self) -> &Arc<Document> {
        &self.versions[self.current].1
    }

    /// The chart that it began as, unless it is new.
    pub fn origin(&self) -> Option<&Arc<Chart>> {
        self.origin.as_ref()
    }

    /// The chart before the edits, in the same form as the one after them.
    pub fn first_chart(&self) -> &Arc<Chart> {
        self.versions[0].1.chart()
    }

    /// The JSON file that it was read from or last saved to.
    pub fn path(&self) -> Option<&Path> {
        self.file.as_ref().map(|file| &*file.path)
    }

    /// Whether there is an edit to undo.
    pub fn can_undo(&self) -> bool {
        self.current > 0
    }

    /// Whether there is an edit to redo.
    pub fn can_redo(&self) -> bool {
        self.current + 1 < self.versions.len()
    }

    /// Whether it has edits that no file holds.
    pub fn is_unsaved(&self) -> bool {
        self.document().text() != self.file.as_ref().map_or(self.versions[0].1.text(), |file| &file.text)
    }

    /// Makes these edits as one step, or none of them.
    pub fn apply(&mut self, edits: Vec<ChartEdit>) -> Result<(), BuildError> {
        let document = with_edits(self.document(), &edits)?;
        if document.text() != self.document().text() {
            self.current += 1;
            self.versions.splice(self.current.., [(edits, document)]);
        }
        Ok(())
    }

    /// Takes back the last step.
    pub fn undo(&mut self) {
        self.current = self.current.saturating_sub(1);
    }

    /// Makes the step again that was last undone.
    pub fn redo(&mut self) {
        self.current += usize::from(self.can_redo());
    }

    /// The chart to run in place of its origin. It keeps what JSON cannot say of that, such as SCXML's rules.
    pub fn runnable(&self) -> Result<Arc<Chart>, BuildError> {
        self.completed(self.document())
    }

    fn completed(&self, document: &Document) -> Result<Arc<Chart>, BuildError> {
        let chart = document.file().runnable()?;
        let Some(origin) = self.origin.as_ref().filter(|origin| !Arc::ptr_eq(origin, self.first_chart())) else {
            return Ok(chart);
        };
        let ChartDef { vars, events, matching, semantics, .. } = origin.to_def();
        let mut def = ChartDef { matching, semantics, ..chart.to_def() };
        let written = document.declarations(super::Declaration::Variable);
        for (name, first) in
            vars.into_iter().filter(|(_, first)| is_written_as_null(first) || *first == Literal::NoEntity)
        {
            if let Some((_, own)) =
                def.vars.iter_mut().find(|(own, _)| *own == name && written.contains(&(own, "null")))
            {
                *own = first;
            }
        }
        let is_missing = |name: &str| chart.find_event(name).is_err() && !name.starts_with("done.state.");
        def.events.extend(events.into_iter().filter(|event| is_missing(&event.name)));
        Chart::new(def)
    }

    /// Notes that the game was given `chart`, which holds nothing but an earlier stage of these edits.
    pub fn note_sent(&mut self, chart: Arc<Chart>) {
        self.sent.push(chart);
    }

    /// The chart for a game that now runs `running`. If that has changed in other ways, it keeps those changes.
    pub fn chart_for_game(&mut self, running: &Arc<Chart>) -> Result<Arc<Chart>, BuildError> {
        let versions = self.versions.iter().map(|(_, document)| document.chart());
        let mut known = self.origin.iter().chain(&self.sent).chain(versions);
        if known.any(|known| differences(known, running).is_empty()) {
            let chart = self.runnable()?;
            self.sent.push(Arc::clone(&chart));
            return Ok(chart);
        }
        let merged = self.merged(0, Document::of_chart(running)?);
        let conflict = || Problem::new("the game's chart has changed in the same place since this edit began");
        self.completed(&merged.ok_or_else(conflict)?.pop().ok_or_else(conflict)?.1)
    }

    /// The versions from `from` on, made again on another document. Nothing unless they change the same things there.
    fn merged(&self, from: usize, base: Document) -> Option<Vec<(Vec<ChartEdit>, Arc<Document>)>> {
        let mut versions = vec![(Vec::new(), Arc::new(base))];
        if differences(versions[0].1.chart(), self.document().chart()).is_empty() {
            return Some(versions);
        }
        for [(_, ours), (edits, _)] in self.versions.get(from..=self.current)?.array_windows() {
            let theirs = &versions.last()?.1;
            let deletes_their_work = |edit: &ChartEdit| matches!(edit, ChartEdit::DeleteState(state) if state_json(ours, state) != state_json(theirs, state));
            if edits.iter().any(deletes_their_work) {
                return None;
            }
            versions.push((edits.clone(), with_edits(theirs, edits).ok()?));
        }
        let changes = |before: &Document, after: &Document| {
            differences(before.chart(), after.chart()).into_iter().collect::<std::collections::BTreeSet<_>>()
        };
        (changes(&versions[0].1, &versions.last()?.1) == changes(&self.versions[from].1, self.document()))
            .then_some(versions)
    }

    /// Takes in a change of its file, and keeps the unsaved edits on top of it. Returns whether there was one.
    pub fn read_changes(&mut self) -> Result<bool, InputError> {
        match self.path().map(DiskFile::read).transpose()? {
            Some(file) if self.file.as_ref().is_some_and(|known| known.text != file.text) => {
                self.move_to(file).map(|()| true)
            }
            _ => Ok(false),
        }
    }

    /// Makes the edits that are not in `file` on its text. Undo then goes back as far as that text.
    fn move_to(&mut self, file: DiskFile) -> Result<(), InputError> {
        let refuse = |why: &str| {
            InputError::of(&file.path)(format!("{why}\nhelp: save under a new name; your edits are still here"))
        };
        let base = Document::new(file.text.clone())
            .map_err(|error| refuse(&format!("it is left as it is, as it does not load: {error}")))?;
        let known = self.file.as_ref().filter(|known| known.path == file.path);
        if known.is_none() && (self.origin.is_none() || base.chart().name() != self.first_chart().name()) {
            return Err(refuse(&format!("it holds another chart, {}", base.chart().name())));
        }
        let saved = |known: &DiskFile| {
            self.versions[..=self.current].iter().rposition(|(_, version)| version.text() == known.text)
        };
        let versions = known.map_or(Some(0), saved).and_then(|from| self.merged(from, base));
        self.versions = versions.ok_or_else(|| refuse("it has changed in a place that you edited too"))?;
        (self.current, self.file) = (self.versions.len() - 1, Some(file));
        Ok(())
    }

    /// Saves it with `write`, which should be atomic.
    ///
    /// A new file gets the whole chart. An existing one must hold this chart, and gets only the edits.
    pub fn save(
        &mut self,
        path: &Path,
        write: impl FnOnce(&[u8], SaveMode) -> Result<(), String>,
    ) -> Result<(), InputError> {
        if !is_json(path) {
            return Err(InputError::of(path)("an edited chart is saved as JSON\nhelp: end the name in .json"));
        }
        let mode = if path.metadata().is_ok_and(|file| file.len() > 0) { SaveMode::Replace } else { SaveMode::Create };
        let mut file = if mode == SaveMode::Replace { DiskFile::read(path)? } else { DiskFile::new(path) };
        if mode == SaveMode::Replace
            && self.file.as_ref().is_none_or(|known| (&known.path, &known.text) != (&file.path, &file.text))
        {
            self.move_to(file.clone())?;
        }
        self.document().text().clone_into(&mut file.text);
        write(&file.encode(&file.text), mode).map_err(InputError::of(path))?;
        self.file = Some(file);
        Ok(())
    }
}

fn state_json(document: &Document, state: &StatePath) -> serde_json::Value {
    let chart = crate::chart_text::json(document.chart());
    state.0.iter().fold(&chart, |parent, name| &parent["states"][name]).clone()
}

fn with_edits(document: &Arc<Document>, edits: &[ChartEdit]) -> Result<Arc<Document>, BuildError> {
    edits.iter().try_fold(Arc::clone(document), |document, edit| document.apply(edit).map(Arc::new))
}
