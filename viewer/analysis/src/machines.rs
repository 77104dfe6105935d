use statescope_core::Problem;
use wildmatch::WildMatch;

/// Picks machines by name. `*` in the pattern stands for any text; with no pattern, all match.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MachineFilter(Option<(String, Option<WildMatch>)>);

impl MachineFilter {
    /// A filter for this pattern.
    pub fn new(pattern: Option<&str>) -> Self {
        Self(pattern.map(|pattern| (pattern.to_owned(), pattern.contains('*').then(|| WildMatch::new(pattern)))))
    }

    /// Whether a machine of this name is picked.
    #[inline]
    pub fn matches(&self, name: &str) -> bool {
        self.0
            .as_ref()
            .is_none_or(|(text, pattern)| pattern.as_ref().map_or(text == name, |pattern| pattern.matches(name)))
    }

    /// Fails, with a suggestion, if the pattern picks none of `names`.
    pub fn require<S: AsRef<str>>(&self, names: impl IntoIterator<Item = S>) -> Result<(), Problem> {
        let names: Vec<S> = names.into_iter().collect();
        match &self.0 {
            Some((pattern, _)) if !names.iter().any(|name| self.matches(name.as_ref())) => {
                Err(Problem::new(format!("there is no machine named {pattern:?}")).suggest(pattern, names))
            }
            _ => Ok(()),
        }
    }
}

/// Of the problems that a name has in several charts, a near miss is the likeliest to be about the chart meant.
pub fn likeliest(problems: Vec<Problem>) -> Option<Problem> {
    let is_near = |problem: &Problem| problem.help.as_ref().is_some_and(|help| !help.starts_with("the choices"));
    problems.into_iter().min_by_key(|problem| !is_near(problem))
}
