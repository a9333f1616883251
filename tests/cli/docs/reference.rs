//! The parts of the manual that are generated from the binary. `UPDATE_DOCS=1` rewrites them.

use std::fmt::Write;

use serde_json::{Value, json};

use super::{DOCS, read_page};
use crate::mcp::client::Client;
use crate::project::Project;

const UPDATE: &str = "UPDATE_DOCS=1 cargo test --test cli docs::reference";
const GLOBAL: &str = "Global options";

/// Checks the text between the page's two markers.
fn check_generated(name: &str, generated: &str) {
    let (start, end) =
        (format!("<!-- Generated: {UPDATE} -->\n"), "<!-- End of generated text -->");
    let page = read_page(name);
    let (before, rest) = page.split_once(&start).expect("the first marker");
    let (written, after) = rest.split_once(end).expect("the second marker");
    let generated = format!("{generated}\n");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        let page = [before, &start, &generated, end, after].concat();
        std::fs::write(format!("{DOCS}/{name}"), page).unwrap();
    } else {
        assert!(written == generated, "docs/{name} is out of date: run `{UPDATE}`");
    }
}

#[test]
fn the_commands_are_those_of_the_help() {
    let project = Project::new();
    let (top, run) = (Help::of(&project, "junior"), Help::of(&project, "junior run"));
    let is_setting = |it: &&Entry| !["Arguments", "Options", GLOBAL].contains(&it.heading.as_str());
    let settings: Vec<_> = run.entries.iter().filter(is_setting).collect();

    let mut page = String::from("\n| Command | Does |\n|---|---|\n");
    for Entry { name, help, .. } in top.commands() {
        writeln!(page, "| [`junior {name}`](#junior-{name}) | {help} |").unwrap();
    }
    for command in top.commands() {
        write_command(&mut page, &project, "junior", command, &settings);
    }
    page.push_str(
        "\n## Global flags\n\nEvery command takes these. Only `junior` itself takes `--version`.\n",
    );
    write_table(&mut page, top.entries.iter().filter(|it| it.heading != "Commands"));
    page.push_str(
        "\n## Settings flags\n\nThese flags override the [settings](settings.md) for one run.\n",
    );
    for group in settings.chunk_by(|a, b| a.heading == b.heading) {
        writeln!(page, "\n### {}", group[0].heading).unwrap();
        write_table(&mut page, group.iter().copied());
    }
    check_generated("commands.md", &page);
}

#[test]
fn the_mcp_tools_are_those_that_the_server_lists() {
    let project = Project::with_change();
    let mut client = Client::connect(&project, "");
    let listed = client.request("tools/list", &json!({}));
    client.close().exits(0);

    let mut text = String::from("\n| Tool | Does | Arguments |\n|---|---|---|\n");
    let mut argument_rows = Vec::new();
    for tool in listed["result"]["tools"].as_array().unwrap() {
        let arguments = tool["inputSchema"]["properties"].as_object().unwrap();
        let (name, does) = (tool["name"].as_str().unwrap(), description(tool));
        writeln!(text, "| `{name}` | {does} | {} |", in_backticks(arguments.keys())).unwrap();
        let row = |(name, schema)| format!("| `{name}` | {} |\n", description(schema));
        argument_rows.extend(arguments.iter().map(row));
    }
    argument_rows.sort();
    argument_rows.dedup();
    text.push_str("\n| Argument | Means |\n|---|---|\n");
    check_generated("mcp.md", &(text + &argument_rows.concat()));
}

/// What a tool or an argument says of itself, and any choices that this leaves out.
fn description(item: &Value) -> String {
    let text = item["description"].as_str().unwrap();
    let choices = item["enum"].as_array().into_iter().flatten().filter_map(Value::as_str);
    if choices.clone().all(|choice| text.contains(&format!("`{choice}`"))) {
        return text.into();
    }
    format!("{text} One of {}.", in_backticks(choices))
}

/// Writes the sections of a command and of its subcommands. The shared flags are only linked to.
fn write_command(
    page: &mut String,
    project: &Project,
    parent: &str,
    listed: &Entry,
    settings: &[&Entry],
) {
    let command = format!("{parent} {}", listed.name);
    let help = Help::of(project, &command);
    assert!(listed.help.starts_with(&help.about), "`{command}` says it is: {}", help.about);
    write!(page, "\n## {command}\n\n{}.\n\n```\n{}\n```\n", listed.help, help.usage).unwrap();
    let (taken, left_out): (Vec<&Entry>, Vec<&Entry>) =
        settings.iter().copied().partition(|it| help.entries.contains(it));
    // A command with only a few of the settings flags lists them as its own.
    let takes_settings = taken.len() > left_out.len();
    let is_shared = |it: &Entry| {
        it.heading == GLOBAL || it.name == "-h, --help" || (takes_settings && taken.contains(&it))
    };
    write_table(page, help.entries.iter().filter(|it| it.heading != "Commands" && !is_shared(it)));
    if takes_settings {
        let flags =
            left_out.iter().filter_map(|it| it.name.split(' ').find(|it| it.starts_with("--")));
        let except = if left_out.is_empty() { "" } else { ", except " };
        let link = "[settings flags](#settings-flags)";
        writeln!(page, "\nIt takes the {link}{except}{}.", in_backticks(flags)).unwrap();
    }
    for note in &help.notes {
        writeln!(page, "\n{note}").unwrap();
    }
    for subcommand in help.commands() {
        write_command(page, project, &command, subcommand, settings);
    }
}

fn write_table<'a>(page: &mut String, entries: impl Iterator<Item = &'a Entry>) {
    for (index, Entry { name, help, .. }) in entries.enumerate() {
        assert!(!help.is_empty(), "`{name}` has no help");
        if index == 0 {
            page.push_str("\n| Argument or flag | Meaning |\n|---|---|\n");
        }
        let [name, help] = [name, help].map(|cell| cell.replace('|', "\\|"));
        writeln!(page, "| `{name}` | {help} |").unwrap();
    }
}

fn in_backticks(names: impl Iterator<Item = impl AsRef<str>>) -> String {
    names.map(|name| format!("`{}`", name.as_ref())).collect::<Vec<_>>().join(", ")
}

/// What clap prints for a command's `-h`.
struct Help {
    about: String,
    usage: String,
    entries: Vec<Entry>,
    /// The paragraphs after the flags.
    notes: Vec<String>,
}

/// A subcommand, an argument or a flag.
#[derive(PartialEq)]
struct Entry {
    heading: String,
    name: String,
    help: String,
}

impl Help {
    fn of(project: &Project, command: &str) -> Self {
        let run = project.junior(&format!("{} -h", command.strip_prefix("junior").unwrap()));
        let mut paragraphs = run.exits(0).stdout.trim_end().split("\n\n");
        let about = paragraphs.next().unwrap().to_owned();
        let usage = paragraphs.next().unwrap().strip_prefix("Usage: ").unwrap();
        let usage = usage.lines().map(str::trim).collect::<Vec<_>>().join("\n");
        let mut help = Self { about, usage, entries: Vec::new(), notes: Vec::new() };
        for paragraph in paragraphs {
            match paragraph.split_once(":\n") {
                Some(("Examples", _)) => {}
                Some((heading, list)) => {
                    // clap puts the help on the next line where the flags are long.
                    let list = list.replace("\n          ", "  ");
                    help.entries.extend(list.lines().map(|line| Entry::parse(heading, line)));
                }
                None => help.notes.push(paragraph.replace('\n', " ")),
            }
        }
        help
    }

    fn commands(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|it| it.heading == "Commands" && it.name != "help")
    }
}

impl Entry {
    fn parse(heading: &str, line: &str) -> Self {
        let (name, help) = line.trim().split_once("  ").unwrap_or((line.trim(), ""));
        Self { heading: heading.into(), name: name.into(), help: help.trim().into() }
    }
}
