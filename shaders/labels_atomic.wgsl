// The labels of clusters.wgsl in device memory, for the stages that join clusters.

@group(0) @binding(4) var<storage, read_write> labels: array<atomic<u32>>;

fn load_label(index: u32) -> u32 {
    return atomicLoad(&labels[index]);
}

fn store_label(index: u32, parent: u32) {
    atomicStore(&labels[index], parent);
}

fn lower_label(index: u32, parent: u32) -> u32 {
    return atomicMin(&labels[index], parent);
}
