use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use crate::{InputError, read_text};

/// A JSON file as it was last read or written.
#[derive(Clone, Debug)]
pub(super) struct DiskFile {
    pub path: PathBuf,
    pub text: String,
    /// What its byte order mark says, if it has one.
    encoding: Option<&'static Encoding>,
}

impl DiskFile {
    pub fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), text: String::new(), encoding: None }
    }

    pub fn read(path: &Path) -> Result<Self, InputError> {
        let text = read_text(path)?;
        let bytes = std::fs::read(path).map_err(InputError::reading(path))?;
        Ok(Self { text, encoding: Encoding::for_bom(&bytes).map(|(encoding, _)| encoding), ..Self::new(path) })
    }

    /// A text in this file's encoding.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        let marked = format!("\u{feff}{text}");
        match self.encoding {
            None => text.into(),
            Some(encoding) if encoding == UTF_16LE => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Some(encoding) if encoding == UTF_16BE => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Some(_) => marked.into(),
        }
    }
}
