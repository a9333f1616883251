//! Writes the page's TypeScript types from the types that the server sends and takes.

use std::collections::BTreeMap;
use std::fmt::Write;

use junior_change::{FileKind, Side, Source, Status};
use junior_review::tour::TakeawaySeverity;
use junior_review::{Anchor, Recommendation, Severity};
use serde::Serialize;
use ts_rs::{Config, TS, TypeVisitor};

use crate::{app, draft, results, runs, view};

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../web/src/api/generated.ts");
const COMMAND: &str = "UPDATE_DOCS=1 cargo test -p junior-ui typescript";

/// The declarations of the visited types and of all that they use, by name.
struct Declarations {
    config: Config,
    by_name: BTreeMap<String, String>,
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if T::output_path().is_some() && !self.by_name.contains_key(&T::ident(&self.config)) {
            let (comment, declaration) = (T::docs().unwrap_or_default(), T::decl(&self.config));
            self.by_name.insert(T::ident(&self.config), format!("{comment}export {declaration}"));
            T::visit_dependencies(self);
        }
    }
}

impl Declarations {
    /// Declares an enum of another crate, by the names that its variants have in JSON.
    fn union<T: Serialize>(&mut self, name: &str, variants: impl IntoIterator<Item = T>) {
        let names: Vec<_> =
            variants.into_iter().map(|it| serde_json::json!(it).to_string()).collect();
        self.by_name
            .insert(name.to_owned(), format!("export type {name} = {};", names.join(" | ")));
    }
}

fn generated() -> String {
    let config = Config::new().with_large_int("number");
    let mut all = Declarations { config, by_name: BTreeMap::new() };
    all.visit::<app::Choice>();
    all.visit::<app::Preview>();
    all.visit::<app::Progress>();
    all.visit::<crate::assist::PostedComment>();
    all.visit::<draft::Patch>();
    all.visit::<draft::Shown>();
    all.visit::<results::Results>();
    all.visit::<runs::Call>();
    all.visit::<runs::LogLine>();
    all.visit::<runs::Offer>();
    all.visit::<runs::Order>();
    all.visit::<view::Listing>();
    all.union("Side", [Side::New, Side::Old]);
    all.union("Source", Source::ALL.into_iter().filter(|source| *source != Source::Auto));
    all.union("Severity", Severity::ALL);
    all.union("Recommendation", Recommendation::ALL);
    all.union("Weight", TakeawaySeverity::ALL);
    all.union(
        "Anchor",
        [Anchor::Confirmed, Anchor::Moved, Anchor::Unchecked, Anchor::File, Anchor::None],
    );
    all.union(
        "FileStatus",
        [Status::Added, Status::Modified, Status::Deleted, Status::Renamed, Status::Copied],
    );
    all.union("FileKind", [FileKind::Text, FileKind::Binary, FileKind::Link, FileKind::Submodule]);
    let mut text = format!("// Generated from the server's types by `{COMMAND}`.\n");
    for line in all
        .by_name
        .values()
        .flat_map(|it| format!("\n{it}").lines().map(str::to_owned).collect::<Vec<_>>())
    {
        writeln!(text, "{}", line.trim_end()).unwrap();
    }
    text
}

#[test]
fn the_pages_types_are_the_servers() {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(FILE, generated()).unwrap();
    }
    let stored = std::fs::read_to_string(FILE).unwrap().replace("\r\n", "\n");
    assert!(stored == generated(), "the page's types are out of date: run `{COMMAND}`");
}
