//! A place on a context or a stream for what is dear to create, such as a library's handles.

use std::any::Any;
use std::sync::Arc;

use parking_lot::Mutex;

/// At most one value of each type. Trimming and a lost context drop them all.
#[derive(Default)]
pub struct Attachments(Mutex<Vec<Arc<dyn Any + Send + Sync>>>);

impl Attachments {
    pub fn get<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let mut values = self.0.lock();
        let found =
            values.iter().find(|value| value.is::<T>()).and_then(|value| value.clone().downcast().ok());
        found.unwrap_or_else(|| {
            let value = Arc::<T>::default();
            values.push(value.clone());
            value
        })
    }

    pub fn clear(&self) {
        let values = std::mem::take(&mut *self.0.lock());
        drop(values);
    }
}
