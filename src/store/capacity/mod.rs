//! The capacity of a bounded queue, and the room that is left in it. `counters` finds the keys in which
//! Redisson counts that room, and `lua/room.lua` keeps them up to date.

pub(crate) mod counters;

use std::sync::Arc;

use super::context::Context;
use super::keys::room_channel;
use crate::connection::Request;
use crate::store::read::reader::Reader;
use crate::{Error, ErrorKind, Result};

/// Java holds a capacity in an `int`.
const MAX_CAPACITY: usize = i32::MAX as usize;

pub(crate) struct Capacity(pub(super) Arc<Context>);

/// A bounded queue at one instant.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Occupancy {
    /// Below zero if values came back into a full queue.
    pub room: i64,
    /// The values that take up room.
    pub values: i64,
    /// `None` if only Java was told.
    pub capacity: Option<i64>,
}

script! {
    RoomLeft<'a> runs room_left.lua
    keys [ready, inbox, capacity]
    given_keys [counter]
    returns struct StoredRoom {
        room: Option<Vec<u8>>,
        values: i64,
        capacity: Option<Vec<u8>>,
    }
}

script! {
    SetCapacity<'a> runs set_capacity.lua
    shared [preflight, room]
    keys [ready, inbox, capacity]
    last_keys counters
    args { capacity: usize, when: &'a str }
}

impl Capacity {
    /// Where Java and our scripts announce that there is room.
    pub(crate) async fn channel(&self) -> Result<String> {
        Ok(room_channel(self.counter().await?))
    }

    /// The keys in which the queue's room is counted: none unless it is bounded. `None` if the user
    /// may not ask.
    pub(crate) async fn counters(&self) -> Result<Option<Vec<&str>>> {
        let mut found = Vec::new();
        let mut is_refused = false;
        for (at, room) in self.0.keys.counters.iter().enumerate() {
            match self.0.call(self.0.query("EXISTS", room)).await {
                Ok(true) => found.push(room.as_str()),
                Ok(false) => {}
                Err(error) if error.is_forbidden() => is_refused |= at == 0,
                Err(error) => return Err(error),
            }
        }
        Ok(Some(found).filter(|found| !found.is_empty() || !is_refused))
    }

    /// `None` if no capacity has been set.
    pub(crate) async fn occupancy(&self) -> Result<Option<Occupancy>> {
        let (keys, counter) = (&self.0.keys, self.counter().await?);
        let (script, by_commands) =
            (RoomLeft { counter }.request(keys), || self.read_by_commands(counter));
        let StoredRoom { room, values, capacity } =
            Reader::default().read(&self.0, script, by_commands).await?;
        let Some(room) = room else { return Ok(None) };
        let capacity = capacity.map(|text| number(&keys.capacity, &text)).transpose()?;
        Ok(Some(Occupancy { room: number(counter, &room)?, values, capacity }))
    }

    /// Sets the room to `capacity`, less the values that are there.
    pub(crate) async fn set_capacity(&self, capacity: usize) -> Result<()> {
        let request = self.request_to_set(capacity, "always").await?;
        self.0.call::<bool>(request.repeatable()).await.map(drop)
    }

    /// Says whether the queue had no capacity.
    pub(crate) async fn set_capacity_if_unset(&self, capacity: usize) -> Result<bool> {
        // Never repeated: a second reply would say that somebody else had set it.
        self.0.call(self.request_to_set(capacity, "if unset").await?).await
    }

    async fn request_to_set(&self, capacity: usize, when: &str) -> Result<Request> {
        if !(1..=MAX_CAPACITY).contains(&capacity) {
            return Err(Error::invalid(format_args!(
                "a capacity must be from 1 to {MAX_CAPACITY}"
            )));
        }
        let counters = vec![self.counter().await?];
        Ok(SetCapacity { counters, capacity, when }.request(&self.0.keys))
    }

    async fn read_by_commands(&self, counter: &str) -> Result<StoredRoom> {
        let keys = &self.0.keys;
        let text = |key| self.0.call(self.0.query("GET", key));
        let length = |key| self.0.call::<i64>(self.0.query("LLEN", key));
        let (room, ready, inbox, capacity) = tokio::try_join!(
            text(counter),
            length(&keys.ready),
            length(&keys.inbox),
            text(&keys.capacity)
        )?;
        Ok(StoredRoom { room, values: ready + inbox, capacity })
    }

    /// The first counter that exists, or else the one that today's Redisson would make.
    async fn counter(&self) -> Result<&str> {
        let rooms = &self.0.keys.counters;
        let found = if rooms.len() > 1 { self.counters().await? } else { None };
        Ok(found.and_then(|found| found.first().copied()).unwrap_or(&rooms[0]))
    }
}

/// Only numbers that leave room for sums.
fn number(key: &str, text: &[u8]) -> Result<i64> {
    let text = str::from_utf8(text).ok().filter(|text| text.len() <= 15);
    text.and_then(|text| text.parse().ok()).ok_or_else(|| {
        let message = format_args!("the key {key:?} does not hold a whole number");
        Error::new(ErrorKind::WrongType, message)
    })
}
