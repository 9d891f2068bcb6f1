//! A device's controls as lines of text, for tests in other languages. `tests/README.md` lists them.

use std::str::FromStr;
use std::time::Duration;

use mooring_driver::{code, Code};

use crate::interference::{Effect, Rule, Trigger};
use crate::queue::{Fault, WorkKind};
use crate::{context, errors, graphics, texture, Device};

pub(crate) fn number<T: FromStr>(word: &str) -> Result<T, String> {
    word.parse().map_err(|_| format!("expected a whole number, got '{word}'"))
}

fn rule(prefix: &str, effect: Effect, trigger: &[&str]) -> Result<Rule, String> {
    let trigger = match trigger {
        [] => Trigger::Always,
        ["nth", nth] => Trigger::Nth(number(nth)?),
        ["random", seed, one_in] => Trigger::Random { seed: number(seed)?, one_in: number(one_in)? },
        ["below", bytes] => Trigger::Below(number(bytes)?),
        _ => {
            let got = trigger.join(" ");
            return Err(format!("expected 'nth N', 'random SEED ONE_IN' or 'below BYTES', got '{got}'"));
        }
    };
    Ok(Rule { prefix: prefix.trim_end_matches('*').into(), trigger, effect })
}

fn fault(code: Code) -> Result<Fault, String> {
    let known = errors::describe(code).ok().filter(|_| code != code::SUCCESS);
    let (_, text) = known.ok_or_else(|| format!("{code} is not an error code that the emulator knows"))?;
    Ok(Fault { code, detail: text.to_string_lossy().into(), finding: None })
}

fn lines<T>(items: impl IntoIterator<Item = T>, line: impl Fn(T) -> String) -> String {
    items.into_iter().map(|item| line(item) + "\n").collect()
}

impl Device {
    /// Carries out one command and gives its answer, or says what is wrong with it.
    pub fn command(&self, command: &str) -> Result<String, String> {
        let words: Vec<_> = command.split_whitespace().collect();
        Ok(match words[..] {
            ["ledger"] => {
                lines(self.ledger(), |(kind, tally)| format!("{kind} {} {}", tally.count, tally.bytes))
            }
            ["arrays"] => {
                let arrays = context::all_on(self).flat_map(|context| texture::arrays(&context));
                lines(arrays, |([width, height, depth], flags)| format!("{width} {height} {depth} {flags}"))
            }
            ["graphics", ref words @ ..] => graphics::command(self, words)?,
            ["calls"] => lines(self.calls(), |(name, count)| format!("{name} {count}")),
            ["misuses"] => lines(self.take_misuses().1, |misuse| misuse),
            ["waiting"] => self.waiting().to_string(),
            ["injected"] => {
                let (count, name) = self.injected();
                format!("{count} {name}")
            }
            _ => {
                self.act(&words)?;
                String::new()
            }
        })
    }

    fn act(&self, words: &[&str]) -> Result<(), String> {
        match *words {
            ["fail", prefix, "with", code, ref when @ ..] => {
                self.inject(rule(prefix, Effect::Fail(number(code)?), when)?)
            }
            ["fail", prefix, ref when @ ..] => self.inject(rule(prefix, Effect::Fail(code::UNKNOWN), when)?),
            ["stall", prefix, microseconds, ref when @ ..] => {
                let time = Duration::from_micros(number::<u32>(microseconds)?.into());
                self.inject(rule(prefix, Effect::Stall(time), when)?);
            }
            ["hold", "copy"] => self.hold(WorkKind::Copy),
            ["hold", "compute"] => self.hold(WorkKind::Compute),
            ["resume"] => self.resume(),
            ["clear"] => self.clear(),
            ["cap", bytes] => self.cap_memory(number(bytes)?),
            ["spill", free] => self.spill_after(number(free)?),
            ["pinnable", bytes] => self.limit_pinning(number(bytes)?),
            ["fault", code] => self.latch(fault(number(code)?)?),
            ["reset"] => self.reset_primary_context(),
            ["destroy"] => self.destroy_primary_context(),
            _ => return Err(format!("'{}' is not an emulator command", words.join(" "))),
        }
        Ok(())
    }
}
