//! Files and results against llama.cpp's own.

use std::fs;
use std::path::Path;
use std::process::Command;

use candle_core::quantized::GgmlDType;
use junior_testkit::live::tool;

use super::{ModelFiles, header};
use crate::tiny::{FAMILIES, Tiny, backends, distance, logits, logits_on, write_sentence_piece};

const TEXT: &str = "diff --git a/é x.py b/파일.py\n@@ -1,23 +1234567 @@\r\n+\tif  x_1 != 'It'S':   \n\n\n   \
                    return \"<|im_end|>\" # we'll see…\u{a0}\u{a0}🦀 ½  ";

fn llama(program: &str, folder: &Path, arguments: &[&str]) -> String {
    let program = tool(&format!("servers/env/bin/llama-{program}"));
    let output = Command::new(program).current_dir(folder).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// How llama.cpp splits the file `text` with the model `m`.
fn their_tokens(folder: &Path) -> Vec<u32> {
    let options =
        ["-m", "m", "-f", "text", "--ids", "--no-bos", "--no-escape", "--no-parse-special"];
    serde_json::from_str(&llama("tokenize", folder, &options)).unwrap()
}

fn encode(files: &ModelFiles, text: &str) -> Vec<u32> {
    files.describe().unwrap().tokenizer.encode(text).unwrap()
}

#[test]
#[ignore = "live: needs llama.cpp"]
fn each_quantisation_is_read_as_llama_cpp_reads_it() {
    use GgmlDType::{BF16, F16, Q2K, Q3K, Q4_0, Q4_1, Q4K, Q5_0, Q5_1, Q5K, Q6K, Q8_0};
    let folder = tempfile::tempdir().unwrap();
    let gguf = |name: &str| ModelFiles::Gguf(folder.path().join(name));
    Tiny::new("qwen3", 256).write_gguf(gguf("original").path());
    let quantize =
        |line: &str| llama("quantize", folder.path(), &line.split(' ').collect::<Vec<_>>());
    for encoding in [F16, BF16, Q8_0, Q4_0, Q4_1, Q5_0, Q5_1, Q2K, Q3K, Q4K, Q5K, Q6K] {
        let name = format!("{encoding:?}").replace('K', "_K");
        quantize(&format!("--pure original small {name} 1"));
        quantize("--allow-requantize small restored F32 1");
        let stored = &header(gguf("small").path()).unwrap().0.tensor_infos["blk.1.ffn_down.weight"];
        assert_eq!(stored.ggml_dtype, encoding);
        let tokens = [3, 99, 200, 271, 40];
        // candle also rounds the values that it multiplies by, as llama.cpp does.
        for (backend, tolerance) in backends().iter().zip([3e-3, 0.15]) {
            for batch in [5, 1] {
                let [ours, theirs] =
                    ["small", "restored"].map(|it| logits_on(backend, &gguf(it), &tokens, batch));
                assert!(
                    distance(&ours, &theirs) < tolerance,
                    "{name}: {}",
                    distance(&ours, &theirs)
                );
            }
        }
    }
    quantize("--pure original small IQ4_NL 1");
    let refusal = gguf("small").architecture().unwrap_err().explain("m", None);
    assert!(refusal.message.ends_with("such as an `IQ` one"), "{refusal}");
}

#[test]
#[ignore = "live: needs llama.cpp"]
fn each_family_computes_what_llama_cpp_does_whole_or_split() {
    let text = "Fifty bytes or so, to turn even the slower rotations";
    for family in FAMILIES {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path();
        let whole = Tiny::new(family, 128).write_gguf(&folder.join("m.gguf"));
        llama("debug", folder, &["-m", "m.gguf", "-t", "1", "-p", text, "--save-logits"]);
        let theirs = fs::read(folder.join("data/llamacpp-m.bin")).unwrap();
        let theirs: Vec<f32> =
            theirs.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
        llama("gguf-split", folder, &["--split-max-tensors", "16", "m.gguf", "part"]);
        let names = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        let part = names.into_iter().find(|it| it.to_string_lossy().contains("part-00002"));
        for files in [whole, ModelFiles::Gguf(part.unwrap())] {
            let apart = distance(&logits(&files, &encode(&files, text), 64), &theirs);
            assert!(apart < 2e-2, "{family}: {apart}");
        }
    }
}

#[test]
#[ignore = "live: needs llama.cpp and a model"]
fn text_is_split_as_llama_cpp_splits_it_with_real_model() {
    let scratch = tempfile::tempdir().unwrap();
    let (folder, original) = (scratch.path(), tool("servers/smol.gguf"));
    fs::write(folder.join("text"), TEXT).unwrap();
    for rule in ["smollm", "qwen2", "llama-bpe", "tekken"] {
        let key = format!("tokenizer.ggml.pre=str:{rule}");
        llama(
            "quantize",
            folder,
            &["--override-kv", &key, original.to_str().unwrap(), "m", "COPY"],
        );
        let theirs = their_tokens(folder);
        assert_eq!(encode(&ModelFiles::Gguf(folder.join("m")), TEXT), theirs, "{rule}");
        if rule == "smollm" {
            assert_eq!(encode(&ModelFiles::Folder(tool("model/smol")), TEXT), theirs);
        }
    }
}

#[test]
#[ignore = "live: needs llama.cpp"]
fn text_is_split_by_scores_as_llama_cpp_splits_it() {
    let (scratch, text) = (tempfile::tempdir().unwrap(), format!("if in iffin s> {TEXT}."));
    fs::write(scratch.path().join("text"), &text).unwrap();
    for adds_space in [true, false] {
        let files = write_sentence_piece(&scratch.path().join("m"), adds_space);
        assert_eq!(encode(&files, &text), their_tokens(scratch.path()), "{adds_space}");
    }
}

#[test]
#[ignore = "live: needs a model"]
fn it_knows_the_same_in_both_formats_with_real_model() {
    let formats =
        [ModelFiles::Folder(tool("model/smol")), ModelFiles::Gguf(tool("servers/smol.gguf"))];
    let tokens = encode(&formats[0], "Monday, Tuesday, Wednesday, Thursday, Friday");
    let (next, prompt) = tokens.split_last().unwrap();
    let [folder, gguf] = formats.map(|files| logits(&files, prompt, 64));
    assert!(distance(&folder, &gguf) < 2e-2, "{}", distance(&folder, &gguf));
    assert!(folder.iter().all(|&logit| logit <= folder[*next as usize]));
}
