//! Events for other machines that reached none.

use std::collections::BTreeMap;

use super::{Finding, Kind, Occurrences};
use crate::messages::{MessageFate, MessageLog};
use crate::{Link, MachineFilter};

pub(super) fn findings(log: &MessageLog, senders: &MachineFilter) -> Vec<Finding> {
    let mut found = BTreeMap::<_, (MessageFate, Occurrences)>::new();
    for message in log.all() {
        if let Some((why, (id, name))) = log.failure(message).zip(message.sender.as_ref())
            && senders.matches(name)
        {
            let (_, seen) =
                found.entry((message.chart().name(), message.name(), why)).or_insert((message.fate, <_>::default()));
            seen.add(|| Link::new(&**name, message.ended, *id, None));
        }
    }
    let finding = |((chart, event, why), (fate, seen))| {
        let advice = match fate {
            MessageFate::SenderDestroyed => " Call `Mailbox::collect` on a machine before you drop it.",
            MessageFate::Waiting | MessageFate::Collected => " Give `Mailbox::deliver` the sender and the receiver.",
            _ => "",
        };
        let detail = format!("It was meant for another machine, and had no effect.{advice}");
        Finding::new(Kind::Undelivered, format!("{chart}: {event} {why}"), detail).seen(seen)
    };
    found.into_iter().map(finding).collect()
}
