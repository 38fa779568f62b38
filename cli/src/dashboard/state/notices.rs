//! The outcomes of changes, as a queue's page shows them. A URL carries only a notice's id, so no
//! link can make a page say anything.

use std::collections::VecDeque;

use parking_lot::Mutex;

const KEPT: usize = 1000;

#[derive(Clone)]
pub enum Notice {
    Running(String),
    Done(String),
    /// The change was made, but some values were not found, or some faults are left.
    Partly(String),
    Failed(String),
}

#[derive(Default)]
pub struct Notices(Mutex<VecDeque<(String, Notice)>>);

impl Notices {
    /// Sets the first notice of a change. Returns false if the change has one already.
    pub fn begin(&self, id: &str, notice: Notice) -> bool {
        let mut notices = self.0.lock();
        let is_new = notices.iter().all(|(other, _)| other != id);
        if is_new {
            notices.push_front((id.to_owned(), notice));
            notices.truncate(KEPT);
        }
        is_new
    }

    pub fn set(&self, id: &str, notice: Notice) {
        if let Some((_, old)) = self.0.lock().iter_mut().find(|(other, _)| other == id) {
            *old = notice;
        }
    }

    pub fn get(&self, id: &str) -> Option<Notice> {
        self.0.lock().iter().find(|(other, _)| other == id).map(|(_, notice)| notice.clone())
    }
}
