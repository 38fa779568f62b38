//! Diagnoses the settings of each master.

use super::{Finding, Problem, Severity};
use crate::ErrorKind;
use crate::client::{MAX_SKEW_MILLIS, clock_skew};
use crate::connection::{Connection, Request};

pub(super) async fn diagnose(connection: &Connection) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (address, slot) in connection.masters() {
        let mut say = |problem, severity, what: &str| {
            findings.push(Finding::new(problem, severity, format!("{address}: {what}")));
        };
        let info = Request::command("INFO", slot).repeatable();
        let info = match connection.call::<redis::InfoDict>(info).await {
            Err(error) if error.kind() == ErrorKind::Unavailable => {
                say(Problem::Unreachable, Severity::Fault, &format!("it does not answer: {error}"));
                continue;
            }
            outcome => outcome.ok(),
        };
        let field = |name| info.as_ref().and_then(|info| info.get::<String>(name));

        let number = |name| field(name).and_then(|text| text.parse::<u64>().ok()).unwrap_or(0);
        let is = |name, value| field(name).as_deref() == Some(value);
        if is("cluster_enabled", "1") && !connection.is_cluster() {
            let what = "it is used alone, so the other nodes of its Cluster were not examined";
            say(Problem::NotExamined, Severity::Unknown, what);
        }
        if is("role", "slave") {
            let what = "it is a replica, so what it shows may be out of date";
            say(Problem::RefusesWrites, Severity::Unknown, what);
        }
        if is("maxmemory_policy", "noeviction")
            && (1..=number("used_memory")).contains(&number("maxmemory"))
        {
            say(Problem::RefusesWrites, Severity::Fault, "it is at maxmemory");
        }
        if is("aof_last_write_status", "err") {
            say(Problem::RefusesWrites, Severity::Fault, "it cannot write its append-only file");
        } else if is("rdb_last_bgsave_status", "err") {
            let what = "its last snapshot failed, which stops writes unless stop-writes-on-bgsave-error is off";
            say(Problem::RefusesWrites, Severity::Unknown, what);
        }

        match field("maxmemory_policy").as_deref() {
            Some("noeviction") => {}
            Some(policy) => {
                say(Problem::Eviction, Severity::Warning, &format!("maxmemory-policy is {policy}"))
            }
            None => say(Problem::Eviction, Severity::Unknown, "maxmemory-policy is unknown"),
        }

        match field("aof_enabled").as_deref() {
            Some("0") => {
                let save = Request::command("CONFIG", slot).arg("GET").arg("save");
                match connection.call::<(String, String)>(save).await {
                    Ok((_, save)) if save.is_empty() => {
                        say(
                            Problem::Persistence,
                            Severity::Warning,
                            "no persistence: neither AOF nor snapshots",
                        );
                    }
                    Ok(_) => say(
                        Problem::Persistence,
                        Severity::Warning,
                        "persistence is by snapshots only",
                    ),
                    Err(_) => say(
                        Problem::Persistence,
                        Severity::Unknown,
                        "AOF is off, and snapshots are unknown",
                    ),
                }
            }
            Some(_) => {}
            None => say(Problem::Persistence, Severity::Unknown, "persistence is unknown"),
        }

        match clock_skew(connection, slot).await {
            Ok(skew) if skew.unsigned_abs() > MAX_SKEW_MILLIS => {
                let side = if skew > 0 { "ahead of" } else { "behind" };
                let what = format!("clock skew: this host is {} ms {side} it", skew.unsigned_abs());
                say(Problem::ClockSkew, Severity::Fault, &what);
            }
            Ok(_) => {}
            Err(_) => say(Problem::ClockSkew, Severity::Unknown, "clock skew is unknown"),
        }
    }
    findings
}
