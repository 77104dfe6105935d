//! Finds a handler's rules, and makes it report the branches that it takes.
//!
//! A rule is a state that is made inside `Transition(..)`. Its event is that of the `match event` arm around it, and
//! its guard is the branches that lead to it. Each `if`, `match` and arm's guard is a numbered point.

use proc_macro2::TokenStream;
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprIf, ExprMatch, ImplItemFn, Pat, ReturnType, Stmt, parse_quote};

use crate::condition::{add_readings, binds, operand_text, pattern_text};
use crate::states::States;

/// The branch that must be taken at a point. An `if` has branch 1 where it holds, and else 0.
struct Condition {
    point: usize,
    branch: usize,
    text: String,
}

pub struct Instrumenter<'a> {
    pub rules: Vec<TokenStream>,
    states: &'a States,
    points: usize,
    source: usize,
    /// What holds at the expression that is being visited.
    events: Vec<String>,
    conditions: Vec<Condition>,
    in_transition: bool,
}

impl<'a> Instrumenter<'a> {
    pub fn new(states: &'a States) -> Self {
        let (rules, points, source, events, conditions, in_transition) = Default::default();
        Self { rules, states, points, source, events, conditions, in_transition }
    }

    pub fn instrument(&mut self, state: usize, handler: &mut ImplItemFn) -> syn::Result<()> {
        let (None, ReturnType::Type(_, outcome)) = (handler.sig.asyncness, &handler.sig.output) else {
            return Err(syn::Error::new_spanned(
                &handler.sig,
                "a traced handler returns an `Outcome`, and is not async",
            ));
        };
        self.source = state;
        self.visit_block_mut(&mut handler.block);
        let body = &handler.block;
        handler.block = parse_quote!({
            #[allow(unused_parens, clippy::redundant_closure_call)]
            let __outcome = (|| -> #outcome #body)();
            ::statescope_statig::hooks::answer::<Self>(#state, &__outcome);
            __outcome
        });
        Ok(())
    }

    fn new_point(&mut self) -> usize {
        self.points += 1;
        self.points - 1
    }

    fn is_event(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Unary(inner) => self.is_event(&inner.expr),
            Expr::Reference(inner) => self.is_event(&inner.expr),
            Expr::Path(path) => path.path.is_ident(&self.states.event),
            _ => false,
        }
    }

    /// Visits code under further conditions, and for other events if any are given.
    fn within(&mut self, events: Vec<String>, conditions: Vec<Condition>, visit: impl FnOnce(&mut Self)) {
        let (outer_events, depth) = (self.events.clone(), self.conditions.len());
        if !events.is_empty() {
            self.events = events;
        }
        self.conditions.extend(conditions);
        visit(self);
        self.conditions.truncate(depth);
        self.events = outer_events;
    }

    /// Returns the condition of the `else` branch, unless the `if` only tests which event it is.
    fn visit_if(&mut self, test: &mut ExprIf) -> Option<Condition> {
        let (events, is_whole) = match &*test.cond {
            Expr::Let(binding) if self.is_event(&binding.expr) => variants(&binding.pat),
            _ => Default::default(),
        };
        let point = self.new_point();
        let [then, otherwise] = [true, false].map(|holds| {
            (!is_whole).then(|| Condition { point, branch: holds.into(), text: operand_text(&test.cond, holds) })
        });
        let after = otherwise.as_ref().map(|condition| Condition { text: condition.text.clone(), ..*condition });
        self.within(events, Vec::from_iter(then), |this| this.visit_block_mut(&mut test.then_branch));
        if let Some((_, rest)) = &mut test.else_branch {
            self.within(Vec::new(), Vec::from_iter(otherwise), |this| this.visit_expr_mut(rest));
        }

        add_readings(&mut test.cond, point);
        test.then_branch.stmts.insert(0, mark(point, 1));
        let mut rest: Block = match test.else_branch.take().map(|(_, rest)| *rest) {
            Some(Expr::Block(rest)) => rest.block,
            rest => parse_quote!({ #rest }),
        };
        rest.stmts.insert(0, mark(point, 0));
        test.else_branch = Some((Default::default(), parse_quote!(#rest)));
        after
    }

    fn visit_match(&mut self, choice: &mut ExprMatch) {
        let (point, is_on_event) = (self.new_point(), self.is_event(&choice.expr));
        for (branch, arm) in choice.arms.iter_mut().enumerate() {
            let (events, is_whole) = if is_on_event { variants(&arm.pat) } else { Default::default() };
            let mut conditions = Vec::new();
            let is_catch_all = matches!(arm.pat, Pat::Wild(_));
            let guard = arm.guard.as_mut().map(|(_, guard)| (self.new_point(), guard));
            if !(is_whole || is_catch_all) {
                conditions.push(Condition { point, branch, text: pattern_text(&choice.expr, &arm.pat) });
            }
            match guard {
                Some((_, guard)) if binds(guard) => {
                    conditions.push(Condition { point, branch, text: operand_text(guard, true) });
                }
                Some((point, guard)) => {
                    conditions.push(Condition { point, branch: 1, text: operand_text(guard, true) });
                    add_readings(guard, point);
                    **guard = parse_quote!(::statescope_statig::hooks::test::<Self>(#point, #guard));
                }
                None => {}
            }
            self.within(events, conditions, |this| this.visit_expr_mut(&mut arm.body));
            let (mark, body) = (mark(point, branch), &arm.body);
            *arm.body = parse_quote!({ #mark #body });
        }
    }

    fn add_rule(&mut self, target: usize, site: &mut Expr) {
        let (rule, source, events) = (self.rules.len(), self.source, &self.events);
        let guard = self.conditions.iter().map(|condition| condition.text.as_str()).collect::<Vec<_>>().join(" && ");
        let branches = self.conditions.iter().map(|Condition { point, branch, .. }| quote!((#point, #branch)));
        self.rules.push(quote!(::statescope_statig::hooks::Rule {
            source: #source, target: #target, events: &[#(#events),*], guard: #guard, branches: &[#(#branches),*],
        }));
        *site = parse_quote!({ ::statescope_statig::hooks::reach::<Self>(#rule); #site });
    }
}

impl VisitMut for Instrumenter<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if let Some(target) = self.states.made_by(expr).filter(|_| self.in_transition) {
            return self.add_rule(target, expr);
        }
        match expr {
            Expr::If(test) => _ = self.visit_if(test),
            Expr::Match(choice) => self.visit_match(choice),
            Expr::Closure(_) | Expr::Async(_) | Expr::Const(_) | Expr::Repeat(_) => {}
            Expr::Call(call) if is_transition(&call.func) => {
                let outer = std::mem::replace(&mut self.in_transition, true);
                visit_mut::visit_expr_call_mut(self, call);
                self.in_transition = outer;
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    /// What follows `if tired { return .. }` is guarded by `!tired`.
    fn visit_block_mut(&mut self, block: &mut Block) {
        let depth = self.conditions.len();
        for statement in &mut block.stmts {
            match statement {
                Stmt::Expr(Expr::If(test), _) => {
                    let returns = matches!(test.then_branch.stmts.last(), Some(Stmt::Expr(Expr::Return(_), _)));
                    let after = self.visit_if(test);
                    self.conditions.extend(after.filter(|_| returns));
                }
                Stmt::Item(_) => {}
                _ => self.visit_stmt_mut(statement),
            }
        }
        self.conditions.truncate(depth);
    }

    // Types and patterns hold only constant expressions.
    fn visit_type_mut(&mut self, _: &mut syn::Type) {}
    fn visit_pat_mut(&mut self, _: &mut Pat) {}
}

fn mark(point: usize, branch: usize) -> Stmt {
    parse_quote!(::statescope_statig::hooks::branch::<Self>(#point, #branch);)
}

fn is_transition(function: &Expr) -> bool {
    matches!(function, Expr::Path(path) if path.path.segments.last().is_some_and(|last| last.ident == "Transition"))
}

/// The variants that a pattern names, and whether it matches every value of them.
fn variants(pattern: &Pat) -> (Vec<String>, bool) {
    let takes_all = |field: &Pat| match field {
        Pat::Ident(binding) => binding.subpat.is_none() && !binding.ident.to_string().starts_with(char::is_uppercase),
        other => matches!(other, Pat::Wild(_) | Pat::Rest(_)),
    };
    let last = |path: &syn::Path| Vec::from_iter(path.segments.last().map(|last| last.ident.to_string()));
    match pattern {
        Pat::Reference(inner) => variants(&inner.pat),
        Pat::Paren(inner) => variants(&inner.pat),
        Pat::Or(cases) => {
            let cases: Vec<_> = cases.cases.iter().map(variants).collect();
            let is_whole = cases.iter().all(|(_, is_whole)| *is_whole);
            (cases.into_iter().flat_map(|(names, _)| names).collect(), is_whole)
        }
        Pat::Ident(binding) if let Some((_, inner)) = &binding.subpat => variants(inner),
        Pat::Ident(binding) if !takes_all(pattern) => (vec![binding.ident.to_string()], true),
        Pat::Path(variant) => (last(&variant.path), true),
        Pat::TupleStruct(variant) => (last(&variant.path), variant.elems.iter().all(takes_all)),
        Pat::Struct(variant) => (last(&variant.path), variant.fields.iter().all(|field| takes_all(&field.pat))),
        _ => (Vec::new(), takes_all(pattern)),
    }
}
