//! Diagnoses the settings of each master.

use redis::InfoDict;

use super::finding::{Finding, Problem, Severity};
use crate::connection::Master;
use crate::store::{Catalog, MAX_SKEW_MILLIS, server};
use crate::{ErrorKind, Result};

pub(super) async fn diagnose(catalog: &Catalog) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for master in catalog.connection.masters().await? {
        let mut examination =
            ServerExamination { catalog, master, info: None, findings: &mut findings };
        examination.run().await;
    }
    Ok(findings)
}

struct ServerExamination<'a> {
    catalog: &'a Catalog,
    master: Master,
    /// The reply to `INFO`. `None` if the master refused that command.
    info: Option<InfoDict>,
    findings: &'a mut Vec<Finding>,
}

impl ServerExamination<'_> {
    async fn run(&mut self) {
        match server::info(&self.catalog.connection, &self.master).await {
            Err(error) if error.kind() == ErrorKind::Unavailable => {
                let what = format!("it does not answer: {error}");
                return self.report(Problem::Unreachable, Severity::Fault, &what);
            }
            outcome => self.info = outcome.ok(),
        }
        if self.is("cluster_enabled", "1") && !self.catalog.connection.topology.is_cluster() {
            let what = "it is used alone, so the other nodes of its Cluster were not examined";
            self.report(Problem::NotExamined, Severity::Unknown, what);
        }
        self.examine_writes();
        self.examine_eviction();
        self.examine_persistence().await;
        self.examine_clock().await;
    }

    fn examine_writes(&mut self) {
        if self.is("role", "slave") {
            let what = "it is a replica, so what it shows may be out of date";
            self.report(Problem::RefusesWrites, Severity::Unknown, what);
        }
        let is_full = (1..=self.number("used_memory")).contains(&self.number("maxmemory"));
        if is_full && self.is("maxmemory_policy", "noeviction") {
            self.report(Problem::RefusesWrites, Severity::Fault, "it is at maxmemory");
        }
        if self.is("aof_last_write_status", "err") {
            let what = "it cannot write its append-only file";
            self.report(Problem::RefusesWrites, Severity::Fault, what);
        } else if self.is("rdb_last_bgsave_status", "err") {
            let what = "its last snapshot failed, which stops writes unless stop-writes-on-bgsave-error is off";
            self.report(Problem::RefusesWrites, Severity::Unknown, what);
        }
    }

    fn examine_eviction(&mut self) {
        match self.field("maxmemory_policy").as_deref() {
            Some("noeviction") => {}
            Some(policy) => {
                let what = format!("maxmemory-policy is {policy}");
                self.report(Problem::Eviction, Severity::Warning, &what);
            }
            None => {
                self.report(Problem::Eviction, Severity::Unknown, "maxmemory-policy is unknown")
            }
        }
    }

    async fn examine_persistence(&mut self) {
        let (severity, what) = match self.field("aof_enabled").as_deref() {
            Some("0") => {
                match server::takes_snapshots(&self.catalog.connection, &self.master).await {
                    Ok(false) => (Severity::Warning, "no persistence: neither AOF nor snapshots"),
                    Ok(true) => (Severity::Warning, "persistence is by snapshots only"),
                    Err(_) => (Severity::Unknown, "AOF is off, and snapshots are unknown"),
                }
            }
            Some(_) => return,
            None => (Severity::Unknown, "persistence is unknown"),
        };
        self.report(Problem::Persistence, severity, what);
    }

    async fn examine_clock(&mut self) {
        match server::clock_skew(self.catalog, &self.master).await {
            Ok(skew) if skew.unsigned_abs() > MAX_SKEW_MILLIS => {
                let side = if skew > 0 { "ahead of" } else { "behind" };
                let what = format!("clock skew: this host is {} ms {side} it", skew.unsigned_abs());
                self.report(Problem::ClockSkew, Severity::Fault, &what);
            }
            Ok(_) => {}
            Err(_) => self.report(Problem::ClockSkew, Severity::Unknown, "clock skew is unknown"),
        }
    }

    fn field(&self, name: &str) -> Option<String> {
        self.info.as_ref()?.get(name)
    }

    fn is(&self, name: &str, value: &str) -> bool {
        self.field(name).as_deref() == Some(value)
    }

    fn number(&self, name: &str) -> u64 {
        self.field(name).and_then(|text| text.parse().ok()).unwrap_or(0)
    }

    fn report(&mut self, problem: Problem, severity: Severity, what: &str) {
        let summary = format!("{}: {what}", self.master.address);
        let master = Some(self.master.address.clone());
        self.findings.push(Finding { master, ..Finding::new(problem, severity, summary) });
    }
}
