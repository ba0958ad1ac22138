//! Reads NumPy arrays of any numeric type as `f64`.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek};

use npyz::{DType, NpyFile, TypeChar};

/// NumPy itself refuses longer headers.
const MAX_HEADER_BYTES: u32 = 10_000;

/// Reads the header, and makes sure that the file holds what the header promises.
pub(crate) fn open(mut file: BufReader<File>) -> Result<NpyFile<BufReader<File>>, String> {
    let text = |cause: std::io::Error| format!("its .npy header is damaged ({cause})");
    let header_bytes = match *file.fill_buf().map_err(text)? {
        [_, _, _, _, _, _, 1, _, a, b, ..] => u32::from_le_bytes([a, b, 0, 0]),
        [_, _, _, _, _, _, _, _, a, b, c, d, ..] => u32::from_le_bytes([a, b, c, d]),
        _ => 0,
    };
    if header_bytes > MAX_HEADER_BYTES {
        return Err(format!("its .npy header claims to be {header_bytes} bytes long"));
    }
    let header = npyz::NpyHeader::from_reader(&mut file).map_err(text)?;
    let item = header.dtype().num_bytes().unwrap_or(0) as u64;
    let needed = header.shape().iter().try_fold(item, |bytes, &side| bytes.checked_mul(side));
    let present =
        file.get_ref().metadata().map_err(text)?.len() - file.stream_position().map_err(text)?;
    if needed.is_none_or(|needed| needed > present) {
        return Err(format!(
            "it is truncated: {present} bytes cannot hold the shape {:?}",
            header.shape()
        ));
    }
    Ok(NpyFile::with_header(header, file))
}

type Values = Box<dyn Iterator<Item = Result<f64, String>>>;

/// The elements in the order in which they are stored.
pub(crate) fn values(array: NpyFile<BufReader<File>>) -> Result<Values, String> {
    fn read<T: npyz::Deserialize + 'static>(
        array: NpyFile<BufReader<File>>,
        to: fn(T) -> f64,
    ) -> Result<Values, String> {
        let values = array.data::<T>().map_err(|cause| cause.to_string())?;
        Ok(Box::new(values.map(move |value| value.map(to).map_err(|cause| cause.to_string()))))
    }
    let kind = match array.dtype() {
        DType::Plain(kind) => Some((kind.type_char(), kind.size_field())),
        _ => None,
    };
    match kind {
        Some((TypeChar::Bool, _)) => read::<bool>(array, f64::from),
        Some((TypeChar::Int, 1)) => read::<i8>(array, f64::from),
        Some((TypeChar::Int, 2)) => read::<i16>(array, f64::from),
        Some((TypeChar::Int, 4)) => read::<i32>(array, f64::from),
        Some((TypeChar::Int, 8)) => read::<i64>(array, |x| x as f64),
        Some((TypeChar::Uint, 1)) => read::<u8>(array, f64::from),
        Some((TypeChar::Uint, 2)) => read::<u16>(array, f64::from),
        Some((TypeChar::Uint, 4)) => read::<u32>(array, f64::from),
        Some((TypeChar::Uint, 8)) => read::<u64>(array, |x| x as f64),
        Some((TypeChar::Float, 4)) => read::<f32>(array, f64::from),
        Some((TypeChar::Float, 8)) => read::<f64>(array, |x| x),
        _ => Err(format!(
            "its type {} is not bool, an integer, float32 or float64",
            array.dtype().descr()
        )),
    }
}
