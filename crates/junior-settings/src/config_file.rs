//! Parses a YAML settings file into a [`Layer`].

use std::path::Path;

use junior_base::text::{excerpt, nearest};
use junior_base::{Environment, Result};

use crate::layer::{Entry, Layer, Origin};
use crate::table::{Kind, Reach, SETTINGS, Setting};
use crate::value::Reader;
use crate::yaml::{self, Mistake, Node, Pair};

const GROUPS: [&str; 4] = ["context", "llm", "llm.claudecode", "output"];

/// A settings file's text, with the context needed to parse it.
#[derive(Debug, Clone, Copy)]
pub struct ConfigFile<'a> {
    /// The file's name in messages.
    pub name: &'a str,
    pub text: &'a str,
    /// The folder that holds the file. Its `file://` prompts are relative to this.
    pub folder: &'a Path,
    /// The folder that its `context_files` are relative to.
    pub working_dir: &'a Path,
    pub owner: Owner,
}

/// Who controls a settings file. A project's file may not set the user-only keys.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    User,
    /// The file is in the repository, so a change can edit it.
    Project,
}

impl ConfigFile<'_> {
    pub fn parse(self, env: &Environment) -> Result<Layer> {
        let home = env.home();
        let reader = Reader {
            prompt_folder: self.folder,
            context_folder: self.working_dir,
            home: home.as_deref(),
        };
        let mut walk = Walk { file: self, reader, layer: Layer::default(), shorthands: Vec::new() };
        yaml::parse(self.text)
            .and_then(|root| walk.group("", &root))
            .map_err(|mistake| mistake.in_file(self.name))?;
        // Apply shorthand keys last. As in the Python Junior, `model` overrides `llm.model`
        // whatever their order in the file.
        walk.layer.entries.append(&mut walk.shorthands);
        Ok(Layer { is_project: self.owner == Owner::Project, ..walk.layer })
    }
}

/// Walks a file's YAML tree and collects its settings into a layer.
struct Walk<'a> {
    file: ConfigFile<'a>,
    reader: Reader<'a>,
    layer: Layer,
    shorthands: Vec<Entry>,
}

impl Walk<'_> {
    fn group(&mut self, prefix: &str, node: &Node) -> Result<(), Mistake> {
        for pair in node.pairs()? {
            let key = format!("{prefix}{}", pair.key);
            if let Some(setting) = Setting::named(&key) {
                self.setting(setting, &key, pair).map_err(|mistake| mistake.of(&key))?;
            } else if GROUPS.contains(&key.as_str()) {
                pair.value.pairs().map_err(|mistake| mistake.of(&key))?;
                self.group(&format!("{key}."), &pair.value)?;
            } else if !key.starts_with("x-") && key != "$schema" {
                self.unknown(&key, pair);
            }
        }
        Ok(())
    }

    fn setting(
        &mut self,
        setting: &'static Setting,
        key: &str,
        pair: &Pair,
    ) -> Result<(), Mistake> {
        let value = self.reader.read(setting.kind, &pair.value)?;
        if setting.reach == Reach::UserOnly && self.file.owner == Owner::Project {
            if value != false {
                let advice = match (setting.flags, setting.all_variables().next()) {
                    ([], Some(variable)) => format!("set `{variable}`, or use your own settings"),
                    _ => "pass it as a flag, or set it in your own settings".into(),
                };
                self.warn(pair, &format!("ignoring `{key}`, which a project cannot set; {advice}"));
            }
            return Ok(());
        }
        if setting.kind == Kind::Secret && self.file.owner == Owner::Project && !value.is_null() {
            let variable = setting.variables.first().copied().unwrap_or_default();
            self.warn(pair, &format!("`{key}` is a credential in the project; use `{variable}`"));
        }
        if setting.kind == Kind::RunbookPrompts {
            for runbook in pair.value.pairs()? {
                for unknown in runbook.value.pairs()?.iter().filter(|it| it.key != "prompts") {
                    let key = excerpt(&format!("{key}.{}.{}", runbook.key, unknown.key), 80);
                    let advice = "a runbook takes only `prompts` here";
                    self.warn(unknown, &format!("ignoring the unknown key `{key}`; {advice}"));
                }
            }
        }
        let origin = Origin::File { name: self.file.name.to_owned(), line: pair.line };
        let entry = Entry { setting, value, origin };
        if setting.shorthand() == Some(key) {
            self.shorthands.push(entry);
        } else {
            self.layer.entries.push(entry);
        }
        Ok(())
    }

    fn unknown(&mut self, key: &str, pair: &Pair) {
        let group = pair.value.pairs().ok().and_then(|_| nearest(key, GROUPS));
        let alias = || {
            let aliases = SETTINGS.iter().flat_map(|setting| setting.aliases);
            let alias = aliases.copied().find(|alias| alias.rsplit('.').next() == Some(&pair.key));
            alias.and_then(Setting::named).map(|setting| setting.key)
        };
        let advice = match group.or_else(alias).or_else(|| Setting::nearest(key)) {
            Some(near) => format!("did you mean `{near}`?"),
            None => "`junior config show` lists the keys".to_owned(),
        };
        self.warn(pair, &format!("ignoring the unknown key `{}`; {advice}", excerpt(key, 80)));
    }

    fn warn(&mut self, pair: &Pair, warning: &str) {
        self.layer.warnings.push(format!("{}:{}: {warning}", self.file.name, pair.line));
    }
}
