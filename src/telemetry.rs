//! Reports to the `metrics` facade, or nowhere without that feature. `docs/operating.md` lists the
//! names.

#[derive(Clone, Copy)]
pub(crate) enum Counter {
    Offered,
    Transferred,
    TransferErrors,
    Taken,
    Acked,
    Retried,
    Buried,
    LeasesLost,
}

impl Counter {
    pub(crate) fn add(self, queue: &str, amount: usize) {
        let name = match self {
            Self::Offered => "redisson_queue_offered_total",
            Self::Transferred => "redisson_queue_transferred_total",
            Self::TransferErrors => "redisson_queue_transfer_errors_total",
            Self::Taken => "redisson_queue_taken_total",
            Self::Acked => "redisson_queue_acked_total",
            Self::Retried => "redisson_queue_retried_total",
            Self::Buried => "redisson_queue_buried_total",
            Self::LeasesLost => "redisson_queue_leases_lost_total",
        };
        #[cfg(feature = "metrics")]
        if amount > 0 {
            metrics::counter!(name, "queue" => queue.to_owned()).increment(amount as u64);
        }
        #[cfg(not(feature = "metrics"))]
        let _ = (name, queue, amount);
    }
}

pub(crate) fn gauge(name: &'static str, queue: &str, value: f64) {
    #[cfg(feature = "metrics")]
    metrics::gauge!(name, "queue" => queue.to_owned()).set(value);
    #[cfg(not(feature = "metrics"))]
    let _ = (name, queue, value);
}
