//! Takes a queue's schedules along in an import or a move.

use crate::store::{Store, StoredSchedule};
use crate::{Error, Result, Schedule};

/// Adds the schedules of an export file whose names `target` does not have. Runs that have come since the
/// export are left out, since the source may have offered them.
pub(super) async fn import(schedules: &[StoredSchedule], target: &Store) -> Result<()> {
    for schedule in schedules {
        let (mut schedule, now) = (schedule.clone(), target.clock.now().await?);
        if schedule.next_run <= now
            && let Ok(rule) = Schedule::from_stored(&schedule.rule)
        {
            schedule.next_run = rule.next(schedule.next_run, now).unwrap_or(schedule.next_run);
        }
        if !target.schedules.add(&schedule, None).await? {
            let (queue, name) = (target.name(), String::from_utf8_lossy(&schedule.name));
            tracing::warn!(queue, ?name, "the queue keeps its own schedule of this name");
        }
    }
    Ok(())
}

/// Moves the schedules so that no run is offered on both sides, and none is lost. One whose name the target
/// uses for another goes on running in `source`, and this fails. After any other failure they stay suspended
/// there, until this is called again or [`resume`] is.
pub(super) async fn hand_over(
    source: &Store,
    target: &Store,
    replicas: Option<usize>,
) -> Result<()> {
    let names = source.schedules.names().await?;
    if names.is_empty() {
        return Ok(());
    }
    for name in &names {
        source.schedules.set_suspended(name, true).await?;
    }
    let mut taken = None;
    for schedule in source.schedules.read_all().await?.iter().filter(|it| names.contains(&it.name))
    {
        if target.schedules.add(schedule, replicas).await? {
            source.schedules.remove(&schedule.name, None).await?;
        } else {
            // Only this one resumes: an earlier try may have brought the others to the target.
            source.schedules.set_suspended(&schedule.name, false).await?;
            taken.get_or_insert_with(|| String::from_utf8_lossy(&schedule.name).into_owned());
        }
    }
    match taken {
        None => Ok(()),
        Some(name) => Err(Error::invalid(format_args!(
            "the target has a different schedule with the name {name:?}: remove one of the two, and run the move again"
        ))),
    }
}

pub(super) async fn resume(source: &Store) -> Result<()> {
    for name in source.schedules.names().await? {
        source.schedules.set_suspended(&name, false).await?;
    }
    Ok(())
}
