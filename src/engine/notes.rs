//! Tells the user why a job does not use all the hardware that it could.

use std::fmt;
use std::sync::{Arc, Mutex};

use crate::message::Message;

type Listener = Box<dyn FnMut(Message) + Send>;

/// Receives each remark on the hardware once, such as why a GPU was passed over. By default nobody
/// listens. Clones share their listener.
#[derive(Clone, Default)]
pub struct Notes(Option<Arc<Mutex<Listener>>>);

impl Notes {
    /// `listener` may be called from any thread.
    pub fn to(mut listener: impl FnMut(&Message) + Send + 'static) -> Self {
        let mut told = Vec::new();
        let once = move |note| {
            if !told.contains(&note) {
                listener(&note);
                told.push(note);
            }
        };
        Self(Some(Arc::new(Mutex::new(Box::new(once)))))
    }

    /// Says why `auto` takes the CPU.
    pub(super) fn pass_over_gpu(&self, why: impl Into<Message>) {
        self.tell(format!("The CPU is used, not a GPU: {}.", why.into().nested()));
    }

    pub(super) fn tell(&self, note: impl Into<Message>) {
        if let Some(Ok(mut listener)) = self.0.as_ref().map(|listener| listener.lock()) {
            listener(note.into());
        }
    }
}

impl fmt::Debug for Notes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Notes").finish_non_exhaustive()
    }
}
