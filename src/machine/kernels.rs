//! Lists every way in which this machine can run a sweep.

use serde::Serialize;

use crate::engine::{Backend, Hardware, ShaderVariant, Tuning, VectorLevel};
use crate::error::{Result, require};

/// A backend with one choice of vector level or shader variant.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Kernel {
    /// Never `Auto`.
    pub backend: Backend,
    /// The name of the GPU, or `CPU`.
    pub device: String,
    /// Whether the GPU is a program on the CPU.
    pub software: bool,
    /// The vector level or the shader variant.
    pub variant: String,
    /// Whether the backend takes this variant unless told otherwise.
    #[serde(skip)]
    pub(super) default: bool,
    #[serde(skip)]
    pub(super) hardware: Hardware,
}

/// The kernels of one backend, or for `Auto` those of the CPU and of the GPU if there is one.
pub(super) fn kernels(wanted: &Hardware, variant: Option<&str>) -> Result<Vec<Kernel>> {
    let mut kernels = Vec::new();
    let cpu = |backend, variant: &str, default, tuning| {
        let hardware = Hardware { backend, tuning, ..Hardware::default() };
        Kernel {
            backend,
            device: "CPU".into(),
            software: false,
            variant: variant.into(),
            default,
            hardware,
        }
    };
    if wanted.backend == Backend::Reference {
        kernels.push(cpu(Backend::Reference, "scalar", true, Tuning::default()));
    }
    if matches!(wanted.backend, Backend::Auto | Backend::Cpu) {
        for (index, level) in VectorLevel::available().into_iter().enumerate() {
            let tuning = Tuning { vector_level: Some(level), ..wanted.tuning.clone() };
            kernels.push(cpu(Backend::Cpu, level.name(), index == 0, tuning));
        }
    }
    let adapter = match (wanted.backend, wanted.device) {
        (Backend::Gpu, _) | (Backend::Auto, Some(_)) => Some(wanted.adapter()?),
        (Backend::Auto, None) => wanted.adapter().ok(),
        _ => None,
    };
    if let Some(adapter) = adapter {
        for (index, shader) in ShaderVariant::available(&adapter).into_iter().enumerate() {
            let tuning = Tuning { shader: Some(shader), ..wanted.tuning.clone() };
            kernels.push(Kernel {
                backend: Backend::Gpu,
                device: adapter.name.clone(),
                software: adapter.is_software(),
                variant: shader.to_string(),
                default: index == 0,
                hardware: Hardware { device: Some(adapter.index), tuning, ..Backend::Gpu.into() },
            });
        }
    }
    let names = kernels.iter().map(|kernel| kernel.variant.as_str()).collect::<Vec<_>>().join(", ");
    kernels.retain(|kernel| variant.is_none_or(|variant| variant == kernel.variant));
    require!(
        !kernels.is_empty(),
        "there is no variant `{}` here, only {names}",
        variant.unwrap_or("")
    );
    Ok(kernels)
}
