//! The pool of memory for queries that may spill.

use std::fmt;

use datafusion::common::Result;
use datafusion::execution::memory_pool::{
    FairSpillPool, MemoryConsumer, MemoryLimit, MemoryPool, MemoryReservation,
};

/// Each operator may hold this part of the limit, whatever the others hold.
const FLOOR_SHARE: usize = 16;
/// These hold a few batches for each partition. A merge cannot do with less, and DataFusion 55
/// deadlocks when a repartition spills.
const NEVER_REFUSED: [&str; 2] = ["RepartitionExec", "SortPreservingMergeExec"];

/// DataFusion's fair pool, which makes operators spill, but leaves each enough to go on.
#[derive(Debug)]
pub(super) struct Pool {
    fair: FairSpillPool,
    floor: usize,
}

impl Pool {
    pub fn new(bytes: usize) -> Self {
        Self { fair: FairSpillPool::new(bytes), floor: bytes / FLOOR_SHARE }
    }
}

impl MemoryPool for Pool {
    fn try_grow(&self, reservation: &MemoryReservation, additional: usize) -> Result<()> {
        let is_needed = reservation.size() + additional <= self.floor
            || (reservation.size() == 0
                && reservation.consumer().can_spill()
                && additional <= self.floor * FLOOR_SHARE)
            || NEVER_REFUSED.iter().any(|name| reservation.consumer().name().starts_with(name));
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
