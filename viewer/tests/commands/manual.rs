//! The manual's examples are run as they stand.

use crate::{Workspace, repository};

/// A page's fenced blocks of one language.
pub fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = std::fs::read_to_string(repository().join("docs").join(page)).unwrap().replace("\r\n", "\n");
    let fenced = text.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| Some(block.strip_prefix(language)?.strip_prefix('\n')?.to_owned())).collect()
}

/// A line `...` stands for lines that are left out.
#[test]
fn the_output_shown_is_what_the_commands_print() {
    let workspace = Workspace::new();
    let pages = ["commands.md", "analysis.md", "expectations.md", "what-if.md", "world.md"];
    let examples: String = pages.iter().flat_map(|page| blocks(page, "console")).collect();
    assert!(examples.matches("$ statescope ").count() >= 8);
    for example in examples.split("$ statescope ").skip(1) {
        let (line, shown) = example.split_once('\n').unwrap();
        let printed = workspace.run(line).out;
        let mut rest = &printed[..];
        for part in shown.split("...\n") {
            rest = rest.split_once(part).unwrap_or_else(|| panic!("{line} prints\n{printed}\nand not\n{part}")).1;
        }
        assert!(shown.contains("...\n") || shown == printed, "{line} prints more:\n{printed}");
    }
}

#[test]
fn the_example_expectations_pass_on_the_clean_sample() {
    let workspace = Workspace::new();
    workspace.write("example.json", blocks("expectations.md", "json").remove(0));
    workspace.expect(0, "check clean.sstrace --expect example.json --strict");
}
