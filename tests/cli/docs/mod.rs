//! The manual is true: its examples run, its references are current, and its links lead somewhere.
//!
//! The pages are read when a test runs, so changing one needs no build.

#[cfg(unix)]
mod blocks;
#[cfg(unix)]
mod examples;
mod links;
#[cfg(unix)]
mod model;
// On Windows, the help names the program `junior.exe`.
#[cfg(unix)]
mod reference;
#[cfg(unix)]
mod scenes;

const DOCS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs");

/// The file name of each page in `docs/`.
fn manual() -> Vec<String> {
    let paths = std::fs::read_dir(DOCS).unwrap().map(|entry| entry.unwrap().path());
    let pages = paths.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.map(|path| path.file_name().unwrap().display().to_string()).collect()
}

#[cfg(unix)]
fn read_page(name: &str) -> String {
    std::fs::read_to_string(format!("{DOCS}/{name}")).expect(name)
}
