//! Finds the PCI address of the card that a user or a scheduler names.

use std::fs;
use std::sync::LazyLock;

/// The PCI address and the UUID of each card that NVIDIA's Linux driver has, in PCI order.
pub(super) struct Cards(Vec<(String, String)>);

impl Cards {
    pub(super) fn of_machine() -> &'static Self {
        static CARDS: LazyLock<Cards> = LazyLock::new(Cards::read);
        &CARDS
    }

    fn read() -> Self {
        let folders = fs::read_dir("/proc/driver/nvidia/gpus").into_iter().flatten().flatten();
        let card = |folder: fs::DirEntry| {
            let text = fs::read_to_string(folder.path().join("information")).unwrap_or_default();
            let uuid = text.lines().find_map(|line| line.strip_prefix("GPU UUID:")).unwrap_or("");
            (folder.file_name().to_string_lossy().into_owned(), uuid.trim().to_lowercase())
        };
        let mut cards: Vec<_> = folders.map(card).collect();
        cards.sort();
        Self(cards)
    }

    /// The PCI address that `name` stands for, in wgpu's spelling. `name` is an address, or the
    /// start of exactly one card's UUID.
    pub(super) fn address(&self, name: &str) -> Option<String> {
        let name = name.trim().to_lowercase();
        if name.starts_with("gpu-") {
            let mut cards = self.0.iter().filter(|(_, uuid)| uuid.starts_with(&name));
            return cards.next().filter(|_| cards.next().is_none()).map(|card| card.0.clone());
        }
        let parts = name.split([':', '.']).map(|part| u32::from_str_radix(part, 16).ok());
        let [domain, bus, device, function] = match parts.collect::<Option<Vec<_>>>()?[..] {
            [bus, device, function] => [0, bus, device, function],
            [domain, bus, device, function] => [domain, bus, device, function],
            _ => return None,
        };
        Some(format!("{domain:04x}:{bus:02x}:{device:02x}.{function}"))
    }

    /// The address of the card in `CUDA_VISIBLE_DEVICES` whose `turn` it is, if that is certain. A number names a
    /// card for certain only if CUDA counts in PCI order, and all cards are among the `visible`.
    pub(super) fn granted(
        &self,
        variable: impl Fn(&str) -> Option<String>,
        visible: &[&str],
        turn: usize,
    ) -> Option<String> {
        let list = variable("CUDA_VISIBLE_DEVICES")?;
        let own = list.split(',').cycle().nth(turn)?.trim();
        let Ok(number) = own.parse::<usize>() else { return self.address(own) };
        let is_certain = variable("CUDA_DEVICE_ORDER").is_some_and(|order| order == "PCI_BUS_ID")
            && self.0.iter().all(|(address, _)| visible.contains(&&**address));
        self.0.get(number).filter(|_| is_certain).map(|card| card.0.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ADDRESSES: [&str; 2] = ["0000:1a:00.0", "0000:88:00.0"];

    fn cards() -> Cards {
        let uuids = ["gpu-80de-1a89", "gpu-80ff-5f15"].map(String::from);
        Cards(ADDRESSES.map(String::from).into_iter().zip(uuids).collect())
    }

    #[test]
    fn a_card_is_named_by_its_address_or_the_start_of_its_uuid() {
        for name in ["00000000:1A:00.0", "1a:00.0", "GPU-80de-1a89", "GPU-80d"] {
            assert_eq!(cards().address(name).as_deref(), Some(ADDRESSES[0]), "{name}");
        }
        for name in ["GPU-80", "GPU-1", "MIG-80de", "3", ""] {
            assert_eq!(cards().address(name), None, "{name}");
        }
    }

    #[test]
    fn a_granted_card_is_taken_only_if_it_is_certain() {
        let granted = |list: &str, order: &str, visible| {
            let variable =
                |name: &str| Some(if name.ends_with("ORDER") { order } else { list }.into());
            cards().granted(variable, visible, 1)
        };
        assert_eq!(granted("GPU-80de,GPU-80ff", "", &[]).as_deref(), Some(ADDRESSES[1]));
        assert_eq!(granted("1", "PCI_BUS_ID", &ADDRESSES).as_deref(), Some(ADDRESSES[1]));
        assert_eq!(granted("1", "FASTEST_FIRST", &ADDRESSES), None);
        assert_eq!(granted("0", "PCI_BUS_ID", &ADDRESSES[1..]), None);
        assert_eq!(granted("-1", "PCI_BUS_ID", &ADDRESSES), None);
    }
}
