//! Threads in the place of ranks, so that tests need no MPI.

use std::sync::{Arc, Mutex};

use super::Ranks;
use super::wire::{Channel, Wire};

type Inbox = Mutex<Vec<(Channel, usize, Vec<u8>)>>;

struct Mock(usize, Arc<[Inbox]>);

impl Wire for Mock {
    fn rank(&self) -> usize {
        self.0
    }

    fn count(&self) -> usize {
        self.1.len()
    }

    fn send(&self, channel: Channel, messages: &[(usize, &[u8])], meanwhile: &mut dyn FnMut()) {
        for &(to, bytes) in messages {
            self.1[to].lock().unwrap().push((channel, self.0, bytes.to_vec()));
        }
        meanwhile();
    }

    fn poll(
        &self,
        channel: Channel,
        from: Option<usize>,
        buffer: &mut Vec<u32>,
    ) -> Option<[usize; 2]> {
        let mut inbox = self.1[self.0].lock().unwrap();
        let is_wanted =
            |own: &mut (_, _, _)| own.0 == channel && from.is_none_or(|from| from == own.1);
        let (_, from, bytes) = inbox.extract_if(.., is_wanted).next()?;
        *buffer = bytemuck::pod_collect_to_vec(&bytes);
        Some([from, bytes.len()])
    }

    fn end(&self) {
        assert!(self.1[self.0].lock().unwrap().is_empty(), "a message was never received");
    }

    fn abort(&self, status: u8) -> ! {
        std::process::exit(status.into())
    }
}

/// Runs `lead` as rank 0 of `count`, and `serve` as each of the others.
pub(crate) fn on_ranks(
    count: usize,
    serve: impl Fn(&Ranks) + Clone + Send + 'static,
    lead: impl FnOnce(&Ranks),
) {
    let inboxes: Arc<[Inbox]> = (0..count).map(|_| Inbox::default()).collect();
    let run = move |rank, work: Box<dyn FnOnce(&Ranks) + '_>| {
        let on_fault = |fault: &_| panic!("{fault}");
        let ranks = Ranks::over(Arc::new(Mock(rank, inboxes)), Arc::default(), on_fault).unwrap();
        work(&ranks);
        ranks.leave();
    };
    let others = Vec::from_iter((1..count).map(|rank| {
        let (run, serve) = (run.clone(), serve.clone());
        std::thread::spawn(move || run(rank, Box::new(serve)))
    }));
    run(0, Box::new(lead));
    others.into_iter().for_each(|other| other.join().unwrap());
}
