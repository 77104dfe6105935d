use statescope_core::{Answer, CandidateNo, Chart, EventId, Loss, Nanos, Record, ShapeKind, Snapshot, StateId};

use crate::Outcome;
use crate::report::{describe_loss, status_word};

/// A record in words. `snapshot` is the machine just before it.
pub fn describe(chart: &Chart, snapshot: &Snapshot, record: Record) -> String {
    let state = |state: StateId| chart.state_name(state);
    let text = |symbol| chart.symbol_text(symbol).unwrap_or_default();
    let named = |kind, id| format!("{} {id}", chart.event_name(kind).unwrap_or_default());
    let event = |id: EventId| snapshot.memory.event(id).map_or_else(|| id.to_string(), |event| named(event.kind, id));
    match record {
        Record::Start => "start".to_owned(),
        Record::Tick { dt } => format!("tick {dt}"),
        Record::Step => "step".to_owned(),
        Record::Reload => "the chart is reloaded".to_owned(),
        Record::Stop => "stop".to_owned(),
        Record::Done => "the root is done".to_owned(),
        Record::Clock { now, .. } => format!("the clock is set to {now}"),
        Record::Set { var, value } => format!("{} = {}", chart.var_name(var), chart.literal(value)),
        Record::Weight { layer, weight } => format!("{} weighs {weight}", state(layer)),
        Record::Requested { target, forced: true, .. } => format!("force {}", state(target)),
        Record::Requested { source, target, .. } => format!("{} requests {}", state(source), state(target)),
        Record::Intervened => "the debugger steps in".to_owned(),
        Record::Sent { id, kind, raised } => format!("{} {}", if raised { "raise" } else { "send" }, named(kind, id)),
        Record::Field { name, value } => format!("with {} = {}", text(name), chart.literal(value)),
        Record::Backdated { early } => format!("counted from {early} ago"),
        Record::Scheduled { delay, .. } => format!("due in {delay}"),
        Record::Offered { id } => format!("offer {}", event(id)),
        Record::Answered { state: by, answer } => match answer {
            Answer::Consumed => format!("{} consumes it", state(by)),
            Answer::Pending => format!("{} holds it", state(by)),
            Answer::Ignored => format!("{} ignores it", state(by)),
        },
        Record::Released { id } => format!("{} is released", event(id)),
        Record::Held { id, .. } | Record::Kept { id, .. } | Record::Settled { id, .. } => {
            format!(
                "{}: {}",
                event(id),
                Outcome::of(record).map_or(Outcome::Waiting, |(_, outcome)| outcome).describe(chart)
            )
        }
        Record::Refused { rule } => format!("guard false: {}", chart.describe_rule(rule)),
        Record::Unsure { rule, may_have_won: true } => format!("perhaps taken: {}", chart.describe_rule(rule)),
        Record::Unsure { rule, .. } => format!("refused or not tried: {}", chart.describe_rule(rule)),
        Record::Crashed { error: Some(error) } => format!("crash: {}", text(error)),
        Record::Crashed { error: None } => "crash".to_owned(),
        Record::NothingToPop { rule } => format!("nothing to pop: {}", chart.describe_rule(rule)),
        Record::Reading { label, value } => format!("a guard reads {} = {}", text(label), chart.literal(value)),
        Record::Threshold { cmp, value } => format!("and tests {cmp} {}", chart.literal(value)),
        Record::Checked { guard, holds, .. } => format!("{} is {holds}", text(guard)),
        Record::Proposed { no, rule } => format!("candidate {}: {}", ordinal(no), chart.describe_rule(rule)),
        Record::Considered { no, source, target, .. } => {
            format!("candidate {}: {} -> {} by request", ordinal(no), state(source), state(target))
        }
        Record::Won { no } => format!("candidate {} wins", ordinal(no)),
        Record::Lost { no, why } => {
            let why = match why {
                Loss::Outranked(winner) => format!("candidate {} outranks it", ordinal(winner)),
                Loss::Satisfied(rule) => format!("`{}` still holds", chart.describe_rule(rule)),
                _ => describe_loss(chart, why),
            };
            format!("candidate {} loses: {why}", ordinal(no))
        }
        Record::Spent { state: owner, .. } => format!("a timer of {} is spent", state(owner)),
        Record::Exit { state: exited } => format!("exit {}", state(exited)),
        Record::Called { action } => format!("run {}", text(action)),
        Record::Enter { state: entered, .. } => format!("enter {}", state(entered)),
        Record::FellBack { rule, state } => chart.describe_fallback(rule, state),
        Record::Looped => "the chain is cut off as a loop".to_owned(),
        Record::Cycle { rule } => format!("in the loop: {}", chart.describe_rule(rule)),
        Record::Remembered { parent, leaf, .. } => format!("{} remembers {}", state(parent), state(leaf)),
        Record::Pushed { domain } => format!("push under {}", state(domain)),
        Record::Stacked { leaf } => format!("stack {}", state(leaf)),
        Record::Unstacked { popped, .. } => if popped { "pop" } else { "discard an entry of the stack" }.to_owned(),
        Record::Fade { domain, duration: Nanos::ZERO } => format!("cut the fade in {}", state(domain)),
        Record::Fade { domain, duration } => format!("fade in {} for {duration}", state(domain)),
        Record::Fading { leaf, share } => format!("{} fades out from {share:.2}", state(leaf)),
        Record::Node { node, status, .. } => {
            format!("{}: {}", chart.nodes()[node.index()].kind, status.map_or("idle", status_word))
        }
        Record::Expected { state, within } => format!("the game expects {} within {within} frames", chart.place(state)),
        Record::ExpectedRoute { id, state: next } => {
            format!("the game expects {} on the route of {}", state(next), event(id))
        }
        Record::Posted { kind, to } => format!("send {} to {to}", chart.event_name(kind).unwrap_or_default()),
        Record::Unaddressed { kind } => {
            format!("send {} to nobody: the entity is absent", chart.event_name(kind).unwrap_or_default())
        }
        Record::PostedField { name, value } | Record::Param { name, value } => {
            format!("with {} = {}", text(name), chart.literal(value))
        }
        Record::Delivered { no, delivery } => {
            let message = snapshot.memory.outbox().iter().find(|message| message.no == no);
            let named = message
                .map(|message| format!("{} for {}", chart.event_name(message.kind).unwrap_or_default(), message.to));
            format!("{} {}", named.unwrap_or_else(|| "an event".to_owned()), delivery.describe())
        }
        Record::Rejected { var, symbol } => {
            format!("'{}' is no value of {}, and is not stored", text(symbol), chart.var_name(var))
        }
        Record::Delay { state: owner, var, delay } => {
            format!("the timer of {} takes {delay} from {}", state(owner), chart.var_name(var))
        }
        Record::Position { at } => format!("position {}", chart.literal(at)),
        Record::Facing { direction } => format!("facing {}", chart.literal(direction)),
        Record::Shape { kind, size, degrees, .. } => match kind {
            ShapeKind::Circle => format!("draw a circle of radius {size}"),
            ShapeKind::Line => "draw a line".to_owned(),
            ShapeKind::Cone => format!("draw a cone of range {size} and {degrees} degrees"),
            ShapeKind::Label => "draw a label".to_owned(),
        },
        Record::ShapeAt { at } => format!("at {}", chart.literal(at)),
        Record::ShapeTo { to } => format!("to {}", chart.literal(to)),
        Record::ShapeText { text: label } => format!("labelled {}", text(label)),
        Record::ShapeValue { value } => format!("with {}", chart.literal(value)),
        Record::End => "the call returns".to_owned(),
        Record::By { origin } => format!("by {}:", origin.describe(chart)),
        Record::Identity { entity } => format!("it is {entity}"),
        Record::Sender { entity, .. } => format!("from {entity}"),
        _ => format!("{record:?}"),
    }
}

fn ordinal(no: CandidateNo) -> u64 {
    u64::from(no.0) + 1
}
