//! Reads the values that have left the pending set, and that a consumer may yet handle.

use std::collections::HashSet;

use crate::Result;
use crate::store::JobRecord;
use crate::store::entry::Row;
use crate::store::ready::Ready;

script! {
    ReadDelivered runs read_delivered.lua
    shared [read_batch, binary_search]
    keys [ready, inbox, due, jobs]
    args { top: i64, score: String, id: Vec<u8> }
    returns struct DeliveredStep {
        top: i64,
        /// From the tail toward the head.
        ready: Vec<Vec<u8>>,
        inbox: Vec<Vec<u8>>,
        ids: Vec<Vec<u8>>,
        /// Of the first of `ids`. One that is missing is empty.
        records: Vec<Vec<u8>>,
        /// The job after which the next step goes on.
        cursor: Option<Row>,
    }
}

#[derive(Clone)]
pub(crate) struct Delivered {
    pub payload: Vec<u8>,
    pub whereabouts: Whereabouts,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Whereabouts {
    Ready,
    /// It waits for a retry, as the job with this id.
    Retrying(Vec<u8>),
    /// A worker holds it.
    Running,
}

impl Ready {
    /// Those of the ready values, and of the values that workers have claimed, which `classify` puts in some class.
    ///
    /// A take moves the rest of the list, so a later step may read a value again. Hence equal ready values
    /// count only as often as the first step that meets them has them.
    pub(crate) async fn delivered<C>(
        &self,
        mut classify: impl FnMut(&[u8]) -> Option<C>,
    ) -> Result<Vec<(C, Delivered)>> {
        let mut script = ReadDelivered { top: -1, score: String::new(), id: Vec::new() };
        let (mut found, mut met_payloads, mut met_ids) =
            (Vec::new(), HashSet::new(), HashSet::new());
        loop {
            let step: DeliveredStep =
                self.0.call(script.request(&self.0.keys).repeatable()).await?;
            let earlier = found.len();
            let mut add = |payload: &[u8], whereabouts| {
                let delivered = || Delivered { payload: payload.to_vec(), whereabouts };
                found.extend(classify(payload).map(|class| (class, delivered())));
            };
            for payload in step.ready.iter().filter(|it| !met_payloads.contains(*it)) {
                add(payload, Whereabouts::Ready);
            }
            step.inbox.iter().for_each(|payload| add(payload, Whereabouts::Running));
            for (id, record) in step.ids.into_iter().zip(&step.records) {
                if !record.is_empty() && met_ids.insert(id.clone()) {
                    let JobRecord { is_held, payload, .. } = JobRecord::unpack(record);
                    add(
                        payload,
                        if is_held { Whereabouts::Running } else { Whereabouts::Retrying(id) },
                    );
                }
            }
            met_payloads.extend(found[earlier..].iter().map(|(_, it)| it.payload.clone()));
            script = match step.cursor {
                Some(Row { member, score }) => ReadDelivered { top: 0, score, id: member },
                None if step.top > 0 => {
                    ReadDelivered { top: step.top, score: String::new(), id: Vec::new() }
                }
                None => return Ok(found),
            };
        }
    }
}
