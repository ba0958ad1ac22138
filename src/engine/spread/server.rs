//! The slabs of a rank other than 0.

use std::collections::HashMap;

use super::holder::Holder;
use super::orders::Order;
use crate::engine::{Backend, Hardware};
use crate::ranks::{Channel, Ranks};

#[derive(Default)]
pub(crate) struct SlabServer {
    /// By the number of their engine.
    holders: HashMap<usize, Holder>,
}

impl SlabServer {
    /// Carries out the next order if one has come, and returns whether one had.
    pub(crate) fn serve(&mut self, ranks: &Ranks, hardware: &Hardware) -> bool {
        let Some((_, (number, order))) = ranks.post().poll(Channel::Orders, Some(0)) else {
            return false;
        };
        let answer = match order {
            Order::Open(setup, backend) => {
                let device = hardware.device.filter(|_| backend == Backend::Gpu);
                let placement = Hardware { backend, device, ..hardware.clone() }.place(&setup);
                let holder = placement.and_then(|placement| Holder::new(&setup, &placement));
                let fault = holder.map(|own| self.holders.insert(number, own)).err();
                ranks.post().send(Channel::Answers, 0, &fault.map(|error| ranks.fault(&error)));
                return true;
            }
            Order::Close => {
                self.holders.remove(&number);
                Vec::new()
            }
            order => ranks.or_abort(self.holders.get_mut(&number).expect("it is open").obey(order)),
        };
        ranks.post().send_bytes(Channel::Answers, &[(0, bytemuck::cast_slice(&answer))]);
        true
    }
}
