//! The capacity of a bounded queue, and the room that is left in it.

pub(crate) mod counters;

use std::sync::Arc;

use super::keys::room_channel;
use super::requests::Requests;
use super::script;
use crate::connection::Request;
use crate::{Error, ErrorKind, Result};

/// Java holds a capacity in an `int`.
const MAX_CAPACITY: usize = i32::MAX as usize;

pub(crate) struct Capacity(pub(super) Arc<Requests>);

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

type Reply = (Option<Vec<u8>>, i64, Option<Vec<u8>>);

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
        for (at, room) in self.0.keys.bound.rooms.iter().enumerate() {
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
        let keys = self.keys().await?;
        let by_script = self.0.read(&script::ROOM_LEFT_READER, &keys, |request| request).await?;
        let (room, values, capacity): Reply = match by_script {
            Some(reply) => reply,
            None => self.read_by_commands(keys).await?,
        };
        let Some(room) = room else { return Ok(None) };
        let [_, room_key, _, capacity_key] = keys;
        let capacity = capacity.map(|text| number(capacity_key, &text)).transpose()?;
        Ok(Some(Occupancy { room: number(room_key, &room)?, values, capacity }))
    }

    /// Sets the room to `capacity`, less the values that are there.
    pub(crate) async fn set_capacity(&self, capacity: usize) -> Result<()> {
        let request = self.request_to_set(capacity).await?;
        self.0.call::<bool>(request.arg("always").repeatable()).await.map(drop)
    }

    /// Says whether the queue had no capacity.
    pub(crate) async fn set_capacity_if_unset(&self, capacity: usize) -> Result<bool> {
        // Never repeated: a second reply would say that somebody else had set it.
        self.0.call(self.request_to_set(capacity).await?.arg("if unset")).await
    }

    async fn request_to_set(&self, capacity: usize) -> Result<Request> {
        let capacity = check(capacity)?;
        Ok(self.0.script(&script::SET_CAPACITY, &self.keys().await?).arg(capacity))
    }

    async fn read_by_commands(&self, [ready, room, inbox, capacity]: [&str; 4]) -> Result<Reply> {
        let text = |key| self.0.call(self.0.query("GET", key));
        let length = |key| self.0.call::<i64>(self.0.query("LLEN", key));
        let (room, ready, inbox, capacity) =
            tokio::try_join!(text(room), length(ready), length(inbox), text(capacity))?;
        Ok((room, ready + inbox, capacity))
    }

    /// The first counter that exists, or else the one that today's Redisson would make.
    async fn counter(&self) -> Result<&str> {
        let rooms = &self.0.keys.bound.rooms;
        let found = if rooms.len() > 1 { self.counters().await? } else { None };
        Ok(found.and_then(|found| found.first().copied()).unwrap_or(&rooms[0]))
    }

    async fn keys(&self) -> Result<[&str; 4]> {
        let keys = &self.0.keys;
        Ok([&keys.ready, self.counter().await?, &keys.inbox, &keys.bound.capacity])
    }
}

fn check(capacity: usize) -> Result<usize> {
    if (1..=MAX_CAPACITY).contains(&capacity) {
        return Ok(capacity);
    }
    Err(Error::invalid(format_args!("a capacity must be from 1 to {MAX_CAPACITY}")))
}

/// Only numbers that leave room for sums.
fn number(key: &str, text: &[u8]) -> Result<i64> {
    let text = str::from_utf8(text).ok().filter(|text| text.len() <= 15);
    text.and_then(|text| text.parse().ok()).ok_or_else(|| {
        let message = format_args!("the key {key:?} does not hold a whole number");
        Error::new(ErrorKind::WrongType, message)
    })
}
