//! The values that an action passes on: `params` for its code, and `data` for its event.

use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;

use super::JsonReader;
use super::value::{Members, literal};
use crate::expr::lex::{self, Token};
use crate::file::loader::{Destination, EventScope, quoted};
use crate::{Problem, closest};

type NamedExpressions = Vec<(String, String)>;

impl JsonReader<'_> {
    /// The payload of one of the machine's own events, or else of an event for another machine.
    pub(super) fn data(
        &mut self,
        action: Members<'_>,
        own_event: Option<&str>,
        events: &EventScope,
    ) -> Result<NamedExpressions, Problem> {
        let Some(data) = action.get("data") else { return Ok(Vec::new()) };
        let fields = self.object("an object of fields and expressions", data)?.iter().map(|(name, field)| {
            let into = match own_event {
                Some(event) => Destination::Field { event: event.to_owned(), field: name.to_owned() },
                None => Destination::Named(name.to_owned()),
            };
            let text = self.expression(&field.value)?;
            Ok((name.to_owned(), self.loader.note(&text, into, events, self.at(field))))
        });
        fields.collect()
    }

    /// An expression, or a bare value that stands for one.
    pub(super) fn expression(&self, value: &Value<'_>) -> Result<String, Problem> {
        match value {
            Value::NullKeyword(_) => Ok("null".to_owned()),
            Value::Array(_) if let Some(vector) = literal(value) => Ok(vector.to_string()),
            _ => self.source_text(value),
        }
    }

    pub(super) fn params(&mut self, action: Members<'_>, events: &EventScope) -> Result<NamedExpressions, Problem> {
        let mut params = Vec::new();
        let Some(value) = action.get("params") else { return Ok(params) };
        if value.as_object().is_none() {
            self.leave_out("`params`", value);
            return Ok(params);
        }
        for (name, param) in self.object("an object", value)?.iter() {
            let text = match &param.value {
                Value::StringLit(text) if !self.is_expression(&text.value) => {
                    let constants = self.tuning.constants.iter().map(String::as_str);
                    if let Some(meant) = closest(&text.value, constants) {
                        let problem = Problem::new(format!("{:?} is no constant, so it is passed as text", text.value));
                        self.loader.warn(problem.help(format!("did you mean {meant:?}?")), self.at(param));
                    }
                    quoted(&text.value)
                }
                value => self.expression(value).ok(),
            };
            match text {
                Some(text) => params.push((
                    name.to_owned(),
                    self.loader.note(&text, Destination::Named(name.to_owned()), events, self.at(param)),
                )),
                None => self.leave_out(&format!("the parameter {name:?}"), param),
            }
        }
        Ok(params)
    }

    /// In XState a text parameter is only text. Here it is so unless it is in quotes, or computes with the chart's names.
    fn is_expression(&self, text: &str) -> bool {
        let (tokens, spans): (Vec<Token<'_>>, Vec<_>) = lex::tokens(text).into_iter().flatten().unzip();
        let has_braces = spans.iter().any(|span| text[span.start..].starts_with('{'));
        let is_known = |token: &Token<'_>| matches!(*token, Token::Name(name) if self.tuning.constants.contains(name) || self.tuning.vars.contains(name));
        let is_phrase = tokens.windows(2).any(|pair| !pair.iter().any(|token| matches!(token, Token::Operator(_))));
        let reads_event = tokens.windows(2).any(|pair| pair == [Token::Name("event"), Token::Operator(".")]);
        // A text such as `{hp}` is a template for the game to fill in.
        matches!(tokens[..], [Token::Quoted(_)])
            || !is_phrase && !has_braces && (reads_event || tokens.iter().any(is_known))
    }

    fn leave_out(&mut self, what: &str, part: &impl Ranged) {
        let problem = Problem::new(format!("the bound code does not get {what}"));
        self.loader.warn(problem.help("each parameter is a named bool, number, text or vector"), self.at(part));
    }
}
