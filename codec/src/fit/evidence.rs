//! What a queue shows of the values that its consumers read.

use super::shape::{Shape, Shapes, newest_and_distinct};

/// A few payloads of a queue. Each list has the newest first.
#[derive(Debug, Default)]
pub struct Sample {
    /// Pending values that Java has offered.
    pub javas: Vec<Vec<u8>>,
    /// Pending values that Rust has offered.
    pub rusts: Vec<Vec<u8>>,
    /// Ready values, which do not tell who wrote them.
    pub ready: Vec<Vec<u8>>,
    /// What readers have seen of values that are gone.
    pub remembered: Shapes,
}

/// A [`Sample`] without the payloads that add nothing.
#[derive(Debug, Default)]
pub struct Evidence(pub(super) Sample);

impl Evidence {
    /// Keeps a few payloads of each shape.
    pub fn new(sample: Sample) -> Self {
        let Sample { javas, rusts, ready, remembered } = sample;
        Self(Sample { javas: thin(javas), rusts: thin(rusts), ready: thin(ready), remembered })
    }

    /// Adds Java's values from an `earlier` look, which may have been delivered since.
    #[must_use]
    pub fn with_javas_of(mut self, earlier: &Self) -> Self {
        self.0.javas.extend_from_slice(&earlier.0.javas);
        self.0.javas = thin(self.0.javas);
        self
    }

    /// Whether some value is known to be Java's.
    pub fn has_javas(&self) -> bool {
        !self.0.javas.is_empty()
    }

    /// Whether some value is still in the queue.
    pub fn has_values(&self) -> bool {
        self.has_javas() || !self.0.rusts.is_empty() || !self.0.ready.is_empty()
    }
}

fn thin(payloads: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
    let shaped = payloads.into_iter().map(|payload| (Shape::of(&payload, None), payload));
    newest_and_distinct(shaped, |(shape, _)| shape).into_iter().map(|(_, it)| it).collect()
}
