//! Times one round of reading and writing. It compiles against this version and against 0.3.0.

use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

/// Takes a model's file, the size of a batch, and how many tokens to read and then to write.
/// Prints the seconds that reading took, and the seconds that writing took.
pub(crate) fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [batch, read, written] = [1, 2, 3].map(|at| arguments[at].parse::<usize>().unwrap());
    let mut model = junior_local::load_transformer(Path::new(&arguments[0])).unwrap();
    let tokens: Vec<u32> = (0..).map(|at| 100 + at * 37 % 5000).take(read + written).collect();
    for (tokens, batch) in [(&tokens[..read], batch), (&tokens[read..], 1)] {
        let start = Instant::now();
        for batch in tokens.chunks(batch) {
            let _ = black_box(model.read(batch, &|| true));
        }
        println!("{}", start.elapsed().as_secs_f64());
    }
    assert_eq!(model.tokens(), tokens);
}
