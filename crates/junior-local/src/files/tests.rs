//! Loading each family and format, and refusing what is damaged.

use std::fs;

use junior_base::{Cancel, Failure, FailureKind};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::ModelFiles;
use crate::tiny::{FAMILIES, Tiny, backends, distance, logits, logits_on};

/// Every 34th logit after [`prompt`], as `transformers` 5.17 computes them in `float32` from the
/// folder that `Tiny::new(family, 64).write_folder` writes:
/// `AutoModelForCausalLM.from_pretrained(folder)(tensor([prompt])).logits[0, -1, ::34]`.
const REFERENCE: [[f32; 8]; FAMILIES.len()] = [
    [0.4932, -0.4826, -0.1512, 1.1531, 0.2010, 0.5897, -1.3634, -0.5182],
    [1.3591, -0.9780, 1.7575, 0.8703, 0.7424, -1.6540, -0.2870, -1.1993],
    [-0.1882, 0.2374, 1.7876, 0.7567, -1.4530, 0.7585, -1.2038, 0.1217],
    [1.8005, 0.4594, -0.0417, 1.0016, 2.6221, -0.7151, 0.8730, 1.7204],
    [0.4701, 0.4089, 0.6747, -0.1143, 0.2736, 0.5770, -0.0871, 3.2583],
    [2.0010, -2.6529, 1.9449, -1.5065, 0.4206, -0.5812, -0.3860, -1.8232],
    [0.5030, -1.2991, -0.3456, 0.1998, -0.5006, -0.6922, 0.0070, 1.3779],
    [3.4706, -0.9381, -1.0041, -1.7545, 1.8354, -1.9296, 0.2377, -1.1067],
];

/// The same for Mistral with a `sliding_window` of 16.
const MISTRAL_WITH_WINDOW: [f32; 8] =
    [0.7570, 0.2741, 0.4278, 0.7827, 0.4823, 0.2606, -1.0396, -1.5661];

fn prompt() -> Vec<u32> {
    (0..70).map(|at| at * 37 % 272).collect()
}

#[track_caller]
fn check_logits(files: &ModelFiles, expected: &[f32]) {
    for (index, backend) in backends().iter().enumerate() {
        for batch in [70, 23, 1] {
            let ours = logits_on(backend, files, &prompt(), batch);
            let ours: Vec<f32> = ours.into_iter().step_by(34).collect();
            assert!(distance(&ours, expected) < 2e-3, "{files:?} on {index} by {batch}: {ours:?}");
        }
    }
}

#[test]
fn each_family_computes_what_transformers_does_in_every_format() {
    for (family, expected) in FAMILIES.into_iter().zip(REFERENCE) {
        let (scratch, model) = (tempfile::tempdir().unwrap(), Tiny::new(family, 64));
        let path = scratch.path().join(family);
        check_logits(&model.write_folder(&path, 3), &expected);
        check_logits(&model.write_gguf(&path.with_extension("gguf")), &expected);
    }
    let (scratch, mut model) = (tempfile::tempdir().unwrap(), Tiny::new("mistral", 64));
    model.0["sliding_window"] = json!(16);
    check_logits(&model.write_folder(scratch.path(), 1), &MISTRAL_WITH_WINDOW);
}

#[test]
fn the_language_model_is_found_inside_one_that_also_reads_images() {
    let (scratch, model) = (tempfile::tempdir().unwrap(), Tiny::new("gemma3_text", 64));
    let files = model.write_folder(scratch.path(), 1);
    let weights = scratch.path().join("model.safetensors");
    let tensors = candle_core::safetensors::load(&weights, &candle_core::Device::Cpu).unwrap();
    let renamed = tensors.into_iter().map(|(name, it)| (format!("language_model.{name}"), it));
    candle_core::safetensors::save(&renamed.collect(), weights).unwrap();
    let template = scratch.path().join("chat_template.json");
    fs::write(&template, json!({"chat_template": "Hello"}).to_string()).unwrap();
    fs::remove_file(scratch.path().join("tokenizer_config.json")).unwrap();
    assert!(
        refusal(&files).is_some_and(|it| it.message.ends_with("leaves out the user's message"))
    );
    // The file is saved as Notepad saves it.
    let config = json!({"model_type": "gemma3", "text_config": model.0});
    fs::write(scratch.path().join("config.json"), format!("\u{feff}{config}\r\n")).unwrap();
    check_logits(&files, &REFERENCE[7]);
}

#[test]
fn a_prompt_longer_than_the_first_cache_reads_alike_on_both_backends() {
    let scratch = tempfile::tempdir().unwrap();
    let files = Tiny::new("gemma2", 64).write_folder(scratch.path(), 1);
    let long = prompt().repeat(16);
    let [ours, candles] = backends().map(|backend| logits_on(&backend, &files, &long, 300));
    assert!(distance(&ours, &candles) < 2e-3);
}

#[test]
fn what_is_rewound_or_interrupted_leaves_no_trace() {
    let folder = tempfile::tempdir().unwrap();
    let files = Tiny::new("qwen3", 64).write_folder(folder.path(), 1);
    for backend in backends() {
        let architecture = files.architecture().unwrap();
        let mut model = files.load_on(backend, &architecture, &Cancel::new()).unwrap();
        model.read(&[&prompt()[..21], &[7; 60]].concat(), &|| true).unwrap();
        model.rewind(21);
        let first_layer = std::sync::atomic::AtomicBool::new(true);
        let once = || first_layer.swap(false, std::sync::atomic::Ordering::Relaxed);
        assert_eq!(model.read(&[9; 30], &once).unwrap(), None);
        let resumed = model.read(&prompt()[21..], &|| true).unwrap().unwrap();
        assert!(distance(&resumed, &logits(&files, &prompt(), 70)) < 2e-3);
    }
}

fn refusal(files: &ModelFiles) -> Option<Failure> {
    let loaded = files.describe().and_then(|it| files.load(&it.architecture, &Cancel::new()));
    loaded
        .and_then(|mut model| Ok(model.read(&[1, 2], &|| true)?))
        .err()
        .map(|error| error.explain("m", None))
}

#[test]
fn a_config_that_cannot_be_run_is_explained() {
    let folder = tempfile::tempdir().unwrap();
    let files = Tiny::new("llama", 64).write_folder(folder.path(), 1);
    for (key, value, expected) in [
        ("model_type", json!("gpt2"), "cannot run the model `m`: its architecture is `gpt2`"),
        ("quantization_config", json!({"bits": 4}), "quantised, which is read only from GGUF"),
        ("rope_scaling", json!({"type": "longrope"}), "it scales positions by `longrope`"),
        ("head_dim", json!(20), "not multiples of 32"),
        ("num_attention_heads", json!(0), "no usable `num_attention_heads`"),
        ("num_key_value_heads", json!(3), "its sizes are impossible"),
        ("hidden_size", json!(u64::MAX), "its sizes are impossible"),
        ("num_hidden_layers", json!(3), "no tensor `model.layers.2.input_layernorm.weight`"),
        ("intermediate_size", json!(96), "has the shape [128, 64], not [96, 64]"),
        ("vocab_size", json!(100), "its tokenizer has more tokens than its weights"),
    ] {
        let mut config = Tiny::new("llama", 64).0;
        config[key] = value;
        fs::write(folder.path().join("config.json"), config.to_string()).unwrap();
        let failure = refusal(&files).expect(key);
        assert!(failure.message.contains(expected) && failure.hint.is_some(), "{failure:?}");
    }
}

#[test]
fn the_window_is_what_the_model_can_attend_to_unaided() {
    let context = |key: &str, value: Value| {
        let mut config = Tiny::new("qwen2", 64).0;
        (config[key], config["sliding_window"]) = (value, json!(300));
        super::Architecture::from_config(config.to_string().as_bytes()).unwrap().positions.context
    };
    assert_eq!(context("use_sliding_window", json!(false)), 2048);
    assert_eq!(context("use_sliding_window", json!(true)), 300);
    let yarn = json!({"rope_type": "yarn", "factor": 4.0, "original_max_position_embeddings": 512});
    assert_eq!(context("rope_parameters", yarn), 512);
}

#[test]
fn damaged_weights_are_explained() {
    let folder = tempfile::tempdir().unwrap();
    let files = Tiny::new("qwen2", 64).write_folder(folder.path(), 1);
    let path = folder.path().join("model.safetensors");
    let whole = fs::read(&path).unwrap();
    let most = &whole[..whole.len() - 600];
    for (bytes, expected) in [
        (most, "the model `m` is damaged: `model.safetensors` is cut short"),
        (&whole[..100], "`model.safetensors` is cut short"),
        (&b""[..], "`model.safetensors` is cut short"),
        (b"version https://git-lfs.github.com/spec/v1\n", "a Git LFS pointer"),
        (
            &[&whole[..whole.len() / 2], &vec![0xFF; whole.len().div_ceil(2)]].concat(),
            "not numbers",
        ),
    ] {
        fs::write(&path, bytes).unwrap();
        let failure = refusal(&files).expect(expected);
        assert!(failure.message.contains(expected), "{failure:?}");
        assert_eq!(failure.kind, FailureKind::External);
    }
}

#[test]
fn an_index_cannot_name_a_file_elsewhere() {
    let index = json!({"weight_map": {"a": "../outside.safetensors"}}).to_string();
    let failure = super::safetensors::shards(index.as_bytes()).unwrap_err().explain("m", None);
    assert!(failure.message.ends_with("names a file in another folder"));
}

#[test]
fn a_damaged_gguf_header_never_panics() {
    let folder = tempfile::tempdir().unwrap();
    let files = Tiny::new("llama", 64).write_gguf(&folder.path().join("model.gguf"));
    let whole = fs::read(files.path()).unwrap();
    let end = whole.windows(10).position(|name| name == b"token_embd").unwrap() + 45;
    // The sizes come first and the tensors' entries last; the vocabulary lies between.
    let place = prop_oneof![0..700_usize, end - 1300..end, 0..end];
    let config = ProptestConfig {
        cases: 60,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    proptest!(config, |(at in place, byte in prop_oneof![Just(0), Just(255), any::<u8>()])| {
        let mut bytes = whole.clone();
        bytes[at] = byte;
        fs::write(files.path(), &bytes).unwrap();
        prop_assert!(refusal(&files).is_none_or(|failure| failure.hint.is_some()));
        fs::write(files.path(), &whole[..at]).unwrap();
        prop_assert!(refusal(&files).unwrap().message.ends_with("is cut short"));
    });
}

#[test]
fn an_alignment_of_zero_is_refused() {
    for (kind, size) in [(0_u32, 1), (1, 1), (2, 2), (3, 2), (4, 4), (5, 4)] {
        let counts = [0_u64, 1, 17].map(u64::to_le_bytes).concat();
        let entry = [&b"general.alignment"[..], &kind.to_le_bytes(), &vec![0; size], b"more"];
        let file = [&b"GGUF\x03\0\0\0"[..], &counts, &entry.concat()].concat();
        let failure = super::gguf::Header::read(&file[..], "f").err().unwrap().explain("m", None);
        assert!(failure.message.ends_with("the alignment is impossible"), "{failure}");
    }
}
