//! Finds the GPUs of this machine and chooses one that belongs to this job.

use std::path::Path;
use std::sync::OnceLock;

use serde::Serialize;

use super::addresses::Cards;
use crate::choice::choices;
use crate::error::{Error, Result, invalid, require};
use crate::message::{BACKEND, DEVICE, DEVICES, Message};

choices! {
    /// What an [`Adapter`] is. They are preferred in this order.
    #[derive(PartialOrd, Ord)]
    pub enum AdapterKind {
        /// A card with its own memory.
        Discrete = "discrete",
        /// A GPU that shares main memory.
        Integrated = "integrated",
        /// One that a hypervisor presents.
        Virtual = "virtual",
        /// The driver does not say.
        Other = "other",
        /// A program on the CPU.
        Software = "software",
    }
}

/// A GPU, or a driver that imitates one.
#[derive(Clone, Debug, Serialize)]
pub struct Adapter {
    /// The number by which it is chosen.
    pub index: usize,
    /// The product name.
    pub name: String,
    /// What it is.
    pub kind: AdapterKind,
    /// The graphics API.
    pub api: String,
    /// The driver and its version.
    pub driver: String,
    /// Where it sits on the PCI bus, as `nvidia-smi` shows it; empty if unknown.
    pub pci_bus_id: String,
    /// Whether shaders may use 64-bit integers.
    pub int64: bool,
    /// The size of the largest storage binding, in bytes.
    pub max_binding_bytes: u64,
}

impl Adapter {
    /// Whether it is a program on the CPU.
    pub fn is_software(&self) -> bool {
        self.kind == AdapterKind::Software
    }
}

/// What to try when there is no adapter.
pub const NO_ADAPTER_ADVICE: &str = "A GPU needs its Vulkan, Metal or DirectX 12 driver, and on \
    Linux the Vulkan loader (libvulkan1). A container needs NVIDIA_DRIVER_CAPABILITIES to include \
    `graphics`, and a MIG slice has no Vulkan at all. Debian's mesa-vulkan-drivers gives a \
    software GPU";

/// One instance for the whole process, never dropped: a second one, or an exit during a drop,
/// crashes NVIDIA's driver. It comes with the number of the process that made it.
static HANDLES: OnceLock<(u32, wgpu::Instance, Vec<wgpu::Adapter>)> = OnceLock::new();

/// Whether this process is a fork of one that had loaded the drivers. Their threads are gone here.
fn is_forked() -> bool {
    HANDLES.get().is_some_and(|(process, ..)| *process != std::process::id())
}

/// Refuses to use a GPU after a fork, where it would hang.
fn require_unforked() -> Result<()> {
    require!(
        !is_forked(),
        "this process was forked from one that had looked for a GPU, and no driver survives that; \
         start processes by spawning them, or use `{BACKEND} cpu`"
    );
    Ok(())
}

pub(super) fn handles() -> &'static [wgpu::Adapter] {
    let (.., handles) = HANDLES.get_or_init(|| {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        descriptor.flags = wgpu::InstanceFlags::empty();
        let instance = wgpu::Instance::new(descriptor.with_env());
        let mut handles = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::PRIMARY));
        handles.sort_by_cached_key(|handle| (kind(handle), handle.get_info().device_pci_bus_id));
        (std::process::id(), instance, handles)
    });
    handles
}

fn kind(handle: &wgpu::Adapter) -> AdapterKind {
    match handle.get_info().device_type {
        wgpu::DeviceType::DiscreteGpu => AdapterKind::Discrete,
        wgpu::DeviceType::IntegratedGpu => AdapterKind::Integrated,
        wgpu::DeviceType::VirtualGpu => AdapterKind::Virtual,
        wgpu::DeviceType::Other => AdapterKind::Other,
        wgpu::DeviceType::Cpu => AdapterKind::Software,
    }
}

/// The adapters of this machine: discrete GPUs first, software ones last.
pub fn adapters() -> Vec<Adapter> {
    let describe = |(index, handle): (usize, &wgpu::Adapter)| {
        let (info, limits) = (handle.get_info(), handle.limits());
        Adapter {
            index,
            kind: kind(handle),
            api: info.backend.to_string(),
            driver: format!("{} {}", info.driver, info.driver_info).trim().to_owned(),
            name: info.name,
            pci_bus_id: info.device_pci_bus_id,
            int64: handle.features().contains(wgpu::Features::SHADER_INT64),
            max_binding_bytes: limits.max_storage_buffer_binding_size.min(limits.max_buffer_size),
        }
    };
    handles().iter().enumerate().map(describe).collect()
}

/// The adapter that `name` stands for: a PCI address, or the start of an NVIDIA card's UUID.
pub fn adapter_at(name: &str) -> Result<Adapter> {
    let address = Cards::of_machine().address(name);
    let found =
        adapters().into_iter().find(|adapter| Some(&adapter.pci_bus_id) == address.as_ref());
    found.ok_or_else(|| {
        invalid!("no GPU has the PCI address or the UUID `{name}`; `{DEVICES}` lists those here")
    })
}

/// The adapter numbered `wanted`, or else the best one that is surely this job's. The ranks of a machine take such
/// cards in turn, and this one has that `turn`.
pub(crate) fn choose(wanted: Option<usize>, turn: usize) -> Result<Adapter> {
    require_unforked()?;
    let (adapters, variable) = (adapters(), |name: &str| std::env::var(name).ok());
    let visible: Vec<&str> = adapters.iter().map(|adapter| &*adapter.pci_bus_id).collect();
    let granted = Cards::of_machine().granted(variable, &visible, turn);
    let granted = granted.map(|address| visible.iter().position(|&own| own == address));
    // If the granted card is not among them, all of them belong to others.
    let allotted = if granted == Some(None) { Some(0) } else { allotted_cards(variable) };
    choose_among(adapters, wanted.or(granted.flatten()), allotted, turn)
}

/// Why a job has no hardware GPU, if this machine has one. `refusal` is what kept it from the best.
pub(crate) fn why_no_card(refusal: Option<Error>) -> Option<Message> {
    if adapters().iter().any(|adapter| !adapter.is_software()) {
        return refusal.map(|refusal| refusal.message());
    }
    // The compute drivers of NVIDIA and AMD make these files, with or without Vulkan.
    let has_card = ["/dev/nvidiactl", "/dev/kfd"].iter().any(|file| Path::new(file).exists());
    has_card.then(|| {
        format!("this machine has a card that Vulkan does not see. {NO_ADAPTER_ADVICE}").into()
    })
}

/// How many cards a scheduler gave this job, if one is at work. Vulkan ignores these variables.
fn allotted_cards(variable: impl Fn(&str) -> Option<String>) -> Option<usize> {
    let lists = ["CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "ZE_AFFINITY_MASK"];
    let is_card = |entry: &&str| !matches!(entry.trim(), "" | "-1" | "NoDevFiles");
    let counts = lists.into_iter().filter_map(&variable);
    let counts = counts.map(|list| list.split(',').take_while(is_card).count());
    counts.max().or_else(|| variable("SLURM_JOB_ID").map(|_| 0))
}

fn choose_among(
    adapters: Vec<Adapter>,
    wanted: Option<usize>,
    allotted: Option<usize>,
    turn: usize,
) -> Result<Adapter> {
    let count = adapters.len();
    let Some(best) = adapters.first() else {
        return Err(invalid!("no GPU adapter was found; use `{BACKEND} cpu`. {NO_ADAPTER_ADVICE}"));
    };
    if let Some(index) = wanted {
        return adapters.into_iter().nth(index).ok_or_else(|| {
            invalid!("there is no device {index}; `{DEVICES}` lists the {count} here, from 0")
        });
    }
    let alike = adapters.iter().filter(|other| (other.kind, &other.api) == (best.kind, &best.api));
    let alike = Vec::from_iter(alike);
    let cards = alike.len();
    match allotted {
        Some(allotted) if !best.is_software() && allotted < cards => Err(invalid!(
            "this job was given {allotted} of the {cards} GPU(s) it can see, and the others may be \
             in use; name yours with `{DEVICE}` (`{DEVICES}` shows their PCI addresses)"
        )),
        _ => Ok(alike[turn % cards].clone()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cards(count: usize) -> Vec<Adapter> {
        let card = |index| Adapter {
            index,
            name: "card".into(),
            kind: AdapterKind::Discrete,
            api: "vulkan".into(),
            driver: String::new(),
            pci_bus_id: String::new(),
            int64: true,
            max_binding_bytes: 1 << 30,
        };
        (0..count).map(card).collect()
    }

    #[test]
    fn a_card_that_may_belong_to_another_job_is_taken_only_by_name() {
        let only = |name: &'static str, value: &'static str| {
            allotted_cards(move |asked| (asked == name).then(|| value.to_owned()))
        };
        assert!(choose_among(cards(4), None, only("CUDA_VISIBLE_DEVICES", "2"), 0).is_err());
        assert!(choose_among(cards(1), None, only("CUDA_VISIBLE_DEVICES", ""), 0).is_err());
        assert!(choose_among(cards(1), None, only("SLURM_JOB_ID", "7"), 0).is_err());
        assert!(choose_among(cards(2), None, only("CUDA_VISIBLE_DEVICES", "2,3"), 0).is_ok());
        assert!(choose_among(cards(4), None, only("HOME", ""), 0).is_ok());
        assert_eq!(choose_among(cards(4), Some(2), Some(1), 0).unwrap().index, 2);
    }

    #[test]
    fn the_ranks_of_a_machine_take_its_cards_in_turn() {
        let taken = |count| {
            [0, 1, 2].map(|turn| choose_among(cards(count), None, Some(count), turn).unwrap().index)
        };
        assert_eq!([taken(4), taken(2), taken(1)], [[0, 1, 2], [0, 1, 0], [0; 3]]);
    }
}
