//! Finds a kernel or a variable by the name that a caller would write.

use crate::{names, Error, Image};

/// How many names an error lists.
const LISTED: usize = 20;

/// A symbol, and its name in the source.
type Entry<'a> = (&'a str, &'a str);

impl Image {
    /// The index in `kernels` of a symbol or a source name. Namespaces and template arguments may be left out
    /// where that leaves one match, and an overload is chosen by its parameters: `scale(float*, int)`.
    pub fn find_kernel(&self, name: &str) -> Result<usize, Error> {
        let advice =
            " A template is compiled only for the instances that the source uses or the options name.";
        find("kernel", self.kernels.iter().map(|it| (&*it.symbol, &*it.name)), name, advice)
    }

    /// The index in `variables`, by the same rules.
    pub fn find_variable(&self, name: &str) -> Result<usize, Error> {
        find("variable", self.variables.iter().map(|it| (&*it.symbol, &*it.name)), name, "")
    }
}

fn find<'a>(
    kind: &str,
    entries: impl Iterator<Item = Entry<'a>> + Clone,
    wanted: &str,
    template_advice: &str,
) -> Result<usize, Error> {
    let rules: [&dyn Fn(Entry) -> bool; 5] = [
        &|(symbol, _)| symbol == wanted,
        &|(_, name)| name == wanted,
        &|entry| spellings(entry).any(|it| it == compact(wanted)),
        &|(_, name)| without_arguments(name) == wanted,
        &|entry| {
            let tail = format!("::{}", compact(wanted));
            spellings(entry).any(|it| it.ends_with(&tail) || without_arguments(&it).ends_with(&tail))
        },
    ];
    for rule in rules {
        let mut matches = entries.clone().enumerate().filter(|&(_, entry)| rule(entry));
        match (matches.next(), matches.next()) {
            (None, _) => {}
            (Some((index, _)), None) => return Ok(index),
            _ => {
                let full = |(symbol, name): Entry| names::signature(symbol).unwrap_or(name.to_owned());
                let choices = list(entries.filter(|&entry| rule(entry)).map(full).collect());
                return Err(Error::Symbol(format!(
                    "The {kind} name '{wanted}' is ambiguous. Use one of: {choices}."
                )));
            }
        }
    }
    let mut known: Vec<_> = entries.map(|(_, name)| name.to_owned()).collect();
    let folded = |name: &str| name.to_lowercase().chars().take(100).collect::<String>();
    let folded_wanted = folded(wanted);
    known.sort_by_cached_key(|name| strsim::levenshtein(&folded(name), &folded_wanted));
    let advice = if known.is_empty() || wanted.contains('<') { template_advice } else { "" };
    let known = if known.is_empty() { "none".to_owned() } else { list(known) };
    Err(Error::Symbol(format!("The module has no {kind} named '{wanted}'. It has: {known}.{advice}")))
}

fn spellings((symbol, name): Entry) -> impl Iterator<Item = String> {
    let all = [Some(name.to_owned()), Some(names::source_name(symbol)), names::signature(symbol)];
    all.into_iter().flatten().map(|spelling| compact(&spelling))
}

fn compact(name: &str) -> String {
    name.trim_start().trim_start_matches("::").split_whitespace().collect()
}

fn without_arguments(name: &str) -> &str {
    names::split_group(name, '<', '>').map_or(name, |(template, _)| template)
}

fn list(names: Vec<String>) -> String {
    match names.len().checked_sub(LISTED) {
        Some(more @ 1..) => format!("{} and {more} more", names[..LISTED].join(", ")),
        _ => names.join(", "),
    }
}
