//! Tells a script where its entries stand in a long, scattered order list.
//!
//! A script searches only within a budget, and handles fewer entries if that runs out. Once such searches
//! would cost more than reading the whole list, the finder numbers the list in short steps. From then on it
//! gives each script a guess for every entry.
//!
//! Java's transfer task can hold Redis for seconds in such a list, again and again. We then get one call in
//! between two of its scripts, and short ones would never catch up. So the finder pauses, and each script
//! searches for as long as it takes.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::oneshot;
use tokio::time::{Instant, timeout};

use super::{Numbering, Probe, Reading};
use crate::store::BATCH_VALUES;
use crate::store::context::Context;
use crate::{Error, Result};

/// How many of a script's entries are looked for beforehand. They correct the estimates for the others.
const PROBES: usize = 32;
/// A numbering that has not been used for this long is freed.
const KEPT_FOR: Duration = Duration::from_secs(300);
/// How long scripts do without it after it has failed.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(60);
/// How long they do without it after another client has held one up.
const PAUSE_WHEN_HELD_UP: Duration = Duration::from_secs(5);
/// A script counts as held up if it has waited longer than this, and longer than it takes to read the list.
const HELD_UP: Duration = Duration::from_millis(250);
/// How long a script waits for the numbering, before it does what it can without.
const LONGEST_WAIT: Duration = Duration::from_millis(200);
/// Guesses have failed if so many scripts in a row have had them, and have yet handled fewer than so many entries.
const VAIN_SCRIPTS: usize = 8;
const FEW_HANDLED: usize = 32;
/// Numbering the list takes about this many times as long as a script would to read it.
const NUMBERING_FACTOR: u32 = 3;

#[derive(Clone, Copy)]
pub(in crate::store) struct Guess {
    pub position: usize,
    number: u32,
}

/// How one script's search of the order list went.
pub(in crate::store) struct Search {
    /// How many entries the script has dealt with, and how many are waiting for the next.
    pub handled: usize,
    pub left: usize,
    /// The most that the search can have taken, in microseconds.
    pub cost: u64,
    /// Zero if the search was cheap. Otherwise the microseconds that a script would need to read the list.
    pub whole_reading: u64,
}

pub(crate) struct PositionFinder {
    queue: Arc<Context>,
    numbering: Option<Numbering>,
    /// The one that is being made in the background, and its last read.
    next: Option<oneshot::Receiver<(Numbering, Result<Reading>)>>,
    /// Scripts make so little progress without guesses that the next one waits for the numbering.
    is_needed: bool,
    /// What costly searches have taken since entries were last left waiting.
    spent: Duration,
    /// Whether the last script had guesses, and how many in a row have got nowhere with theirs.
    has_guessed: bool,
    vain_scripts: usize,
    last_used: Instant,
    paused_until: Option<Instant>,
}

impl PositionFinder {
    pub(in crate::store) fn new(queue: Arc<Context>) -> Self {
        let (spent, last_used) = (Duration::ZERO, Instant::now());
        Self {
            queue,
            numbering: None,
            next: None,
            is_needed: false,
            spent,
            has_guessed: false,
            vain_scripts: 0,
            last_used,
            paused_until: None,
        }
    }

    /// Begins to number the list in the background, so that no script will have to wait for that.
    pub(crate) fn prepare(&mut self) {
        self.last_used = Instant::now();
        if self.numbering.is_none() {
            self.start_numbering();
        }
    }

    /// Whether it has guesses for the next script.
    pub(crate) fn is_in_use(&mut self) -> bool {
        if let Some(outcome) = self.next.as_mut().and_then(|next| next.try_recv().ok()) {
            self.adopt(outcome);
        }
        if self.last_used.elapsed() > KEPT_FOR && !self.is_needed {
            self.stop();
        }
        (self.is_needed || self.numbering.is_some()) && self.can_help()
    }

    /// False while it pauses, as when the list cannot be numbered. A script then has to search
    /// for as long as it takes, since short ones would hardly get on.
    pub(crate) fn can_help(&self) -> bool {
        self.paused_until.is_none_or(|end| Instant::now() > end)
    }

    /// Frees the numbering.
    pub(in crate::store) fn stop(&mut self) {
        (self.numbering, self.next, self.is_needed, self.spent) =
            (None, None, false, Duration::ZERO);
    }

    pub(in crate::store) fn note_search(&mut self, search: Search, elapsed: Duration) {
        // The time that has passed includes the wait behind other clients' scripts.
        let took = elapsed.min(Duration::from_micros(search.cost));
        let is_cheap = search.whole_reading == 0 || search.left == 0;
        let is_vain =
            std::mem::take(&mut self.has_guessed) && !is_cheap && search.handled < FEW_HANDLED;
        self.vain_scripts = if is_vain { self.vain_scripts + 1 } else { 0 };
        if self.vain_scripts >= VAIN_SCRIPTS {
            // The list lacks these entries, which only a search of all of it can show.
            self.stop();
            self.pause(PAUSE_AFTER_FAILURE);
        }
        let whole_reading = Duration::from_micros(search.whole_reading);
        let is_held_up = !whole_reading.is_zero() && elapsed - took > HELD_UP.max(whole_reading);
        if is_held_up && (search.left > 0 || !self.can_help()) {
            self.pause(PAUSE_WHEN_HELD_UP);
        }
        if is_cheap {
            (self.spent, self.is_needed) = (Duration::ZERO, false);
            return;
        }
        self.spent += took;
        let still_to_spend = took.mul_f64(search.left as f64 / search.handled.max(1) as f64);
        let numbering_takes = whole_reading.saturating_mul(NUMBERING_FACTOR);
        self.is_needed = self.numbering.is_none()
            && self.can_help()
            && self.spent + still_to_spend > numbering_takes;
    }

    pub(in crate::store) fn note_removed<'g>(&mut self, guesses: impl Iterator<Item = &'g Guess>) {
        if let Some(numbering) = &mut self.numbering {
            guesses.for_each(|guess| numbering.note_removed(guess.number));
        }
    }

    /// A guess for each of `members` that is known to be in the list, or none at all.
    pub(in crate::store) async fn guess(
        &mut self,
        members: impl ExactSizeIterator<Item = &[u8]> + Clone,
    ) -> Result<Vec<Option<Guess>>> {
        if members.len() == 0 {
            return Ok(Vec::new());
        }
        self.last_used = Instant::now();
        if self.is_needed {
            self.start_numbering();
            if let Some(next) = &mut self.next
                && let Ok(outcome) = timeout(LONGEST_WAIT, next).await
            {
                self.adopt(outcome.map_err(|_| Error::closed())?);
            }
        }
        let Some(numbering) = &mut self.numbering else { return Ok(Vec::new()) };
        let mut numbers: Vec<_> =
            members.clone().filter_map(|it| numbering.number_of(it)).collect();
        numbers.sort_unstable();
        let sample = numbers.iter().step_by(numbers.len().div_ceil(PROBES).max(1));
        let probes: Vec<_> = sample.map(|&number| Probe { number, margin: 0 }).collect();
        match catch_up(numbering, &probes, Some(Instant::now() + LONGEST_WAIT)).await? {
            Reading::Current(_) => self.has_guessed = true,
            Reading::Behind => return Ok(Vec::new()),
            _ => {
                self.stop();
                return Ok(Vec::new());
            }
        }
        let guess = |member| {
            let number = numbering.number_of(member)?;
            Some(Guess { number, position: numbering.known.positions.estimate(number) })
        };
        let guesses: Vec<_> = members.map(guess).collect();
        if numbering.is_worn() {
            // A list that is no longer scattered needs no new numbering.
            let is_in_order = guesses.iter().flatten().all(|it| it.position < 2 * BATCH_VALUES);
            if is_in_order { self.stop() } else { self.start_numbering() }
        }
        Ok(guesses)
    }

    fn pause(&mut self, span: Duration) {
        self.paused_until = self.paused_until.max(Some(Instant::now() + span));
    }

    fn start_numbering(&mut self) {
        if self.next.is_some() {
            return;
        }
        let (mut sender, receiver) = oneshot::channel();
        let mut numbering = Numbering::new(Arc::clone(&self.queue));
        self.queue.connection.lifecycle.spawn_until_closing(async move {
            let reading = tokio::select! {
                reading = catch_up(&mut numbering, &[], None) => reading,
                () = sender.closed() => return,
            };
            let _ = sender.send((numbering, reading));
        });
        self.next = Some(receiver);
    }

    fn adopt(&mut self, (numbering, reading): (Numbering, Result<Reading>)) {
        self.stop();
        match reading {
            Ok(Reading::Current(_)) => self.numbering = Some(numbering),
            Ok(Reading::TooShort | Reading::Dropped) => {}
            Err(error) if error.is_outage() => {}
            _ => self.pause(PAUSE_AFTER_FAILURE),
        }
    }
}

/// Reads for as long as `numbering` is behind, or until `deadline`.
async fn catch_up(
    numbering: &mut Numbering,
    probes: &[Probe],
    deadline: Option<Instant>,
) -> Result<Reading> {
    loop {
        match numbering.read(probes, &mut |_, _| {}).await? {
            Reading::Behind if deadline.is_none_or(|it| Instant::now() < it) => {}
            reading => return Ok(reading),
        }
    }
}
