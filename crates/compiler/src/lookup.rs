//! Finds a kernel or a variable by the name that a caller would write.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::OnceLock;

use crate::{names, Error, Image};

/// How many names an error lists.
const LISTED: usize = 20;

/// A symbol, and its name in the source.
type Entry<'a> = (&'a str, &'a str);

/// One way in which a name can match an entry.
#[derive(Clone, Copy)]
enum Rule {
    Symbol,
    Name,
    /// The name or the signature, however it is spaced.
    Spelling,
    /// The name without its template arguments.
    Template,
    /// Either of the last two, without its outer namespaces.
    Tail,
}

/// The first rule that gives any match decides.
const RULES: [Rule; 5] = [Rule::Symbol, Rule::Name, Rule::Spelling, Rule::Template, Rule::Tail];

/// For each rule, the entries' keys and positions in sorted order. A table is made when a search first needs it.
#[derive(Clone, Debug, Default)]
pub struct Index([OnceLock<Vec<(String, usize)>>; RULES.len()]);

impl Image {
    /// The index in `kernels` of a symbol or a source name. Namespaces and template arguments may be left out
    /// where that leaves one match, and an overload is chosen by its parameters: `scale(float*, int)`.
    pub fn find_kernel(&self, name: &str) -> Result<usize, Error> {
        let advice =
            " A template is compiled only for the instances that the source uses or the options name.";
        self.kernel_index.find("kernel", self.kernels.iter().map(|it| (&*it.symbol, &*it.name)), name, advice)
    }

    /// The index in `variables`, by the same rules.
    #[inline]
    pub fn find_variable(&self, name: &str) -> Result<usize, Error> {
        let slot = self.recent_variables.slot(name);
        let is_named = |&position: &usize| self.variables.get(position).is_some_and(|it| it.name == name);
        slot.load(Relaxed).checked_sub(1).filter(is_named).map_or_else(
            || {
                let entries = self.variables.iter().map(|it| (&*it.symbol, &*it.name));
                let found = self.variable_index.find("variable", entries, name, "")?;
                if is_named(&found) {
                    slot.store(found + 1, Relaxed);
                }
                Ok(found)
            },
            Ok,
        )
    }
}

/// By a name's hash: 1 more than the position of an entry that its own name has found, or 0. Loops set the same
/// variables by name again and again.
#[derive(Debug, Default)]
pub struct Recent([AtomicUsize; 32]);

impl Clone for Recent {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Recent {
    #[inline]
    fn slot(&self, name: &str) -> &AtomicUsize {
        &self.0[name.bytes().fold(0, |hash: usize, byte| hash.wrapping_mul(33) ^ usize::from(byte))
            % self.0.len()]
    }
}

impl Index {
    /// `entries` must be the same at each call.
    fn find<'a>(
        &self,
        kind: &str,
        entries: impl Iterator<Item = Entry<'a>> + Clone,
        wanted: &str,
        template_advice: &str,
    ) -> Result<usize, Error> {
        for (rule, table) in RULES.into_iter().zip(&self.0) {
            let table = table.get_or_init(|| rule.table(entries.clone()));
            let matches = rule.matches(table, wanted);
            let Some(&(_, first)) = matches.first() else { continue };
            if matches.iter().all(|&(_, position)| position == first) {
                return Ok(first);
            }
            let mut positions: Vec<_> = matches.iter().map(|&(_, position)| position).collect();
            positions.sort_unstable();
            let matched =
                entries.enumerate().filter(|(position, _)| positions.binary_search(position).is_ok());
            let full = |(_, (symbol, name)): (_, Entry)| names::signature(symbol).unwrap_or(name.to_owned());
            let choices = list(matched.map(full).collect());
            return Err(Error::Symbol(format!(
                "The {kind} name '{wanted}' is ambiguous. Use one of: {choices}."
            )));
        }
        let mut known: Vec<_> = entries.map(|(_, name)| name.to_owned()).collect();
        let folded = |name: &str| name.to_lowercase().chars().take(100).collect::<String>();
        let folded_wanted = folded(wanted);
        known.sort_by_cached_key(|name| strsim::levenshtein(&folded(name), &folded_wanted));
        let advice = if known.is_empty() || wanted.contains('<') { template_advice } else { "" };
        let known = if known.is_empty() { "none".to_owned() } else { list(known) };
        Err(Error::Symbol(format!("The module has no {kind} named '{wanted}'. It has: {known}.{advice}")))
    }
}

impl Rule {
    fn table<'a>(self, entries: impl Iterator<Item = Entry<'a>>) -> Vec<(String, usize)> {
        let keys = |(position, entry)| self.keys(entry).into_iter().map(move |key| (key, position));
        let mut table: Vec<_> = entries.enumerate().flat_map(keys).collect();
        table.sort_unstable();
        table.dedup();
        table
    }

    fn keys(self, entry @ (symbol, name): Entry) -> Vec<String> {
        match self {
            Self::Symbol => vec![symbol.to_owned()],
            Self::Name => vec![name.to_owned()],
            Self::Spelling => spellings(entry).collect(),
            Self::Template => vec![without_arguments(name).to_owned()],
            // Written backwards, the names with one tail lie together.
            Self::Tail => {
                spellings(entry).flat_map(|it| [backwards(&it), backwards(without_arguments(&it))]).collect()
            }
        }
    }

    fn matches<'t>(self, table: &'t [(String, usize)], wanted: &str) -> &'t [(String, usize)] {
        let run = |start: &str, belongs: fn(&str, &str) -> bool| {
            let rest = &table[table.partition_point(|(key, _)| key.as_str() < start)..];
            &rest[..rest.partition_point(|(key, _)| belongs(key, start))]
        };
        match self {
            Self::Symbol | Self::Name | Self::Template => run(wanted, str::eq),
            Self::Spelling => run(&compact(wanted), str::eq),
            Self::Tail => run(&(backwards(&compact(wanted)) + "::"), |key, start| key.starts_with(start)),
        }
    }
}

fn spellings((symbol, name): Entry) -> impl Iterator<Item = String> {
    let all = [Some(name.to_owned()), Some(names::source_name(symbol)), names::signature(symbol)];
    all.into_iter().flatten().map(|spelling| compact(&spelling))
}

fn compact(name: &str) -> String {
    name.trim_start().trim_start_matches("::").split_whitespace().collect()
}

fn backwards(name: &str) -> String {
    name.chars().rev().collect()
}

fn without_arguments(name: &str) -> &str {
    names::split_group(name, '<', '>').map_or(name, |(template, _)| template)
}

/// The first few names, and how many more there are.
pub fn list(names: Vec<String>) -> String {
    match names.len().checked_sub(LISTED) {
        Some(more @ 1..) => format!("{} and {more} more", names[..LISTED].join(", ")),
        _ => names.join(", "),
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn finding_every_name_reads_each_entry_once_for_each_rule() {
        const COUNT: usize = 300;
        let all: Vec<_> = (0..COUNT).map(|i| (format!("symbol{i}"), format!("fx::k{i}<int>"))).collect();
        let (index, reads) = (Index::default(), Cell::new(0));
        let entries =
            all.iter().map(|(symbol, name)| (&**symbol, &**name)).inspect(|_| reads.set(reads.get() + 1));
        for i in 0..COUNT {
            for name in ["symbol#", "fx::k#<int>", "fx :: k#< int >", "fx::k#", "k#", "k#<int>"] {
                let name = name.replace('#', &i.to_string());
                assert_eq!(index.find("kernel", entries.clone(), &name, "").unwrap(), i);
            }
        }
        assert_eq!(reads.get(), 5 * COUNT);
    }
}
