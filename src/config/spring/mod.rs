//! Reads a Spring Boot service's settings as Spring and Redisson's starter would.
//!
//! `locations` finds the files, and `layers` stacks the documents of each active `profile`. From
//! those, `reading` takes a Redisson config, or else the properties that the `starter` applies. The
//! result is refused if the service's `own_keys`, or Spring's `unread_sources`, may lead Java
//! elsewhere.

mod layers;
mod locations;
mod own_keys;
pub(super) mod profile;
mod reading;
mod starter;
pub(super) mod unread_sources;

use self::reading::Reading;
use super::input::Input;
use super::loaded::LoadedConfig;
use crate::Result;

pub(super) fn read(input: &Input) -> Result<LoadedConfig> {
    let reading = Reading::of(input);
    let config = reading.config.clone();
    let config =
        config.map_err(|error| unread_sources::suggest_service_dir(error, input, &reading))?;
    unread_sources::refuse_all(input, &config, &reading)?;
    Ok(config)
}
