//! A Unity text asset: YAML documents that refer to each other by number.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use saphyr_parser::{Event, Parser};
use statescope_core::{Problem, limits};

use crate::charts::{over_limit, syntax_error};

/// The number of an object within its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct FileId(i64);

/// Scalars stay text, as a name or a GUID may look like a number.
pub(super) enum Yaml<'t> {
    Scalar(Cow<'t, str>),
    List(Vec<Yaml<'t>>),
    /// Keys and values in turn.
    Map(Vec<Yaml<'t>>),
}

static ABSENT: Yaml<'static> = Yaml::Scalar(Cow::Borrowed(""));

impl<'t> Yaml<'t> {
    pub fn get(&self, key: &str) -> &Self {
        let Self::Map(items) = self else { return &ABSENT };
        items.as_chunks().0.iter().find(|[name, _]| name.text() == key).map_or(&ABSENT, |[_, value]| value)
    }

    pub fn text(&self) -> &str {
        if let Self::Scalar(text) = self { text } else { "" }
    }

    pub fn number(&self) -> Option<f64> {
        self.text().parse().ok().filter(|number: &f64| number.is_finite())
    }

    pub fn is_set(&self) -> bool {
        self.text() == "1"
    }

    pub fn list(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    /// The object of this file that it refers to.
    pub fn reference(&self) -> Option<FileId> {
        let id = self.get("fileID").text().parse().ok()?;
        (id != 0 && self.get("guid").text().is_empty()).then_some(FileId(id))
    }

    /// The keys and values of a C++ map. Unity 5 wrote each pair under a key `data`, and later versions write a list.
    pub fn pairs(&self) -> impl Iterator<Item = (&Self, &Self)> {
        let items = if let Self::List(items) | Self::Map(items) = self { &items[..] } else { &[] };
        items.iter().filter(|item| matches!(item, Self::Map(_))).map(|pair| (pair.get("first"), pair.get("second")))
    }
}

pub(super) struct Object<'t> {
    pub id: FileId,
    pub class: String,
    pub line: u32,
    fields: Yaml<'t>,
}

impl<'t> std::ops::Deref for Object<'t> {
    type Target = Yaml<'t>;
    fn deref(&self) -> &Yaml<'t> {
        &self.fields
    }
}

pub(super) struct Asset<'t> {
    pub objects: Vec<Object<'t>>,
    by_id: FxHashMap<FileId, usize>,
}

impl<'t> Asset<'t> {
    /// Unity's headers are not valid YAML, so the documents are split here and parsed one by one.
    pub fn parse(text: &'t str) -> Result<Self, Problem> {
        // The class of scripts' data, which is whatever the game makes it.
        const MONO_BEHAVIOUR: &str = "114";
        let mut documents = text.split("\n--- !u!");
        let mut line = 1 + count_lines(documents.next().unwrap_or_default());
        let mut objects = Vec::new();
        for document in documents {
            let (header, body) = document.split_once('\n').unwrap_or((document, ""));
            let mut words = header.split_whitespace();
            let (class, id) = (words.next(), words.next().and_then(|id| id.strip_prefix('&')?.parse().ok()));
            let id = id.map(FileId).ok_or_else(|| syntax_error(line, "this object's header has no number"))?;
            if class != Some(MONO_BEHAVIOUR) {
                let Some(Yaml::Map(items)) = parse_yaml(body, line)? else {
                    return Err(syntax_error(line, "this object has no fields"));
                };
                if let Ok([class, fields]) = <[_; 2]>::try_from(items) {
                    objects.push(Object { id, class: class.text().to_owned(), line, fields });
                }
            }
            line += count_lines(document);
        }
        let by_id = objects.iter().enumerate().map(|(index, object)| (object.id, index)).collect();
        Ok(Self { objects, by_id })
    }

    pub fn find(&self, reference: &Yaml<'_>) -> Option<&Object<'t>> {
        Some(&self.objects[*self.by_id.get(&reference.reference()?)?])
    }

    pub fn first_of(&self, class: &str) -> Option<&Object<'t>> {
        self.objects.iter().find(|object| object.class == class)
    }
}

fn count_lines(text: &str) -> u32 {
    1 + memchr::memchr_iter(b'\n', text.as_bytes()).count() as u32
}

/// Parses the document after the header at `line`. Unity writes no aliases, so one is an error.
fn parse_yaml(text: &str, line: u32) -> Result<Option<Yaml<'_>>, Problem> {
    let (mut open, mut items) = (Vec::new(), Vec::new());
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| {
            let problem =
                syntax_error(line + error.marker().line() as u32, format!("this is not valid YAML: {}", error.info()));
            if text.contains("\n=======") || text.contains("\n<<<<<<<") {
                problem.help("resolve the merge conflict")
            } else {
                problem
            }
        })?;
        let line = line + span.start.line() as u32;
        match event {
            Event::Scalar(text, ..) => items.push(Yaml::Scalar(text)),
            Event::SequenceStart(..) | Event::MappingStart(..) => {
                open.push(std::mem::take(&mut items));
                over_limit(line, "levels of YAML", open.len(), limits::NESTING)?;
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let inner = std::mem::replace(&mut items, open.pop().unwrap_or_default());
                items.push(if event == Event::SequenceEnd { Yaml::List(inner) } else { Yaml::Map(inner) });
            }
            Event::Alias(_) => return Err(syntax_error(line, "a Unity asset has no YAML aliases")),
            _ => {}
        }
    }
    Ok(items.into_iter().next())
}
