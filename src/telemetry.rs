//! Reports to the `metrics` facade, or nowhere without that feature. `docs/monitoring.md` lists the
//! names.
#![cfg_attr(not(feature = "metrics"), allow(unused, reason = "nothing takes the figures"))]

/// Defines an enum of metrics, each with its name and its help text.
macro_rules! metrics {
    ($kind:ident { $($variant:ident = $name:literal, $help:literal;)* }) => {
        #[derive(Clone, Copy)]
        pub(crate) enum $kind {
            $($variant,)*
        }

        impl $kind {
            const ALL: &[Self] = &[$(Self::$variant,)*];

            fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => concat!("redisson_queue_", $name),)*
                }
            }

            fn help(self) -> &'static str {
                match self {
                    $(Self::$variant => $help,)*
                }
            }
        }
    };
}

metrics!(Counter {
    Offered = "offered_total", "Delayed values that this process stored.";
    WriteFailures = "write_failures_total", "Offered or put values that were not stored, or may not have been.";
    Transferred = "transferred_total", "Due values that this process moved to the ready list.";
    TransferErrors = "transfer_errors_total", "Transfers that failed.";
    Resorts = "resorts_total", "Times that this process put a Sort queue's order list in deadline order.";
    ResortFailures = "resort_failures_total", "Re-sorts that failed or were given up.";
    Taken = "taken_total", "Values that takes, polls and streams handed over.";
    PopsUnanswered = "pops_unanswered_total", "Pops that held nothing in Redis, and whose reply never came. What they popped is lost.";
    PutBackFailures = "put_back_failures_total", "Popped values that reached no caller and may not be back in Redis.";
    Acked = "acked_total", "Values that workers finished.";
    Retried = "retried_total", "Failed attempts that will be repeated.";
    Buried = "buried_total", "Values that became dead letters.";
    LeasesLost = "leases_lost_total", "Leases that had passed to someone else when they were settled or renewed.";
});

metrics!(Gauge {
    Up = "up", "1 if the queue's counts could be read the last time that they were asked for.";
    Pending = "pending", "Values that wait for their deadline, or are overdue.";
    Overdue = "overdue", "Pending values whose deadline has come.";
    Ready = "ready", "Values that wait for a consumer.";
    OldestReady = "oldest_ready_seconds", "How long the first ready value has been waiting, at least. NaN if that is not known.";
    DueSoon = "due_soon", "Pending values that fall due within a minute.";
    Workers = "workers", "Rust workers that serve the queue.";
    InFlight = "in_flight", "Values that workers hold, or that wait for a retry.";
    Running = "running", "Values that workers hold.";
    Retrying = "retrying", "Values that wait for another attempt.";
    Held = "held", "Values that takes have popped and not yet returned.";
    Moving = "moving", "Values that a move has taken out of the queue, and has not yet seen arrive.";
    Paused = "paused", "1 if the queue's Rust consumers are paused.";
    RateLimit = "rate_limit", "The jobs a second that the queue's workers may start, or 0 if they have no limit.";
    Dead = "dead", "Dead letters.";
    WaitingForKey = "waiting_for_key", "Values in flight that wait for an earlier value with their key.";
    Lag = "lag_seconds", "How overdue the most overdue pending value or run of a schedule is.";
    TransferLag = "transfer_lag_seconds", "How overdue the first value of this process's last transfer was.";
    Connected = "connected", "1 if every master served the last health check.";
    Healthy = "healthy", "1 if the last health check found no problem of any kind.";
});

metrics!(Histogram {
    HandlerDuration = "handler_duration_seconds", "How long handlers ran, by their outcome.";
});

impl Histogram {
    pub(crate) fn record(self, queue: &str, outcome: &'static str, value: f64) {
        #[cfg(feature = "metrics")]
        metrics::histogram!(self.name(), "queue" => queue.to_owned(), "outcome" => outcome)
            .record(value);
    }
}

impl Counter {
    /// Makes a queue's counters exist before their first event, since Prometheus's `increase` would
    /// otherwise miss that event.
    pub(crate) fn register_all(queue: &str) {
        #[cfg(feature = "metrics")]
        for counter in Self::ALL {
            metrics::describe_counter!(counter.name(), counter.help());
            metrics::counter!(counter.name(), "queue" => queue.to_owned()).increment(0);
        }
        #[cfg(feature = "metrics")]
        for histogram in Histogram::ALL {
            metrics::describe_histogram!(histogram.name(), histogram.help());
        }
        Gauge::describe_all();
    }

    pub(crate) fn add(self, queue: &str, amount: usize) {
        #[cfg(feature = "metrics")]
        if amount > 0 {
            metrics::counter!(self.name(), "queue" => queue.to_owned()).increment(amount as u64);
        }
    }
}

impl Gauge {
    pub(crate) fn describe_all() {
        #[cfg(feature = "metrics")]
        for gauge in Self::ALL {
            metrics::describe_gauge!(gauge.name(), gauge.help());
        }
    }

    pub(crate) fn set(self, queue: &str, value: f64) {
        #[cfg(feature = "metrics")]
        metrics::gauge!(self.name(), "queue" => queue.to_owned()).set(value);
    }

    /// For the gauges that belong to no queue.
    pub(crate) fn set_for_client(self, holds: bool) {
        #[cfg(feature = "metrics")]
        metrics::gauge!(self.name()).set(u8::from(holds));
    }
}
