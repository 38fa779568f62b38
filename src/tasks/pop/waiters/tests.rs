//! A model of a ready list and its callers, with the pop loop's part played by hand.

use proptest::prelude::*;

use super::*;
use crate::store::Payloads;

type Waiters = super::Waiters<Vec<u8>>;

#[derive(Clone, Debug)]
enum Event {
    Push(usize),
    Join {
        most: usize,
        is_timed: bool,
    },
    /// These pick one of the callers.
    Expire(usize),
    Overrun(usize),
    Leave(usize),
    Collect(usize),
    /// The loop sends its next command, or reads the reply to its last.
    Turn,
    Outage,
}

fn events() -> impl Strategy<Value = Vec<Event>> {
    let caller = || 0..8usize;
    let event = prop_oneof![
        2 => (1..4usize).prop_map(Event::Push),
        3 => (1..4usize, any::<bool>()).prop_map(|(most, is_timed)| Event::Join { most, is_timed }),
        1 => caller().prop_map(Event::Expire),
        1 => caller().prop_map(Event::Overrun),
        1 => caller().prop_map(Event::Leave),
        2 => caller().prop_map(Event::Collect),
        8 => Just(Event::Turn),
        1 => Just(Event::Outage),
    ];
    prop::collection::vec(event, 0..120)
}

#[derive(Default)]
struct Model {
    waiters: Waiters,
    list: VecDeque<Vec<u8>>,
    pushed: u32,
    /// Each caller's id, and how many values it asked for.
    callers: Vec<(u64, usize)>,
    taken: Payloads,
    /// The arguments of `deliver`, for the pop that is under way.
    reply: Option<(Payloads, Option<u64>)>,
    seen_empty: bool,
}

impl Model {
    fn apply(&mut self, event: &Event) {
        let away = Error::new(ErrorKind::Unavailable, "away");
        match *event {
            Event::Push(count) => {
                self.list.extend((self.pushed..).take(count).map(|it| it.to_be_bytes().to_vec()));
                self.pushed += count as u32;
            }
            Event::Join { most, is_timed } => {
                self.callers.push((self.waiters.join(most, is_timed.then(Instant::now)).0, most));
            }
            Event::Turn => drop(self.turn()),
            Event::Outage if self.reply.is_none() => {
                self.waiters.note_failure(&away, false);
                self.waiters.fail_expired(&away);
            }
            Event::Outage => {}
            _ if self.callers.is_empty() => {}
            Event::Expire(at) => self.waiters.expire(self.callers[at % self.callers.len()].0),
            Event::Overrun(at) => {
                self.waiters.overrun(self.callers[at % self.callers.len()].0, false)
            }
            Event::Leave(at) => self.waiters.leave(self.callers.remove(at % self.callers.len()).0),
            Event::Collect(at) => self.collect(at % self.callers.len()),
        }
    }

    fn collect(&mut self, at: usize) {
        let (id, most) = self.callers[at];
        if !self.waiters.is_waiting(id) {
            let values = self.waiters.collect(id).unwrap_or_default();
            assert!(values.len() <= most);
            self.taken.extend(values);
            self.callers.remove(at);
        }
    }

    /// False once the loop would end.
    fn turn(&mut self) -> bool {
        if let Some((values, emptied)) = self.reply.take() {
            self.seen_empty = emptied.is_some();
            self.waiters.deliver(values, emptied);
            return true;
        }
        let most = match self.waiters.next_step(self.seen_empty, Instant::now()) {
            Step::Exit => return false,
            Step::PutBack(values) => {
                self.list = values.into_iter().chain(self.list.drain(..)).collect();
                return true;
            }
            Step::Pop(most) => most,
            Step::Block => 1,
        };
        let waiting = self.callers.iter().filter(|(id, _)| self.waiters.is_waiting(*id));
        assert!(most <= waiting.map(|(_, most)| most).sum(), "nothing is prefetched");
        let values = self.list.drain(..most.min(self.list.len())).collect();
        self.reply = Some((values, self.list.is_empty().then_some(self.waiters.last_id())));
        true
    }
}

proptest! {
    #![proptest_config(test_support::seeded())]

    #[test]
    fn every_value_is_taken_once_or_is_back_in_the_list_after_close(events in events()) {
        let mut model = Model::default();
        for event in &events {
            model.apply(event);
        }
        model.waiters.end_all();
        prop_assert!((0..4).any(|_| !model.turn()), "the loop ends");

        let mut all = [model.taken, model.list.into()].concat();
        all.sort();
        prop_assert_eq!(all, (0..model.pushed).map(u32::to_be_bytes).collect::<Vec<_>>());
    }
}

#[test]
fn the_values_of_a_caller_that_leaves_go_to_the_next_in_their_order() {
    let mut waiters = Waiters::default();
    let (first, _) = waiters.join(2, None);
    let (second, _) = waiters.join(2, None);
    waiters.deliver(vec![vec![1], vec![2]], None);
    waiters.leave(first);
    assert_eq!(waiters.next_step(false, Instant::now()), Step::Exit);
    assert_eq!(waiters.collect(second).unwrap(), [[1], [2]]);
}

#[test]
fn a_caller_is_told_none_only_if_the_list_was_seen_empty_after_it_came() {
    let mut waiters = Waiters::default();
    let (before, _) = waiters.join(1, Some(Instant::now()));
    assert_eq!(waiters.next_step(false, Instant::now()), Step::Pop(1));
    let (after, _) = waiters.join(1, Some(Instant::now()));
    waiters.deliver(Vec::new(), Some(before));

    waiters.overrun(before, false);
    waiters.overrun(after, false);
    assert!(waiters.collect(before).unwrap().is_empty());
    assert_eq!(waiters.collect(after).unwrap_err().kind(), ErrorKind::Unavailable);
}
