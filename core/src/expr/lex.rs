use std::ops::Range;

use crate::error::over_limit;
use crate::{Problem, ProblemKind, limits};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Token<'a> {
    Int(i64),
    Float(f64),
    Name(&'a str),
    Quoted(&'a str),
    Operator(&'static str),
}

/// Longest first, each with the operator it stands for. SCXML charts use JavaScript's `===`.
const OPERATORS: [(&str, &str); 24] = [
    ("===", "=="),
    ("!==", "!="),
    ("==", "=="),
    ("!=", "!="),
    ("<=", "<="),
    (">=", ">="),
    ("&&", "&&"),
    ("||", "||"),
    ("<", "<"),
    (">", ">"),
    ("!", "!"),
    ("+", "+"),
    ("-", "-"),
    ("*", "*"),
    ("/", "/"),
    ("%", "%"),
    ("(", "("),
    (")", ")"),
    (".", "."),
    (",", ","),
    ("?", "?"),
    (":", ":"),
    ("[", "["),
    ("]", "]"),
];

pub(crate) fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '$')
}

/// A variable's or a guard's name as an expression writes it: in braces, unless it is one plain word.
pub fn written_name(name: &str) -> String {
    let is_word = name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(is_name_char);
    if is_word && !matches!(name, "true" | "false") { name.to_owned() } else { format!("{{{name}}}") }
}

/// Splits `text` into tokens, each with its range of bytes.
pub(crate) fn tokens(text: &str) -> Result<Vec<(Token<'_>, Range<usize>)>, Problem> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let (token, length) = token(first, rest)?;
        let start = text.len() - rest.len();
        tokens.push((token, start..start + length));
        over_limit("parts in an expression", tokens.len(), limits::EXPRESSION_TOKENS)?;
        rest = rest[length..].trim_start();
    }
    Ok(tokens)
}

fn token(first: char, rest: &str) -> Result<(Token<'_>, usize), Problem> {
    if rest.strip_prefix('.').unwrap_or(rest).starts_with(|c: char| c.is_ascii_digit()) {
        return number(rest);
    }
    if is_name_char(first) {
        let length = rest.find(|c| !is_name_char(c)).unwrap_or(rest.len());
        return Ok((Token::Name(&rest[..length]), length));
    }
    if matches!(first, '\'' | '"') {
        let length = rest[1..]
            .find(first)
            .ok_or_else(|| Problem::new(format!("the quote {first} is never closed")).with_kind(ProblemKind::Syntax))?;
        return Ok((Token::Quoted(&rest[1..=length]), length + 2));
    }
    if first == '{'
        && let Some(end) = rest.find('}')
    {
        return Ok((Token::Name(&rest[1..end]), end + 1));
    }
    if let Some((written, sign)) = OPERATORS.iter().find(|(written, _)| rest.starts_with(written)) {
        return Ok((Token::Operator(sign), written.len()));
    }
    let problem = Problem::new(format!("{first:?} has no meaning in an expression")).with_kind(ProblemKind::Syntax);
    Err(match first {
        '=' | '&' | '|' => problem.help(format!("did you mean `{first}{first}`?")),
        '‘' | '’' | '“' | '”' => problem.help("use straight quotes: 'bow'"),
        _ => problem,
    })
}

fn number(rest: &str) -> Result<(Token<'_>, usize), Problem> {
    let in_exponent = |at: usize, c| matches!(c, '+' | '-') && rest[..at].ends_with(['e', 'E']);
    let end = rest.char_indices().find(|&(at, c)| !(is_name_char(c) || c == '.' || in_exponent(at, c)));
    let text = &rest[..end.map_or(rest.len(), |(at, _)| at)];
    let token = text.parse().map(Token::Int).or_else(|_| text.parse().map(Token::Float));
    let problem = |_| {
        Problem::new(format!("`{text}` is not a number"))
            .with_kind(ProblemKind::Syntax)
            .help("write numbers without a unit; `elapsed` is in ms")
    };
    Ok((token.map_err(problem)?, text.len()))
}
