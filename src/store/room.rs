//! The capacity of a bounded queue, and the room that is left in it.

use std::sync::Arc;

use super::keyspace::Keyspace;
use super::scripts;
use crate::{Error, ErrorKind, Result};

/// Java holds a capacity in an `int`.
const MAX_CAPACITY: usize = i32::MAX as usize;

pub(crate) struct Room(pub(super) Arc<Keyspace>);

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

impl Room {
    /// Where Java and our scripts announce that there is room.
    pub(crate) fn channel(&self) -> &str {
        &self.0.keys.bound.channel
    }

    /// Whether the queue has a capacity. `None` if the user may not ask.
    pub(crate) async fn is_counted(&self) -> Result<Option<bool>> {
        match self.0.call(self.0.query("EXISTS", &self.0.keys.bound.room)).await {
            Err(error) if error.is_forbidden() => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    /// `None` if no capacity has been set.
    pub(crate) async fn occupancy(&self) -> Result<Option<Occupancy>> {
        let keys = self.keys();
        let by_script = self.0.read(&scripts::ROOM_LEFT_READER, &keys, |request| request).await?;
        let (room, values, capacity): Reply = match by_script {
            Some(reply) => reply,
            None => self.read_by_commands().await?,
        };
        let Some(room) = room else { return Ok(None) };
        let [_, room_key, _, capacity_key] = keys;
        let capacity = capacity.map(|text| number(capacity_key, &text)).transpose()?;
        Ok(Some(Occupancy { room: number(room_key, &room)?, values, capacity }))
    }

    /// Sets the room to `capacity`, less the values that are there.
    pub(crate) async fn set_capacity(&self, capacity: usize) -> Result<()> {
        let request = self.0.script(&scripts::SET_CAPACITY, &self.keys()).arg(check(capacity)?);
        self.0.call::<bool>(request.arg("always").repeatable()).await.map(drop)
    }

    /// Says whether the queue had no capacity.
    pub(crate) async fn set_capacity_if_unset(&self, capacity: usize) -> Result<bool> {
        let request = self.0.script(&scripts::SET_CAPACITY, &self.keys()).arg(check(capacity)?);
        // Never repeated: a second reply would say that somebody else had set it.
        self.0.call(request.arg("if unset")).await
    }

    async fn read_by_commands(&self) -> Result<Reply> {
        let [ready, room, inbox, capacity] = self.keys();
        let text = |key| self.0.call(self.0.query("GET", key));
        let length = |key| self.0.call::<i64>(self.0.query("LLEN", key));
        let (room, ready, inbox, capacity) =
            tokio::try_join!(text(room), length(ready), length(inbox), text(capacity))?;
        Ok((room, ready + inbox, capacity))
    }

    fn keys(&self) -> [&str; 4] {
        let keys = &self.0.keys;
        [&keys.ready, &keys.bound.room, &keys.inbox, &keys.bound.capacity]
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
