//! Actions as a user types them: `hp = hp - 1; dust; raise Hurt(amount: 2)`.
//!
//! An action that this notation cannot say is shown, and can be typed, as its JSON.

use statescope_core::{Problem, ProblemKind};

use super::json_text::{JsonText, Kind, Node, object, one_or_many, quoted, scalar};

impl JsonText {
    pub(super) fn actions_text(&self, actions: &Node) -> String {
        actions.items().iter().map(|action| self.action_text(action)).collect::<Vec<_>>().join("; ")
    }

    /// The JSON for typed actions. Those that `old` has too keep their text.
    pub(super) fn actions_json(&self, old: Option<&Node>, text: &str) -> Result<Option<String>, Problem> {
        let kept = |typed: &str| old.into_iter().flat_map(Node::items).find(|action| self.action_text(action) == typed);
        let actions = split(text, ";")
            .into_iter()
            .map(|typed| kept(typed).map_or_else(|| parse(typed), |old| Ok(self.source(old).to_owned())));
        let actions: Vec<String> = actions.collect::<Result<_, _>>()?;
        let is_list = old.is_some_and(|old| old.kind == Kind::List) && actions.len() == 1;
        Ok(one_or_many(actions).map(|actions| if is_list { format!("[{actions}]") } else { actions }))
    }

    fn action_text(&self, action: &Node) -> String {
        let reads_back = |text: &String| {
            let parsed = parse(text).and_then(JsonText::new);
            split(text, ";").len() == 1 && parsed.is_ok_and(|parsed| self.is_alike(action, &parsed, &parsed.root))
        };
        self.short_text(action).filter(reads_back).unwrap_or_else(|| self.compact(action))
    }

    fn short_text(&self, action: &Node) -> Option<String> {
        let plain = |key| action.get(key).map(|value| self.plain(value));
        let pairs = |object: &Node, sign| {
            let pairs = object.children.iter().map(|member| format!("{}{sign}{}", member.name(), self.plain(member)));
            pairs.collect::<Vec<_>>().join(", ")
        };
        let fields = |key| action.get(key).map(|fields| format!("({})", pairs(fields, ": "))).unwrap_or_default();
        let block =
            |key| format!("{{ {} }}", action.get(key).map(|actions| self.actions_text(actions)).unwrap_or_default());
        let tail = |word, key| plain(key).map(|text| format!(" {word} {text}")).unwrap_or_default();
        match ["type", "set", "raise", "send", "cancel", "if"].into_iter().find_map(|key| Some((key, plain(key)?))) {
            None => action.text().map(str::to_owned),
            Some(("type", name)) => Some(format!("{name}{}", fields("params"))),
            Some(("set", _)) => Some(pairs(action.get("set")?, " = ")),
            Some(("if", test)) => {
                let otherwise = action.get("else").map(|_| format!(" else {}", block("else"))).unwrap_or_default();
                Some(format!("if {test} {}{otherwise}", block("then")))
            }
            Some((word, event)) => {
                Some(format!("{word} {event}{}{}{}", fields("data"), tail("to", "to"), tail("after", "delay")))
            }
        }
    }

    /// Whether two values load alike: `1` as `"1"`, a list of one as its item, and `{"type": name}` as its name.
    fn is_alike(&self, own: &Node, other_text: &Self, other: &Node) -> bool {
        let (own, other) = (unwrapped(own), unwrapped(other));
        if own.children.is_empty() && other.children.is_empty() {
            return self.plain(own) == other_text.plain(other);
        }
        // Only the members of `set` have an order, which the notation keeps.
        let pair = |(index, child): (usize, &Node)| {
            let counterpart =
                if own.kind == Kind::List { other.children.get(index) } else { other.member(child.name()) };
            counterpart.is_some_and(|counterpart| self.is_alike(child, other_text, counterpart))
        };
        own.children.len() == other.children.len() && own.children.iter().enumerate().all(pair)
    }

    /// On one line, without comments.
    fn compact(&self, node: &Node) -> String {
        match &node.kind {
            Kind::Object => object(node.children.iter().map(|member| (member.name(), self.compact(member)))),
            Kind::List => {
                format!("[{}]", node.children.iter().map(|item| self.compact(item)).collect::<Vec<_>>().join(", "))
            }
            Kind::Text(text) => quoted(text),
            Kind::Null | Kind::Word => self.source(node).to_owned(),
        }
    }
}

fn unwrapped(node: &Node) -> &Node {
    match &node.children[..] {
        [only] if node.kind == Kind::List || only.name() == "type" => unwrapped(only),
        _ => node,
    }
}

/// The offsets in `text` that are outside all quotes and brackets. That of an opening bracket is one.
fn outer_offsets(text: &str) -> impl Iterator<Item = usize> {
    let (mut depth, mut quote) = (0_usize, None);
    text.char_indices().filter_map(move |(at, c)| {
        let is_outer = depth == 0 && quote.is_none();
        match (c, quote) {
            (_, Some(open)) => quote = Some(open).filter(|&open| open != c),
            ('\'' | '"', None) => quote = Some(c),
            ('(' | '[' | '{', None) => depth += 1,
            (')' | ']' | '}', None) => depth = depth.saturating_sub(1),
            _ => {}
        }
        is_outer.then_some(at)
    })
}

fn split_once<'a>(text: &'a str, sign: &str) -> Option<(&'a str, &'a str)> {
    let at = outer_offsets(text).find(|&at| text[at..].starts_with(sign))?;
    Some((text[..at].trim(), text[at + sign.len()..].trim()))
}

/// The parts between the signs that are outside quotes and brackets, without the empty ones.
pub(super) fn split<'a>(mut text: &'a str, sign: &str) -> Vec<&'a str> {
    let mut parts = Vec::new();
    while let Some((part, rest)) = split_once(text, sign) {
        parts.push(part);
        text = rest;
    }
    parts.into_iter().chain([text.trim()]).filter(|part| !part.is_empty()).collect()
}

fn not_an_action(text: &str) -> Problem {
    let help = "write `name`, `name(a: 1)`, `x = 1`, `raise E`, `send E after 500`, `send E to boss`, `cancel E` or \
        `if x { … } else { … }`, with `;` between actions";
    Problem::new(format!("`{text}` is no action")).with_kind(ProblemKind::Syntax).help(help)
}

fn parse(text: &str) -> Result<String, Problem> {
    let pairs = |list: &str, sign| {
        let pair = |pair| {
            split_once(pair, sign)
                .filter(|(name, value)| !name.is_empty() && !value.is_empty() && !value.starts_with('='))
        };
        let pairs = split(list, ",").into_iter().map(|each| pair(each).map(|(name, value)| (name, scalar(value))));
        pairs.collect::<Option<Vec<_>>>().map(object).ok_or_else(|| not_an_action(text))
    };
    let call = |call: &str, name_key: &'static str, fields_key: &'static str| match split_once(call, "(") {
        None => Ok(vec![(name_key, quoted(call))]),
        Some((name, fields)) => {
            let fields = fields.strip_suffix(')').filter(|_| !name.is_empty()).ok_or_else(|| not_an_action(text))?;
            Ok::<_, Problem>(vec![(name_key, quoted(name)), (fields_key, pairs(fields, ":")?)])
        }
    };
    let (word, rest) = text.split_once(' ').map_or((text, ""), |(word, rest)| (word, rest.trim()));
    let members = match word {
        _ if text.starts_with(['{', '"']) => return JsonText::new(text.to_owned()).map(|json| json.text),
        "raise" | "send" | "cancel" | "if" if rest.is_empty() => return Err(not_an_action(text)),
        "if" if !rest.starts_with('=') => parse_if(rest).ok_or_else(|| not_an_action(text))??,
        _ if split_once(text, "=").is_some_and(|(name, _)| !name.contains(" to ")) => vec![("set", pairs(text, "=")?)],
        "raise" => call(rest, "raise", "data")?,
        "cancel" => vec![("cancel", quoted(rest))],
        "send" => match (split_once(rest, " to "), split_once(rest, " after ")) {
            (Some((event, to)), _) => [call(event, "send", "data")?, vec![("to", quoted(to))]].concat(),
            (_, Some((event, delay))) => {
                [call(event, "send", "data")?, vec![("delay", scalar(delay.trim_end_matches(" ms")))]].concat()
            }
            _ => call(rest, "send", "data")?,
        },
        _ if text.contains('(') => call(text, "type", "params")?,
        _ => return Ok(quoted(text)),
    };
    Ok(object(members))
}

type Members = Vec<(&'static str, String)>;

fn parse_if(text: &str) -> Option<Result<Members, Problem>> {
    let (head, otherwise) = split_once(text, " else ").map_or((text, None), |(head, rest)| (head, Some(rest)));
    // The test may have braces too, around a name.
    let opening = outer_offsets(head).filter(|&at| head[at..].starts_with('{')).last()?;
    let test = Some(head[..opening].trim()).filter(|test| !test.is_empty())?;
    let mut members = vec![("if", quoted(test))];
    for (key, block) in [("then", Some(&head[opening..])), ("else", otherwise)] {
        let Some(block) = block else { continue };
        let actions = if block.starts_with("if ") { block } else { block.strip_prefix('{')?.strip_suffix('}')? };
        match split(actions, ";").into_iter().map(parse).collect() {
            Ok(actions) => members.extend(one_or_many(actions).map(|actions| (key, actions))),
            Err(problem) => return Some(Err(problem)),
        }
    }
    Some(Ok(members))
}
