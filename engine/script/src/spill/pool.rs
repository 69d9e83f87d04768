//! The pool of memory for queries that may spill.

use std::fmt;

use datafusion::common::Result;
use datafusion::execution::memory_pool::{
    FairSpillPool, MemoryConsumer, MemoryLimit, MemoryPool, MemoryReservation,
};

/// The share of the limit that each operator is guaranteed, by the prefix of its name. The first two hold a
/// few batches for each partition, and DataFusion 55 deadlocks when a repartition spills. A sort's merge
/// reads as many runs as its memory allows, and fails if that is fewer than two.
const FLOORS: [(&str, f64); 4] = [
    ("RepartitionExec", f64::INFINITY),
    ("SortPreservingMergeExec", f64::INFINITY),
    ("ExternalSorterMerge", 0.5),
    ("", 0.125),
];

/// DataFusion's fair pool, which makes operators spill, with a guaranteed minimum for each operator.
#[derive(Debug)]
pub(super) struct Pool {
    fair: FairSpillPool,
    bytes: usize,
}

impl Pool {
    pub fn new(bytes: usize) -> Self {
        Self { fair: FairSpillPool::new(bytes), bytes }
    }
}

impl MemoryPool for Pool {
    fn try_grow(&self, reservation: &MemoryReservation, additional: usize) -> Result<()> {
        let (consumer, wanted) = (reservation.consumer(), reservation.size() + additional);
        let floor =
            FLOORS.iter().find(|floor| consumer.name().starts_with(floor.0)).map_or(0.0, |floor| floor.1);
        // Spilling frees nothing for an operator's first batch.
        let is_first = reservation.size() == 0 && consumer.can_spill() && wanted <= self.bytes;
        let is_needed = is_first || wanted as f64 <= floor * self.bytes as f64;
        if !is_needed {
            return self.fair.try_grow(reservation, additional);
        }
        self.fair.grow(reservation, additional);
        Ok(())
    }

    fn name(&self) -> &str {
        self.fair.name()
    }

    fn register(&self, consumer: &MemoryConsumer) {
        self.fair.register(consumer);
    }

    fn unregister(&self, consumer: &MemoryConsumer) {
        self.fair.unregister(consumer);
    }

    fn grow(&self, reservation: &MemoryReservation, additional: usize) {
        self.fair.grow(reservation, additional);
    }

    fn shrink(&self, reservation: &MemoryReservation, shrink: usize) {
        self.fair.shrink(reservation, shrink);
    }

    fn reserved(&self) -> usize {
        self.fair.reserved()
    }

    fn memory_limit(&self) -> MemoryLimit {
        self.fair.memory_limit()
    }
}

impl fmt::Display for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.fair, f)
    }
}
