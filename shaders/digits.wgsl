// Digits 4 * block to 4 * block + 3 of the uniforms of the 32 sites in `word`.

fn digits(stream: Stream, word: u32, block: u32) -> vec4<u32> {
    let counter = vec4(stream.fixed.x, word, stream.fixed.y, block);
    return last_six_rounds(two_rounds(two_rounds(counter, stream.keys[0]), stream.keys[1]), stream);
}
