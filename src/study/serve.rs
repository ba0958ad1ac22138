//! What the ranks other than 0 do.

use serde_bytes::ByteBuf;

use super::average::Average;
use super::campaign::Study;
use super::crew::work;
use crate::engine::{Hardware, SlabServer};
use crate::job::Kind;
use crate::ranks::{Channel, wait_for};

/// Does this rank's share of each job of rank 0, one job at a time, until that [leaves](crate::Ranks::leave).
/// Rank 0 chooses the backend of a lattice that is split. Without ranks in `hardware`, there is nothing to do.
pub fn serve(hardware: &Hardware) {
    let Some(ranks) = &hardware.ranks else { return };
    let mut slabs = SlabServer::default();
    let serve_study = || {
        let (_, (kind, brief)): (_, (Kind, ByteBuf)) =
            ranks.post().poll(Channel::Tasks, Some(0))?;
        let work = if kind == Kind::Average { work::<Average> } else { work::<Study> };
        ranks.or_abort(work(ranks.post(), brief.into_vec(), hardware));
        Some(())
    };
    while !ranks.is_released() {
        wait_for(|| {
            (slabs.serve(ranks, hardware) || ranks.is_released()).then_some(()).or_else(serve_study)
        });
    }
}
