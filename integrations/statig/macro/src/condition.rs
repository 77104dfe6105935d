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

/// Makes each test in the condition report its values. Every call is still made once, in the same order.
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
        }) if let Some(comparison) = compare(left, op, right, point) => *condition = comparison,
        test => {
            let name = text(test);
            let report = quote!(::statescope_statig::hooks::read::<Self>(#point, #name, || (__holds.into(), None)));
            *test = parse_quote!((match #test { __holds => { #report; __holds } }));
        }
    }
}

/// The comparison with a report of both sides, unless that might not compile.
fn compare(left: &Expr, op: &BinOp, right: &Expr, point: usize) -> Option<Expr> {
    let (name, sign) = (text(left), op.to_token_stream().to_string());
    let imports = quote! {
        #[allow(unused_imports)]
        use ::statescope_statig::hooks::{self as __hooks, Operand as __Operand, Shown as _, Unshown as _};
    };
    // In `self.hp < self.roll()` the call may need all of `self`, so the left side cannot stay borrowed.
    let may_call = right.to_token_stream().to_string().contains('(');
    if !may_call || is_temporary(left) {
        return Some(parse_quote!((match (&(#left), &(#right)) {
            (__left, __right) => {
                #imports
                let __holds = *__left #op *__right;
                __hooks::read::<Self>(#point, #name, || {
                    ((&__Operand(__left)).value(), Some((#sign, (&__Operand(__right)).value())))
                });
                __holds
            }
        })));
    }
    (is_variable(left) && is_temporary(right)).then(|| {
        parse_quote!(({
            #imports
            let __left = __hooks::is_recorded::<Self>().then(|| (&__Operand(&#left)).value());
            #left #op (match #right {
                __right => {
                    __hooks::read::<Self>(#point, #name, || {
                        (__left.unwrap_or_default(), Some((#sign, (&__Operand(&__right)).value())))
                    });
                    __right
                }
            })
        }))
    })
}

/// A variable or a field of one, which can be named twice to no effect.
fn is_variable(expr: &Expr) -> bool {
    match expr {
        Expr::Field(field) => is_variable(&field.base),
        Expr::Unary(ExprUnary { op: UnOp::Deref(_), expr, .. }) => is_variable(expr),
        other => matches!(other, Expr::Path(_)),
    }
}

fn is_temporary(expr: &Expr) -> bool {
    match expr {
        Expr::Paren(inner) => is_temporary(&inner.expr),
        other => matches!(other, Expr::Call(_) | Expr::MethodCall(_) | Expr::Binary(_) | Expr::Cast(_) | Expr::Lit(_)),
    }
}
