use rustc_hash::{FxHashMap, FxHashSet};

use super::{Command, MAX_PROBLEMS, millis, plain_text};
use crate::chart::Role;
use crate::{BuildError, Chart, EventKind, Literal, Position, Problem, ProblemKind, Status, Symbol, Type, closest};

/// A list of commands for one chart, checked against it. A [`Rehearsal`](super::Rehearsal) runs them.
#[derive(Clone, Debug, Default)]
pub struct Script {
    /// In order, each with the place of its line.
    pub commands: Vec<(Position, Command)>,
    /// Events whose names look misspelt.
    pub warnings: Vec<Problem>,
}

impl Script {
    /// Reads one command a line: `set NAME VALUE`, `send EVENT [FIELD=VALUE]...`, `dispatch` likewise, `tick MS`.
    pub fn parse(text: &str, chart: &Chart) -> Result<Self, BuildError> {
        let uses = chart.code_uses().into_iter().filter(|used| used.role != Role::Action);
        let code = uses.filter_map(|used| Some((chart.symbol_text(used.name)?, (used.role, used.name)))).collect();
        let mut parser = ScriptParser { chart, code, events: FxHashSet::default(), script: Self::default() };
        let text = plain_text(text)?;
        let lines = (1..).zip(text.lines());
        let problems = lines.filter_map(|(number, line)| parser.line(line, number).err());
        BuildError::check(problems.take(BuildError::MOST).collect())?;
        Ok(parser.script)
    }
}

#[derive(Clone, Copy)]
struct ScriptWord<'a> {
    /// With its quotes.
    text: &'a str,
    at: Position,
}

const QUOTES: [char; 2] = ['\'', '"'];

impl<'a> ScriptWord<'a> {
    fn locate(self, problem: Problem) -> Problem {
        problem.at("", Some(self.at))
    }

    fn unquoted(self) -> &'a str {
        QUOTES.iter().find_map(|&quote| self.text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(self.text)
    }

    fn field(self) -> Option<(&'a str, &'a str)> {
        self.text.split_once('=').filter(|_| !self.text.starts_with(QUOTES))
    }
}

/// Splits a line at spaces, up to its comment. Quotes or a `[` at the start of a word or a value keep it whole.
fn words(line: &str, number: u32) -> Result<Vec<ScriptWord<'_>>, Problem> {
    let (mut words, mut open, mut quote) = (Vec::new(), None, None);
    for (column, (offset, c)) in (1..).zip(line.char_indices().chain([(line.len(), ' ')])) {
        let here = Position { line: number, column };
        if let Some((closing, _)) = quote {
            quote = quote.filter(|_| c != closing);
        } else if c.is_whitespace() || c == '#' {
            words.extend(open.take().map(|(start, at)| ScriptWord { text: &line[start..offset], at }));
            if c == '#' {
                break;
            }
        } else {
            if open.is_none() || line[..offset].ends_with('=') {
                let closing =
                    if c == '[' && line[offset..].contains(']') { Some(']') } else { QUOTES.contains(&c).then_some(c) };
                quote = closing.map(|closing| (closing, here));
            }
            open.get_or_insert((offset, here));
        }
    }
    quote.map_or(Ok(words), |(quote, at)| {
        Err(Problem::new(format!("the quote {quote} is never closed")).with_kind(ProblemKind::Syntax).at("", Some(at)))
    })
}

/// A name may have spaces, as those from the Stately editor do.
fn name(words: &[ScriptWord<'_>]) -> String {
    words.iter().map(|word| word.unquoted()).collect::<Vec<_>>().join(" ")
}

struct ScriptParser<'a> {
    chart: &'a Chart,
    /// The guards and tasks that `set` can name.
    code: FxHashMap<&'a str, (Role, Symbol)>,
    /// Those whose spelling has been checked.
    events: FxHashSet<EventKind>,
    script: Script,
}

impl ScriptParser<'_> {
    fn line(&mut self, line: &str, number: u32) -> Result<(), Problem> {
        let words = words(line, number)?;
        let Some((&verb, rest)) = words.split_first() else { return Ok(()) };
        let usage = |form: &str| {
            verb.locate(Problem::new(format!("expected `{} {form}`", verb.text)).with_kind(ProblemKind::Syntax))
        };
        let command = match (verb.text, rest) {
            ("set", [target @ .., value]) if !target.is_empty() && target.iter().all(|word| word.text != "=") => {
                self.set(target, *value)?
            }
            ("set", _) => return Err(usage("NAME VALUE")),
            ("send" | "dispatch", [first, ..]) if first.field().is_none() => {
                let (event, fields) = self.event(rest)?;
                if verb.text == "send" { Command::Send { event, fields } } else { Command::Dispatch { event, fields } }
            }
            ("send" | "dispatch", _) => return Err(usage("EVENT")),
            ("tick", [time]) => {
                let problem = || {
                    Problem::new(format!("{:?} is no time", time.text))
                        .with_kind(ProblemKind::Syntax)
                        .help("write ms, as in `tick 16`")
                };
                Command::Tick(millis(time.text).ok_or_else(|| time.locate(problem()))?.into())
            }
            ("tick", _) => return Err(usage("MS")),
            (other, _) => {
                let problem = Problem::new(format!("there is no command {other:?}"));
                return Err(verb.locate(problem.suggest(other, ["set", "send", "dispatch", "tick"])));
            }
        };
        self.script.commands.push((verb.at, command));
        Ok(())
    }

    fn set(&self, target: &[ScriptWord<'_>], word: ScriptWord<'_>) -> Result<Command, Problem> {
        let (chart, name, value) = (self.chart, name(target), Literal::parse(word.text));
        if let Some(var) = chart.known_var(&name) {
            let value = Literal::parse_as(word.text, chart.var_type(var));
            chart.value_for(var, &value).map_err(|problem| match (chart.var_type(var), value.ty()) {
                (Type::Int, Type::Float) => {
                    word.locate(problem.help("give it a float as its first value, such as 0.0"))
                }
                _ => word.locate(problem),
            })?;
            return Ok(Command::Set { var, value });
        }
        let only = |role: Role, values: &str| {
            word.locate(Problem::new(format!("the {role} {name:?} can be {values}")).with_kind(ProblemKind::WrongType))
        };
        match (self.code.get(name.as_str()), value) {
            (Some(&(Role::Guard, guard)), Literal::Bool(holds)) => Ok(Command::Switch { guard, holds }),
            (Some((Role::Guard, _)), _) => Err(only(Role::Guard, "true or false")),
            (Some(&(role, task)), _) => match word.text {
                "success" => Ok(Command::Task { task, status: Status::Success }),
                "failure" => Ok(Command::Task { task, status: Status::Failure }),
                "running" => Ok(Command::Task { task, status: Status::Running }),
                _ => Err(only(role, "success, failure or running")),
            },
            (None, _) => {
                let known = chart.vars().map(|var| chart.var_name(var)).chain(self.code.keys().copied());
                let problem = Problem::new(format!("there is no variable, guard or task named {name:?}"));
                Err(target[0].locate(problem.suggest(&name, known)))
            }
        }
    }

    fn event(&mut self, words: &[ScriptWord<'_>]) -> Result<(EventKind, Vec<(String, Literal)>), Problem> {
        let chart = self.chart;
        let (named, given) =
            words.split_at(words.iter().position(|word| word.field().is_some()).unwrap_or(words.len()));
        let name = name(named);
        self.check_bare_value(&name, named)?;
        let event = chart.any_event(&name).map_err(|problem| words[0].locate(problem))?;
        if self.script.warnings.len() < MAX_PROBLEMS && self.events.insert(event) && chart.find_event(&name).is_err() {
            self.check_spelling(&name, words[0]);
        }
        let mut fields: Vec<(String, Literal)> = Vec::new();
        for &word in given {
            let (name, value) = word
                .field()
                .ok_or_else(|| word.locate(Problem::new("expected `FIELD=VALUE`").with_kind(ProblemKind::Syntax)))?;
            if fields.iter().any(|(earlier, _)| earlier == name) {
                return Err(word.locate(Problem::new(format!("the field {name:?} is given twice"))));
            }
            let declared = chart
                .declared_events()
                .get(event.index())
                .and_then(|event| event.fields.iter().find(|(field, _)| field == name));
            let ty = declared.map_or(Type::Symbol, |(_, default)| chart.resolved(default).ty());
            let field = (name.to_owned(), Literal::parse_as(value, ty));
            chart.payload(event, std::slice::from_ref(&field)).map_err(|problem| word.locate(problem))?;
            fields.push(field);
        }
        Ok((event, fields))
    }

    /// `send Damage 25` would otherwise be an event of that whole name, which no rule takes.
    fn check_bare_value(&self, whole: &str, words: &[ScriptWord<'_>]) -> Result<(), Problem> {
        let (chart, [first, value, ..]) = (self.chart, words) else { return Ok(()) };
        if chart.find_event(whole).is_ok() {
            return Ok(());
        }
        let declared =
            chart.find_event(first.unquoted()).ok().and_then(|event| chart.declared_events().get(event.index()));
        let problem =
            Problem::new(format!("the chart has no event named {whole:?}")).with_kind(ProblemKind::UnknownName);
        Err(match declared.and_then(|event| event.fields.first()) {
            Some((field, _)) => {
                value.locate(problem.help(format!("did you mean `{} {field}={}`?", first.text, value.text)))
            }
            None => first.locate(problem.help("write one event a line, and quote a new name that has spaces")),
        })
    }

    /// A machine may be sent any event, so one that the chart does not mention is no error.
    fn check_spelling(&mut self, name: &str, word: ScriptWord<'_>) {
        let known = (0..).map_while(|index| self.chart.event_name(EventKind::at(index)));
        let mentioned = known.take_while(|known| self.chart.find_event(known).is_ok());
        if let Some(meant) = closest(name, mentioned) {
            let problem = Problem::new(format!("the chart does not mention the event {name:?}"))
                .with_kind(ProblemKind::UnknownName);
            self.script.warnings.push(word.locate(problem.help(format!("did you mean {meant:?}?"))));
        }
    }
}
