//! Editing a chart as the text of its file.

mod random_edits;
mod saving;
mod single_edits;

use statescope_analysis::chart_edit::{RuleKey, RuleTrigger, StatePath};

/// With the things that people put in a file: comments, their own keys, other quotes and trailing commas.
const HERO: &str = r##"// The player.
{
  "id": "Hero", "initial": "Alive",
  "x-editor": {"zoom": 2},
  "constants": {"ROLL": 300, "COST": 10},
  "context": {"hp": 100, "stamina": "COST"}, // full at first
  "global": {"guard": "hp <= 0 && !In('Dead')", "target": ".Dead"},
  "states": {
    "Alive": {
      "initial": "Idle",
      "on": {"Damage": {"target": ".Hit", "actions": {"set": {"hp": "hp - event.amount"}}}},
      "states": {
        // Standing still.
        "Idle": {"on": {"Dodge": {"guard": "stamina >= COST", "target": "Roll"}}}, // the default
        Roll: {after: {ROLL: 'Idle'}, entry: [{"type": "dust", "params": {"size": "hp / 2", "kind": "hp bar"}}]},
        "Hit": {
          "defer": {"Dodge": "ROLL"}, /* a buffer */
          "lock": "In('Roll')",
          "after": {"400": "Alive/Idle"},
        }
      }
    },
    "Dead": {"on": {"Revive": ["Alive.Idle", {"target": "#Hero.Alive.Roll", "guard": "hp > 9"}]}}
  }
}
"##;

fn path(text: &str) -> StatePath {
    StatePath(text.split('/').filter(|name| !name.is_empty()).map(str::to_owned).collect())
}

fn on(source: &str, event: &str) -> RuleKey {
    RuleKey { source: path(source), trigger: RuleTrigger::Event(event.to_owned()), position: 0 }
}
