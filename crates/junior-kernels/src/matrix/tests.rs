//! The kernels against plain loops.

use super::*;
use Encoding::{Bf16, F16, F32, Q2K, Q3K, Q4_0, Q4_1, Q4K, Q5_0, Q5_1, Q5K, Q6K, Q8_0};

fn noise(seed: u32) -> impl Iterator<Item = u8> {
    std::iter::successors(Some(seed), |x| Some(x.wrapping_mul(1_664_525).wrapping_add(12_345)))
        .map(|x| x.to_be_bytes()[0])
}

fn plain_weights(encoding: Encoding, bytes: &[u8], count: usize) -> Vec<f32> {
    encoding.floats(bytes).unwrap_or_else(|| {
        let group = encoding.packing().group;
        let (mut codes, mut groups) = (vec![0; count], vec![Affine::default(); count / group]);
        encoding.decode(bytes, &mut codes, &mut groups);
        let weight =
            |at: usize| f32::from(codes[at]) * groups[at / group].scale + groups[at / group].offset;
        (0..count).map(weight).collect()
    })
}

#[test]
fn every_encoding_multiplies_as_a_plain_loop_does() {
    let workers = Workers::start().unwrap();
    // Neither size is a whole number of panels or spans.
    let (rows, columns) = (1061, 768);
    for encoding in [F32, F16, Bf16, Q8_0, Q4_0, Q4_1, Q5_0, Q5_1, Q2K, Q3K, Q4K, Q5K, Q6K] {
        // Every second byte may be an exponent, so those are kept near one's.
        let tame = |(at, byte): (usize, u8)| if at % 2 == 1 { byte & 0x83 | 0x38 } else { byte };
        let size = rows * encoding.row_bytes(columns).unwrap();
        let bytes: Vec<u8> = noise(1).enumerate().map(tame).take(size).collect();
        let weights = plain_weights(encoding, &bytes, rows * columns);
        let largest = weights.iter().fold(0.0_f32, |largest, weight| largest.max(weight.abs()));
        let matrix = Matrix::read(&mut &bytes[..], encoding, (rows, columns), &workers).unwrap();

        for (got, expected) in matrix.row(rows - 1).zip(&weights[(rows - 1) * columns..]) {
            assert!((got - expected).abs() < 1e-4 * largest, "{encoding:?}: {got} {expected}");
        }
        for count in [1, 2, 3, 4, 5, 13] {
            let inputs: Vec<f32> =
                noise(2).map(|byte| f32::from(byte) / 128.0 - 1.0).take(count * columns).collect();
            let output = matrix.multiply(&inputs, &workers);
            assert_eq!(output.len(), count * rows);
            for (at, got) in output.into_iter().enumerate() {
                let input = &inputs[at / rows * columns..][..columns];
                let row = &weights[at % rows * columns..];
                let expected: f32 = input.iter().zip(row).map(|(x, weight)| x * weight).sum();
                assert!((got - expected).abs() < 2e-3 * largest, "{encoding:?}: {got} {expected}");
            }
        }
    }
}

#[test]
fn damaged_weights_are_refused() {
    let workers = Workers::start().unwrap();
    let refusal = |mut bytes: &[u8], size| {
        Matrix::read(&mut bytes, F16, size, &workers).err().map(|cause| cause.to_string())
    };
    assert_eq!(refusal(&[0; 64], (1, 32)), None);
    assert_eq!(refusal(&[0xFF; 64], (1, 32)).unwrap(), "it holds values that are not numbers");
    assert_eq!(refusal(&[0; 64], (2, 16)).unwrap(), "its rows are not whole blocks");
    assert!(refusal(&[0; 64], (40, 32)).is_some());
}
