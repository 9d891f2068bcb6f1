//! An instance's optional limit on device memory.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::Arc;

use crate::runtime::base::error::{Error, Kind, Result};

/// The default has no limit, and counts nothing.
#[derive(Clone, Default)]
pub struct Account(Option<Arc<Balance>>);

struct Balance {
    limit: usize,
    used: AtomicUsize,
}

/// Bytes that count against a limit until this is dropped.
#[derive(Default)]
pub struct Charge {
    account: Account,
    bytes: usize,
}

impl Account {
    pub fn new(limit: Option<usize>) -> Self {
        Self(limit.map(|limit| Arc::new(Balance { limit, used: AtomicUsize::new(0) })))
    }

    pub fn charge(&self, bytes: usize) -> Result<Charge> {
        if let Some(Balance { limit, used }) = self.0.as_deref() {
            let add = |used: usize| used.checked_add(bytes).filter(|sum| sum <= limit);
            used.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add).map_err(|used| {
                let message =
                    format!("The instance's memory limit is {limit} bytes: it holds {used}, and asked for {bytes} more.");
                Error::new(Kind::OutOfMemory, message)
            })?;
        }
        Ok(Charge { account: self.clone(), bytes })
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        if let Some(balance) = &self.account.0 {
            balance.used.fetch_sub(self.bytes, Ordering::Relaxed);
        }
    }
}
