//! Reads the values that have left the pending set, and that a consumer may yet handle.

use std::collections::HashSet;
use std::pin::pin;
use std::sync::Arc;

use futures::TryStreamExt;

use crate::Result;
use crate::store::entry::Row;
use crate::store::jobs::records::Records;
use crate::store::ready::Ready;
use crate::store::{BATCH_VALUES, JobRecord};

script! {
    ReadDelivered runs read_delivered.lua
    shared [read_batch, binary_search]
    keys [ready, inbox, due, jobs]
    args { reads_ready: bool, score: String, id: Vec<u8> }
    returns struct DeliveredStep {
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
    /// It waits for its key, as the job with this id.
    InLine(Vec<u8>),
    /// A worker holds it.
    Running,
}

impl Ready {
    /// Those of the ready values, and of the values that workers have claimed, which `classify` puts in some class.
    /// If they need several steps, it reads them in the order in which a value passes through the two states.
    pub(crate) async fn delivered<C>(
        &self,
        mut classify: impl FnMut(&[u8]) -> Option<C>,
    ) -> Result<Vec<(C, Delivered)>> {
        let (mut found, mut met_ids) = (Vec::new(), HashSet::new());
        let mut add = |payload: &[u8], whereabouts| {
            let delivered = || Delivered { payload: payload.to_vec(), whereabouts };
            found.extend(classify(payload).map(|class| (class, delivered())));
        };
        let mut script = ReadDelivered { reads_ready: true, score: String::new(), id: Vec::new() };
        let (mut is_first_pass, mut steps) = (true, 0);
        loop {
            let step: Option<DeliveredStep> =
                self.0.call(script.request(&self.0.keys).repeatable()).await?;
            let Some(step) = step else {
                let mut pages = pin!(self.pages(BATCH_VALUES));
                while let Some(page) = pages.try_next().await? {
                    page.iter().for_each(|payload| add(payload, Whereabouts::Ready));
                }
                script = ReadDelivered { reads_ready: false, score: String::new(), id: Vec::new() };
                continue;
            };
            step.ready.iter().for_each(|payload| add(payload, Whereabouts::Ready));
            if is_first_pass {
                step.inbox.iter().for_each(|payload| add(payload, Whereabouts::Running));
            }
            for (id, record) in step.ids.into_iter().zip(&step.records) {
                // A job whose lease is renewed comes up again.
                if !record.is_empty() && met_ids.insert(id.clone()) {
                    let JobRecord { is_held, attempts, payload, .. } = JobRecord::unpack(record);
                    let whereabouts = match attempts {
                        _ if is_held => Whereabouts::Running,
                        0 => Whereabouts::InLine(id),
                        _ => Whereabouts::Retrying(id),
                    };
                    add(payload, whereabouts);
                }
            }
            let (member, score) = match step.cursor {
                Some(Row { member, score }) => (member, score),
                // A job that got its turn between two steps has moved to before the cursor.
                None if is_first_pass
                    && steps > 0
                    && Records(Arc::clone(&self.0)).has_lines().await? =>
                {
                    is_first_pass = false;
                    Default::default()
                }
                None => return Ok(found),
            };
            steps += 1;
            script = ReadDelivered { reads_ready: false, score, id: member };
        }
    }
}
