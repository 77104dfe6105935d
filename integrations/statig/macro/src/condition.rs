//! A condition's text, and the code that reports what it compares.

use quote::{ToTokens, quote};
use syn::{BinOp, Expr, ExprBinary, ExprUnary, Pat, UnOp, parse_quote};

/// As rustfmt would write it, on one line and without `self.`.
pub fn text(expr: &Expr) -> String {
    let source = prettyplease::unparse(&parse_quote!(const _: () = #expr;));
    let source = source.split_whitespace().collect::<Vec<_>>().join(" ").replace(" .", ".");
    source.trim_start_matches("const _: () = ").trim_end_matches(';').replace("self.", "")
}

/// Such as `mode is Mode::Angry`.
pub fn pattern_text(subject: &Expr, pattern: &Pat) -> String {
    let test = text(&parse_quote!(if let #pattern = x {}));
    format!("{} is {}", text(subject), test.trim_start_matches("if let ").trim_end_matches(" = x {}"))
}

/// The text of the condition or of its opposite, ready to be joined to others with `&&`.
pub fn operand_text(condition: &Expr, holds: bool) -> String {
    match condition {
        Expr::Unary(ExprUnary { op: UnOp::Not(_), expr, .. }) if !holds => text(expr),
        Expr::Binary(_) | Expr::Let(_) if !holds => format!("!({})", text(condition)),
        Expr::Binary(ExprBinary { op: BinOp::Or(_), .. }) => format!("({})", text(condition)),
        _ if !holds => format!("!{}", text(condition)),
        _ => text(condition),
    }
}

pub fn binds(condition: &Expr) -> bool {
    match condition {
        Expr::Binary(both) => binds(&both.left) || binds(&both.right),
        other => matches!(other, Expr::Let(_)),
    }
}

/// Makes each test in the condition report its values. Every operand is still evaluated once, in the same order.
pub fn add_readings(condition: &mut Expr, point: usize) {
    match condition {
        Expr::Let(_) | Expr::Lit(_) => {}
        Expr::Paren(inner) => add_readings(&mut inner.expr, point),
        Expr::Unary(ExprUnary { op: UnOp::Not(_), expr, .. }) => add_readings(expr, point),
        Expr::Binary(ExprBinary { op: BinOp::And(_) | BinOp::Or(_), left, right, .. }) => {
            add_readings(left, point);
            add_readings(right, point);
        }
        Expr::Binary(ExprBinary {
            op: op @ (BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_) | BinOp::Eq(_) | BinOp::Ne(_)),
            left,
            right,
            ..
        }) => {
            let (name, sign) = (text(left), op.to_token_stream().to_string());
            *condition = parse_quote!((match (&(#left), &(#right)) {
                (__left, __right) => {
                    let __holds = *__left #op *__right;
                    #[allow(unused_imports)]
                    use ::statescope_statig::hooks::{Shown as _, Unshown as _, Operand as __Operand};
                    ::statescope_statig::hooks::read::<Self>(#point, #name, || {
                        ((&__Operand(__left)).value(), Some((#sign, (&__Operand(__right)).value())))
                    });
                    __holds
                }
            }));
        }
        test => {
            let name = text(test);
            let report = quote!(::statescope_statig::hooks::read::<Self>(#point, #name, || (__holds.into(), None)));
            *test = parse_quote!((match #test { __holds => { #report; __holds } }));
        }
    }
}
