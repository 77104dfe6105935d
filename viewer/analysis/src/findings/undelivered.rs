//! Events for other machines that reached none.

use std::collections::BTreeMap;

use super::{Finding, Kind, Occurrences};
use crate::messages::{Message, MessageLog};
use crate::{Link, MachineFilter};

pub(super) fn findings(log: &MessageLog, senders: &MachineFilter) -> Vec<Finding> {
    let mut found = BTreeMap::<_, (&Message, Occurrences)>::new();
    for message in log.all() {
        if let Some((why, (id, name))) = log.failure(message).zip(message.sender.as_ref())
            && senders.matches(name)
        {
            let (_, seen) =
                found.entry((message.chart().name(), message.name(), why)).or_insert((message, <_>::default()));
            seen.add(|| Link::new(&**name, message.ended, *id, None));
        }
    }
    let finding = |((chart, event, why), (first, seen)): (_, (&Message, _))| {
        let mut detail = "It was meant for another machine, and had no effect.".to_owned();
        if let Some((name, frame)) = log.destroyed_receiver(first) {
            detail += &format!(" That of frame {} was for {name}, which was destroyed in frame {frame}.", first.sent);
        }
        detail.extend(first.fate.advice().map(|advice| format!(" {advice}")));
        Finding::new(Kind::Undelivered, format!("{chart}: {event} {why}"), detail).seen(seen)
    };
    found.into_iter().map(finding).collect()
}
