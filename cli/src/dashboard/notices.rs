//! How changes went. An address carries only a notice's id, so no link can make a page say anything.

use std::collections::VecDeque;

use parking_lot::Mutex;

const KEPT: usize = 100;

#[derive(Clone)]
pub enum Notice {
    Running(String),
    Done(String),
    /// It worked, and yet found less than it was meant for.
    Partly(String),
    Failed(String),
}

#[derive(Default)]
pub struct Notices(Mutex<VecDeque<(String, Notice)>>);

impl Notices {
    pub fn set(&self, id: &str, notice: Notice) {
        let mut notices = self.0.lock();
        notices.retain(|(other, _)| other != id);
        notices.push_front((id.to_owned(), notice));
        notices.truncate(KEPT);
    }

    pub fn get(&self, id: &str) -> Option<Notice> {
        self.0.lock().iter().find(|(other, _)| other == id).map(|(_, notice)| notice.clone())
    }
}
