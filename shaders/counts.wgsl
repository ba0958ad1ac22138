// 64-bit sums out of 32-bit atomics. The kernel declares `counts`.

fn add_count(index: u32, value: u32) {
    let before = atomicAdd(&counts[index], value);
    if before + value < before {
        atomicAdd(&counts[index + 1u], 1u);
    }
}
