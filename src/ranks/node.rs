//! Which ranks share a machine, and so its cores, its memory and its cards.

use serde::{Deserialize, Serialize};

use super::post::Post;
use super::wire::Channel;

/// One rank's place on its machine.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Node {
    pub name: String,
    /// The ranks there, and how many of those come before this one.
    pub ranks: usize,
    pub turn: usize,
    pub threads: usize,
}

/// What a rank says of itself.
#[derive(Serialize, Deserialize)]
struct Introduction {
    machine: String,
    /// The cores that it may use, as Linux lists them, and their number.
    allowed: Option<String>,
    cores: usize,
}

impl Node {
    /// All ranks must call this together.
    pub(super) fn find(post: &Post) -> Self {
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let own = Introduction {
            machine: sysinfo::System::host_name().unwrap_or_default(),
            allowed: status
                .lines()
                .find(|line| line.starts_with("Cpus_allowed:"))
                .map(String::from),
            cores: std::thread::available_parallelism().map_or(1, usize::from),
        };
        if post.rank() > 0 {
            post.send(Channel::Introductions, 0, &own);
            return post.receive(Channel::Introductions, 0);
        }
        let others = (1..post.count()).map(|rank| post.receive(Channel::Introductions, rank));
        let all = Vec::from_iter([own].into_iter().chain(others));
        (1..all.len())
            .for_each(|rank| post.send(Channel::Introductions, rank, &Self::of(rank, &all)));
        Self::of(0, &all)
    }

    /// Ranks that the launcher has not bound to cores of their own divide those that they have in common.
    fn of(rank: usize, all: &[Introduction]) -> Self {
        let own = &all[rank];
        let is_beside = |other: &&Introduction| other.machine == own.machine;
        let rivals = all.iter().filter(is_beside).filter(|other| other.allowed == own.allowed);
        Self {
            name: own.machine.clone(),
            ranks: all.iter().filter(is_beside).count(),
            turn: all[..rank].iter().filter(is_beside).count(),
            threads: (own.cores / rivals.count()).max(1),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_divide_the_cores_that_they_have_in_common() {
        let all = [("a", "0f"), ("b", "0f"), ("a", "f0"), ("a", "0f")].map(|(machine, allowed)| {
            Introduction { machine: machine.into(), allowed: Some(allowed.into()), cores: 4 }
        });
        let found = [0, 1, 2, 3].map(|rank| Node::of(rank, &all));
        assert_eq!(
            found.map(|own| [own.ranks, own.turn, own.threads]),
            [[3, 0, 2], [1, 0, 4], [3, 1, 4], [3, 2, 2]]
        );
    }
}
