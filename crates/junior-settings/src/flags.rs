//! Defines a command-line flag for each setting that has one, and turns the given flags into a
//! [`Layer`].

use std::ffi::OsStr;
use std::fmt;
use std::path::Path;

use clap::builder::{PossibleValue, StringValueParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command, ValueHint};
use junior_base::text::excerpt;
use junior_base::{Environment, Failure, Result};

use crate::layer::{Entry, Layer, Origin};
use crate::table::{Flag, Kind, SETTINGS, Setting, Takes};
use crate::value::{self, Reader};
use crate::yaml::{Mistake, Node, NodeShape, Pair};

/// The settings that the command line, the review page or a client chose. They override all other
/// layers.
#[derive(Clone, Default)]
pub struct Overrides {
    given: Vec<Given>,
    defaults: Vec<Given>,
    env: Vec<(String, String)>,
}

/// One value that was given for a setting, before it is parsed.
#[derive(Clone)]
struct Given {
    setting: &'static Setting,
    flag: Option<&'static Flag>,
    text: String,
}

impl Overrides {
    /// Sets a key, such as `llm.model`, as its flag would: an empty value unsets it, a prompt or a
    /// glob is added to those given so far, and `context.context` takes `KEY=TEXT`.
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let setting = Setting::named(key).ok_or_else(|| {
            let hint = Setting::nearest(key).map_or_else(
                || "`junior config show` lists the keys".to_owned(),
                |near| format!("did you mean `{near}`?"),
            );
            Failure::usage(format!("no setting is named `{}`", excerpt(key, 80))).hint(hint)
        })?;
        let given = Given { setting, flag: None, text: value.to_owned() };
        let here = Path::new("");
        given.entry(Reader { prompt_folder: here, context_folder: here, home: None })?;
        self.given.push(given);
        Ok(())
    }

    /// Changes a key's default, so that any file, variable or flag still wins.
    pub fn set_default(&mut self, key: &str, value: &str) -> Result<()> {
        self.set(key, value)?;
        self.defaults.extend(self.given.pop());
        Ok(())
    }

    /// `env` with the `--env` pairs, which settings and child processes both see.
    pub fn environment(&self, env: Environment) -> Environment {
        self.env.iter().fold(env, |env, (name, value)| env.with(name, value))
    }

    /// Returns each single-valued flag as an environment variable, for a runbook's commands. The
    /// runbook and the harness are left out, so that a `junior run` inside a command does not loop.
    /// The language is left out because `LANGUAGE` sets the locale of other programs.
    pub fn as_variables(&self) -> impl Iterator<Item = (String, &str)> {
        let is_passed_on = |given: &&Given| {
            !given.setting.kind.is_compound()
                && !["runbook", "llm.harness", "output.language"].contains(&given.setting.key)
        };
        self.given.iter().filter(is_passed_on).map(|given| {
            let is_stdout = given.setting.kind == Kind::Path && given.text == "-";
            (given.setting.name().to_uppercase(), if is_stdout { "" } else { &given.text })
        })
    }

    pub(crate) fn defaults(&self, reader: Reader<'_>) -> Result<Layer> {
        Self { given: self.defaults.clone(), ..Self::default() }.layer(reader)
    }

    pub(crate) fn layer(&self, reader: Reader<'_>) -> Result<Layer> {
        let entries = self.given.iter().map(|given| given.entry(reader)).collect::<Result<_>>()?;
        Ok(Layer { entries, ..Layer::default() })
    }
}

impl Given {
    fn entry(&self, reader: Reader<'_>) -> Result<Entry> {
        let setting = self.setting;
        let value = self.node().and_then(|node| reader.read(setting.kind, &node));
        let value = value.map_err(|mistake| {
            let name = self.flag.map_or(setting.key.to_owned(), |flag| format!("--{}", flag.long));
            let mistake = mistake.of(&name);
            Failure::usage(mistake.message).hint(mistake.hint)
        })?;
        let long = self.flag.or(setting.flags.first()).map_or(setting.key, |flag| flag.long);
        Ok(Entry { setting, value, origin: Origin::Flag(long) })
    }

    fn node(&self) -> Result<Node, Mistake> {
        let text = self.text.as_str();
        let is_file = self.flag.is_some_and(|flag| flag.takes == Takes::File);
        Ok(match self.setting.kind {
            Kind::Notes | Kind::Files => {
                let (key, value) = split_pair(text).ok_or_else(|| {
                    let message = format!("`{}` is not `KEY=VALUE`", excerpt(text, 60));
                    Mistake::new(0, message, "put a name and `=` before the value")
                })?;
                let pair = Pair { key, line: 0, value: Node::text(value) };
                Node { line: 0, shape: NodeShape::Map(vec![pair]) }
            }
            Kind::Rules | Kind::Ignore | Kind::RunbookPrompts => {
                crate::yaml::parse_json_like(text)?
            }
            _ if is_file && value::builtin_name(text).is_none() => {
                let is_uri = text.starts_with(value::FILE_SCHEME);
                Node::text(if is_uri { text.to_owned() } else { value::file_uri(text.as_ref()) })
            }
            _ => Node::text(text),
        })
    }
}

fn split_pair(text: &str) -> Option<(String, String)> {
    let (key, value) = text.split_once('=').filter(|(key, _)| !key.trim().is_empty())?;
    Some((key.trim().to_owned(), value.trim().to_owned()))
}

/// Prints only the keys, because the values may hold credentials.
impl fmt::Debug for Overrides {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.given.iter().map(|given| given.setting.key)).finish()
    }
}

fn flags() -> impl Iterator<Item = (&'static Setting, &'static Flag)> {
    SETTINGS.iter().flat_map(|setting| setting.flags.iter().map(move |flag| (setting, flag)))
}

fn argument(setting: &'static Setting, flag: &'static Flag) -> Arg {
    let arg = Arg::new(flag.long)
        .long(flag.long)
        .short(flag.short)
        .visible_aliases(flag.alias)
        .help_heading(flag.heading)
        .hide(flag.is_hidden());
    let mut help = flag.help.unwrap_or(setting.help).to_owned();
    let name = match flag.takes {
        Takes::Nothing(_) => {
            let rivals = setting.flags.iter().map(|flag| flag.long);
            return arg.help(help).action(ArgAction::SetTrue).overrides_with_all(rivals);
        }
        Takes::Value(name) => name,
        Takes::File => "FILE",
    };
    if setting.kind.is_compound() {
        help.push_str(" (repeatable)");
    } else if let Some(default) = setting.default {
        help = format!("{help} [default: {default}]");
    }
    let arg = arg.help(help).value_name(name).action(ArgAction::Append);
    match (setting.kind, name) {
        (Kind::Choice(choices), _) => arg.value_parser(Offered(choices)),
        (Kind::Number { .. } | Kind::Fraction, _) => {
            arg.allow_negative_numbers(true).value_hint(ValueHint::Other)
        }
        (_, "TEXT") => arg.allow_hyphen_values(true).value_hint(ValueHint::Other),
        (_, "FILE") => arg.value_hint(ValueHint::FilePath),
        (_, "DIR") => arg.value_hint(ValueHint::DirPath),
        _ => arg.value_hint(ValueHint::Other),
    }
}

/// A clap value parser that lists the choices in help and completions but accepts any text. The
/// value is checked later, so that a flag accepts the same spellings as a file.
#[derive(Clone)]
struct Offered(&'static [&'static str]);

impl TypedValueParser for Offered {
    type Value = String;

    fn parse_ref(
        &self,
        command: &Command,
        arg: Option<&Arg>,
        value: &OsStr,
    ) -> Result<String, clap::Error> {
        StringValueParser::new().parse_ref(command, arg, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(self.0.iter().map(|&choice| PossibleValue::new(choice))))
    }
}

impl clap::Args for Overrides {
    fn augment_args(command: Command) -> Command {
        let env = Arg::new("env")
            .long("env")
            .value_name("KEY=VALUE")
            .value_hint(ValueHint::Other)
            .action(ArgAction::Append)
            .help_heading("Instructions")
            .help("Set an environment variable for junior's settings and the programs that it runs (repeatable)");
        command.args(flags().map(|(setting, flag)| argument(setting, flag))).arg(env)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Overrides {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut overrides = Self::default();
        overrides.update_from_arg_matches(matches)?;
        Ok(overrides)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        let mut in_order = Vec::new();
        for (setting, flag) in flags() {
            if matches.value_source(flag.long) != Some(ValueSource::CommandLine) {
                continue;
            }
            let texts: Vec<String> = match flag.takes {
                Takes::Nothing(value) => vec![value.to_string()],
                _ => matches.get_many::<String>(flag.long).into_iter().flatten().cloned().collect(),
            };
            // Ignore empty values, because a pipeline may pass `--base-sha "$BEFORE"` with the
            // variable unset.
            let places = matches.indices_of(flag.long).into_iter().flatten();
            let filled = places.zip(texts).filter(|(_, text)| !text.is_empty());
            in_order.extend(
                filled.map(|(place, text)| (place, Given { setting, flag: Some(flag), text })),
            );
        }
        in_order.sort_by_key(|&(place, _)| place);
        self.given.extend(in_order.into_iter().map(|(_, given)| given));
        for text in matches.get_many::<String>("env").into_iter().flatten() {
            // Do not echo the argument. Without its name, it may be a bare credential.
            let message = "`--env` takes `KEY=VALUE`\n";
            let pair = split_pair(text);
            self.env.push(pair.ok_or_else(|| clap::Error::raw(ErrorKind::InvalidValue, message))?);
        }
        Ok(())
    }
}
