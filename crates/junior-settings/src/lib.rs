//! junior's settings. One table defines them all, and their values are merged from config files,
//! environment variables and flags.

mod cloud;
mod config_file;
mod confine;
mod edit;
mod flags;
pub mod front_matter;
mod headers;
mod layer;
mod load;
mod reference;
mod resolve;
pub mod scalar;
mod settings;
mod show;
mod source;
mod table;
mod value;
mod variables;
pub mod yaml;

pub use cloud::CloudSettings;
pub use config_file::{ConfigFile, Owner};
pub use confine::Removed;
pub use edit::with_top_level;
pub use flags::Overrides;
pub use junior_forge::ForgeSettings;
pub use junior_review::FailOn;
pub use junior_review::render::Format;
pub use layer::{Layer, Origin};
pub use reference::{json_schema, reference};
pub use resolve::{Choice, Choices};
pub use settings::{
    ContextSettings, LlmSettings, LogLevel, ModelRole, OutputSettings, PathPrompt, Prompt,
    Settings, SkipSettings,
};
pub use source::{ConfigSource, FILE_LIMIT, read_limited, read_text};
pub use table::{HARNESSES, Reach, builtin_runbooks};
