//! Parses what binary operators join: literals, names, calls and components.

use std::ops::Range;

use super::Op;
use super::function::Function;
use super::lex::Token;
use super::parse::{ExprParser, TypedOp, syntax_error};
use crate::{Chart, Literal, Problem, ProblemKind, Type, Value};

impl<'a> ExprParser<'a, '_> {
    pub(super) fn operand(&mut self) -> Result<TypedOp<'a>, Problem> {
        let (token, span) = self.next()?;
        let mut operand = match token {
            Token::Int(value) => self.literal(&value.into(), span)?,
            Token::Float(value) => self.literal(&value.into(), span)?,
            Token::Quoted(text) => self.literal(&text.to_owned().into(), span)?,
            Token::Name(name @ ("true" | "false")) if span.len() == name.len() => {
                self.literal(&(name == "true").into(), span)?
            }
            Token::Name(name) if self.take("(").is_some() => self.call(name, span.start)?,
            Token::Name(name) => self.name(name, span)?,
            Token::Operator("(") => {
                let inner = self.expression()?;
                TypedOp { span: span.start..self.expect(")")?, ..inner }
            }
            Token::Operator("[") => {
                let (parts, end) = self.arguments("]")?;
                let function = match parts.len() {
                    2 => Function::Vec2,
                    3 => Function::Vec3,
                    _ => return Err(syntax_error("a vector has 2 or 3 components")),
                };
                self.apply(function, parts, span.start..end)?
            }
            Token::Operator(sign @ ("!" | "-")) => return self.prefix(sign, span.start),
            Token::Operator(sign) => return Err(syntax_error(format!("a value is missing before `{sign}`"))),
        };
        if operand.ty.is_vector() && self.take(".").is_some() {
            let axes = &["x", "y", "z"][..if operand.ty == Type::Vec2 { 2 } else { 3 }];
            let (token, end) = self.next()?;
            let Some(index) = axes.iter().position(|&axis| token == Token::Name(axis)) else {
                let problem = Problem::new(format!("{} has no `.{}`", operand.ty, &self.text[end]));
                return Err(problem.with_kind(ProblemKind::UnknownName).help(format!("it has .{}", axes.join(", ."))));
            };
            let span = operand.span.start..end.end;
            operand = self.apply(Function::Component(index as u8), vec![operand], span)?;
        }
        Ok(operand)
    }

    fn literal(&mut self, literal: &Literal, span: Range<usize>) -> Result<TypedOp<'a>, Problem> {
        let value = Chart::value_with(literal, &mut self.scope.symbol)?;
        let symbols = if let Literal::Symbol(text) = literal { vec![text.to_string()] } else { Vec::new() };
        Ok(TypedOp { symbols, ..TypedOp::new(Op::Constant(value), value.ty(), span) })
    }

    fn prefix(&mut self, sign: &str, start: usize) -> Result<TypedOp<'a>, Problem> {
        let inner = self.operand()?;
        if sign == "!" || !inner.ty.is_vector() {
            self.require(&inner, if sign == "!" { Type::Bool } else { Type::Float })?;
        }
        let (ty, span) = (inner.ty, start..inner.span.end);
        let op = match inner.op {
            _ if sign == "!" => Op::Not(self.store(inner)),
            Op::Constant(value) => Op::Constant(super::eval::negate(value)),
            _ => Op::Negate(self.store(inner)),
        };
        Ok(TypedOp::new(op, ty, span))
    }

    /// The expressions up to `closing`, and where that ends.
    fn arguments(&mut self, closing: &'static str) -> Result<(Vec<TypedOp<'a>>, usize), Problem> {
        if let Some(end) = self.take(closing) {
            return Ok((Vec::new(), end));
        }
        let mut arguments = vec![self.expression()?];
        while self.take(",").is_some() {
            arguments.push(self.expression()?);
        }
        Ok((arguments, self.expect(closing)?))
    }

    /// A name whose `(` has been taken.
    fn call(&mut self, name: &str, start: usize) -> Result<TypedOp<'a>, Problem> {
        let chart = self.scope.chart;
        if name == "In" {
            let (Token::Quoted(state) | Token::Name(state), _) = self.next()? else {
                return Err(syntax_error("`In` takes a state").help("write `In('Roll')`"));
            };
            let state = chart.find_near(state, self.scope.state)?;
            return Ok(TypedOp::new(Op::In(state), Type::Bool, start..self.expect(")")?));
        }
        let (arguments, end) = self.arguments(")")?;
        match Function::NAMED.iter().find(|(other, _)| *other == name) {
            _ if arguments.is_empty() && chart.has_guard(name) => {
                Ok(TypedOp::new(Op::Guard((self.scope.symbol)(name)?), Type::Bool, start..end))
            }
            Some(&(_, function)) if function.arity() == arguments.len() => self.apply(function, arguments, start..end),
            Some((_, function)) => {
                let wanted = ["one argument", "two arguments", "three arguments"][function.arity() - 1];
                Err(syntax_error(format!("`{name}` takes {wanted}, and has {}", arguments.len())))
            }
            None if chart.has_guard(name) => Err(syntax_error(format!("the guard `{name}` takes no arguments"))),
            None => {
                let known = super::function_names().map(|name| -> &str { name }).chain(chart.guard_names());
                Err(Problem::new(format!("there is no function named {name:?}")).suggest(name, known))
            }
        }
    }

    fn apply(
        &mut self,
        function: Function,
        arguments: Vec<TypedOp<'a>>,
        span: Range<usize>,
    ) -> Result<TypedOp<'a>, Problem> {
        let wanted = if function.takes_vectors() { arguments[0].ty } else { Type::Float };
        if function.takes_vectors() && !wanted.is_vector() {
            return Err(self.wrong_type(&arguments[0], "a vector"));
        }
        arguments.iter().try_for_each(|argument| self.require(argument, wanted))?;
        let ty = function.result(arguments.iter().all(|argument| argument.ty == Type::Int));
        let ids: Vec<_> = arguments.into_iter().map(|argument| self.store(argument)).collect();
        Ok(TypedOp::new(Op::Call(function, std::array::from_fn(|index| ids[index.min(ids.len() - 1)])), ty, span))
    }

    fn name(&mut self, name: &'a str, span: Range<usize>) -> Result<TypedOp<'a>, Problem> {
        let (chart, readings) = (self.scope.chart, self.scope.readings);
        let is_vector = chart.known_var(name).is_some_and(|var| chart.var_type(var).is_vector());
        let (op, ty) = match name {
            "event" | "_event" if !is_vector && self.take(".").is_some() => {
                let (Token::Name(field), end) = self.next()? else {
                    return Err(syntax_error("the name of a field is missing after `event.`"));
                };
                let span = span.start..end.end;
                if (name, field) == ("_event", "name") {
                    let none = Value::Symbol((self.scope.symbol)("")?);
                    return Ok(TypedOp::new(Op::EventName(none), Type::Symbol, span));
                }
                let (op, ty) = self.field(field)?;
                return Ok(TypedOp { name: Some(field), ..TypedOp::new(op, ty, span) });
            }
            _ if let Some(var) = chart.known_var(name) => {
                return Ok(TypedOp { name: Some(name), ..TypedOp::new(Op::Var(var), chart.var_type(var), span) });
            }
            "elapsed" => (Op::Elapsed, Type::Float),
            _ if chart.has_guard(name) => (Op::Guard((self.scope.symbol)(name)?), Type::Bool),
            _ if let Some(value) = chart.constant(name) => {
                let brace = (span.len() - name.len()) / 2;
                self.constants.push(span.start + brace..span.end - brace);
                return self.literal(value, span);
            }
            "null" => return self.literal(&Literal::NoEntity, span),
            "self" => (Op::Own, Type::Entity),
            _ if let Some((_, ty)) = readings.iter().find(|(label, _)| label == name) => {
                (Op::Reading((self.scope.symbol)(name)?), *ty)
            }
            _ => {
                let vars = chart.vars().map(|var| chart.var_name(var));
                let constants = chart.constants().iter().map(|(name, _)| name.as_str());
                let labels = readings.iter().map(|(label, _)| label.as_str());
                let known = vars.chain(constants).chain(chart.guard_names()).chain(labels).chain(["elapsed"]);
                let what =
                    if chart.constants().is_empty() { "variable or guard" } else { "variable, constant or guard" };
                return Err(Problem::new(format!("there is no {what} named {name:?}")).suggest(name, known));
            }
        };
        Ok(TypedOp::new(op, ty, span))
    }

    fn field(&mut self, name: &str) -> Result<(Op, Type), Problem> {
        let chart = self.scope.chart;
        let events = match self.scope.events {
            Some([]) => {
                let problem =
                    Problem::new(format!("`event.{name}` needs an event, and no event triggers this expression"));
                return Err(problem.with_kind(ProblemKind::UnknownName));
            }
            Some(events) => events.to_vec(),
            None => chart.declared_events().iter().collect(),
        };
        let fields = || events.iter().flat_map(|event| &event.fields);
        let mut declared = fields().filter(|(field, _)| field == name).map(|(_, default)| chart.resolved(default));
        let Some(default) = declared.next() else {
            if name == "sender" {
                return Ok((Op::Sender, Type::Entity));
            }
            return Err(Problem::new(format!("the event has no field named {name:?}"))
                .help("declare the event with its fields and their default values")
                .suggest(name, fields().map(|(field, _)| field)));
        };
        if declared.any(|other| other.ty() != default.ty()) {
            let problem = Problem::new(format!("`event.{name}` has different types in different events"));
            return Err(problem.with_kind(ProblemKind::WrongType));
        }
        let field = (self.scope.symbol)(name)?;
        Ok((Op::Field(field, Chart::value_with(default, &mut self.scope.symbol)?), default.ty()))
    }
}
