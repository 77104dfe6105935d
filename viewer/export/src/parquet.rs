//! One table of visits, events, rules and variables, for DuckDB or Spark.

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::data_type::{ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{KeyValue, ParquetMetaDataReader};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use statescope_analysis::coverage::Coverage;
use statescope_analysis::facts::{self, Fact, Listener, Subject, Timestamp};
use statescope_analysis::{Outcome, Trace};
use statescope_core::{EventKind, RuleId, StateId, Symbol, Value, VarId};
use statescope_trace::{ChartId, Frame};

/// The columns are grouped by type, in the order of [`Row`]'s.
const SCHEMA: &str = "message trace {
    optional binary kind (STRING);
    optional binary game (STRING);
    optional binary chart (STRING);
    optional binary machine (STRING);
    optional binary name (STRING);
    optional binary state (STRING);
    optional binary outcome (STRING);
    optional binary text (STRING);
    optional int64 run;
    optional int64 machine_id;
    optional int64 frame;
    optional int64 frames;
    optional int64 event_id;
    optional double time;
    optional double seconds;
    optional double value;
}";

/// Rows are written in groups of this many, which bounds the memory used.
const GROUP: usize = 100_000;

/// Every export has this key in its metadata, which tells it from other Parquet files.
const SIMULATED_KEY: &str = "statescope.simulated";

/// Whether [`parquet`] wrote the file that begins with `head`.
pub(crate) fn is_export(head: &[u8], file: &File) -> bool {
    head.starts_with(b"PAR1")
        && ParquetMetaDataReader::new().parse_and_finish(file).is_ok_and(|metadata| {
            metadata.file_metadata().key_value_metadata().into_iter().flatten().any(|pair| pair.key == SIMULATED_KEY)
        })
}

/// Writes a row for each stay in a state, each outcome of an event, each try of a rule and each write to a variable.
pub fn parquet(trace: &Trace, to: impl Write + Send) -> Result<()> {
    write(trace, to, true)
}

pub(crate) fn write(trace: &Trace, to: impl Write + Send, is_reproducible: bool) -> Result<()> {
    let schema = Arc::new(parquet::schema::parser::parse_message_type(SCHEMA)?);
    let simulated = KeyValue::new(SIMULATED_KEY.to_owned(), trace.run.simulated.to_string());
    let properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(Default::default()))
        .set_key_value_metadata(is_reproducible.then(|| vec![simulated]))
        .build();
    let file = SerializedFileWriter::new(to, schema, Arc::new(properties))?;
    let (texts, integers, floats, names, machines) = Default::default();
    let (game, run) = (trace.run.game.as_str().into(), trace.run.run.cast_signed());
    let table = TableWriter { file, result: Ok(()), game, run, texts, integers, floats, names, machines };
    let mut table = facts::replay(trace, table);
    table.flush();
    table.result?;
    table.file.close().map(drop)
}

#[derive(Default)]
struct Row {
    name: Option<ByteArray>,
    state: Option<ByteArray>,
    outcome: Option<ByteArray>,
    text: Option<ByteArray>,
    frames: Option<i64>,
    event_id: Option<i64>,
    seconds: Option<f64>,
    value: Option<f64>,
}

/// Identifies text that many rows repeat, so that they share one copy.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum TextKey {
    Word(&'static str),
    State(ChartId, StateId),
    Event(ChartId, EventKind),
    Rule(ChartId, RuleId),
    Var(ChartId, VarId),
    Symbol(ChartId, Symbol),
}

#[derive(Default)]
struct Column<T> {
    values: Vec<T>,
    /// 1 for each row that has a value.
    levels: Vec<i16>,
}

impl<T> Column<T> {
    fn push(&mut self, value: Option<T>) {
        self.levels.push(value.is_some().into());
        self.values.extend(value);
    }

    fn write<D: DataType<T = T>>(&mut self, group: &mut SerializedRowGroupWriter<'_, impl Write + Send>) -> Result<()> {
        let mut column =
            group.next_column()?.ok_or_else(|| ParquetError::General("the schema lacks a column".into()))?;
        column.typed::<D>().write_batch(&self.values, Some(&self.levels), None)?;
        self.values.clear();
        self.levels.clear();
        column.close()
    }
}

struct TableWriter<W: Write> {
    file: SerializedFileWriter<W>,
    result: Result<()>,
    game: ByteArray,
    run: i64,
    texts: [Column<ByteArray>; 8],
    integers: [Column<i64>; 5],
    floats: [Column<f64>; 3],
    names: HashMap<TextKey, ByteArray>,
    /// By subject, its chart's name and its own.
    machines: Vec<(ByteArray, ByteArray)>,
}

impl<W: Write + Send> TableWriter<W> {
    fn name(&mut self, name: TextKey, text: impl FnOnce() -> String) -> Option<ByteArray> {
        Some(self.names.entry(name).or_insert_with(|| text().into_bytes().into()).clone())
    }

    fn word(&mut self, word: &'static str) -> Option<ByteArray> {
        self.name(TextKey::Word(word), || word.to_owned())
    }

    fn state(&mut self, who: &Subject, state: StateId) -> Option<ByteArray> {
        self.name(TextKey::State(who.chart_id, state), || who.chart.place(state))
    }

    fn add(&mut self, kind: &'static str, at: Timestamp, who: Option<&Subject>, row: Row) {
        if self.result.is_err() {
            return;
        }
        let (chart, machine) = who.map(|who| self.machines[who.index].clone()).unzip();
        let texts =
            [self.word(kind), Some(self.game.clone()), chart, machine, row.name, row.state, row.outcome, row.text];
        let integers =
            [Some(self.run), who.map(|who| who.id.0.into()), at.frame.0.try_into().ok(), row.frames, row.event_id];
        let floats = [Some(at.time.as_secs()), row.seconds, row.value];
        for (column, value) in self.texts.iter_mut().zip(texts) {
            column.push(value);
        }
        for (column, value) in self.integers.iter_mut().zip(integers) {
            column.push(value);
        }
        for (column, value) in self.floats.iter_mut().zip(floats) {
            column.push(value);
        }
        if self.texts[0].levels.len() == GROUP {
            self.flush();
        }
    }

    fn flush(&mut self) {
        if self.result.is_ok() && !self.texts[0].levels.is_empty() {
            self.result = self.file.next_row_group().and_then(|mut group| {
                self.texts.iter_mut().try_for_each(|column| column.write::<ByteArrayType>(&mut group))?;
                self.integers.iter_mut().try_for_each(|column| column.write::<Int64Type>(&mut group))?;
                self.floats.iter_mut().try_for_each(|column| column.write::<DoubleType>(&mut group))?;
                group.close().map(drop)
            });
        }
    }
}

impl<W: Write + Send> Listener for TableWriter<W> {
    fn fact(&mut self, at: Timestamp, who: &Subject, fact: Fact) {
        let (chart, of) = (&who.chart, who.chart_id);
        let (kind, at, row) = match fact {
            Fact::Appeared => return self.machines.push((chart.name().into(), (*who.name).into())),
            Fact::Visit { state, since, exited } if state != StateId::ROOT => {
                let row = Row {
                    name: self.state(who, state),
                    outcome: self.word(if exited { "exited" } else { "open" }),
                    frames: (at.frame.0 - since.frame.0).try_into().ok(),
                    seconds: Some((at.time - since.time).as_secs()),
                    ..Row::default()
                };
                ("visit", since, row)
            }
            Fact::Event { id, kind, outcome: outcome @ (Outcome::Held(_) | Outcome::Settled(_)), by } => {
                let row = Row {
                    name: self.name(TextKey::Event(of, kind), || chart.event_name(kind).unwrap_or_default().to_owned()),
                    state: by.and_then(|state| self.state(who, state)),
                    outcome: self.word(outcome.word()),
                    event_id: Some(id.0.into()),
                    ..Row::default()
                };
                ("event", at, row)
            }
            Fact::Rule { rule, event, result } => {
                let row = Row {
                    name: self.name(TextKey::Rule(of, rule), || chart.describe_rule(rule)),
                    state: self.state(who, chart.rule(rule).source),
                    outcome: self.word(result.word()),
                    event_id: event.map(|id| id.0.into()),
                    ..Row::default()
                };
                ("rule", at, row)
            }
            Fact::Set { var, value } => {
                let name = self.name(TextKey::Var(of, var), || chart.var_name(var).to_owned());
                let row = match value {
                    Value::Symbol(symbol) => {
                        let text = self.name(TextKey::Symbol(of, symbol), || {
                            chart.symbol_text(symbol).unwrap_or_default().to_owned()
                        });
                        Row { name, text, ..Row::default() }
                    }
                    number => Row { name, value: Some(number.as_f64()), ..Row::default() },
                };
                ("variable", at, row)
            }
            _ => return,
        };
        self.add(kind, at, Some(who), row);
    }

    fn coverage(&mut self, coverage: Coverage) {
        for unseen in coverage.summary(&Frame::ALL, |_| true) {
            let frames = unseen.last.and_then(|last| (last.0 - unseen.first.0).try_into().ok());
            let (outcome, text) = (self.word(unseen.cause.word()), Some(unseen.to_string().into_bytes().into()));
            let at = Timestamp { frame: unseen.first, time: unseen.time };
            self.add("gap", at, None, Row { outcome, frames, text, ..Row::default() });
        }
    }

    fn note(&mut self, at: Timestamp, text: &str) {
        self.add("note", at, None, Row { text: Some(text.into()), ..Row::default() });
    }
}
