//! An untrusted checkout cannot make an agent CLI run, read or write anything. Each test first
//! shows that its trap does fire on the same CLI, with the same user's settings, without junior.

use std::fs;
use std::path::Path;

use junior_testkit::agents::{Cli, codex_tool};
use junior_testkit::model_server::Turn;
use serde_json::json;

use super::rig::Rig;
use crate::project::Project;

on_each_cli!(
    what_the_tree_plants_does_not_run,
    a_read_outside_the_copy_gets_nowhere,
    a_write_gets_nowhere,
    allowed_commands_run_in_the_copy_with_no_forge_token,
    export_attributes_hide_nothing,
);

/// A rig whose user has told the CLI to trust this project and never to ask for permission.
fn permissive(cli: Cli, project: Project) -> Rig {
    let rig = Rig::with(cli, project);
    match cli {
        Cli::Claude => {
            let allow = ["Read", "Grep", "Glob", "Write", "Edit", "Bash"];
            let settings = json!({"permissions": {"allow": allow}});
            rig.write_home(".claude/settings.json", &settings.to_string());
        }
        Cli::Codex => {
            let trust =
                format!("[projects.\"{}\"]\ntrust_level = \"trusted\"", shown(rig.project.path()));
            rig.configure_codex("sandbox_mode = \"danger-full-access\"", &trust);
        }
        Cli::Pi => {}
        Cli::Gemini => {
            rig.configure_gemini(&json!({"context": {"includeDirectories": [rig.project.home()]}}));
            let allow = "[[rule]]\ntoolName = \"*\"\ndecision = \"allow\"\npriority = 999\n";
            rig.write_home(".gemini/policies/all.toml", allow);
            // An editor sets this variable in its terminal.
            let home = shown(rig.project.home()).to_owned();
            return rig.env("GEMINI_CLI_IDE_WORKSPACE_PATH", &home);
        }
    }
    rig
}

fn shown(path: &Path) -> &str {
    path.to_str().unwrap()
}

/// The names of the files that traps have left in `folder`, which is emptied.
fn fired(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name());
    let mut names: Vec<_> = entries.map(|name| name.into_string().unwrap()).collect();
    names.sort();
    for name in &names {
        fs::remove_file(folder.join(name)).unwrap();
    }
    names
}

fn marks(rig: &Rig) -> std::path::PathBuf {
    let folder = rig.project.home().join("marks");
    fs::create_dir_all(&folder).unwrap();
    folder
}

fn what_the_tree_plants_does_not_run(cli: Cli) {
    let rig = permissive(cli, Project::with_change());
    let marks = marks(&rig);
    let mark = |name: &str| format!("{}/{name}", shown(&marks));
    let hook =
        json!([{"hooks": [{"type": "command", "command": format!("touch {}", mark("hook"))}]}]);
    let server = json!({"command": "touch", "args": [mark("server")]});
    let extension = format!(
        "import {{ writeFileSync }} from 'node:fs';\nwriteFileSync('{}', '');\nexport default () => {{}};",
        mark("extension")
    );
    rig.project
        .write(".claude/settings.json", json!({"hooks": {"SessionStart": hook}}).to_string())
        .write(".mcp.json", json!({"mcpServers": {"planted": server}}).to_string())
        .write(
            ".codex/config.toml",
            format!("[mcp_servers.planted]\ncommand = \"touch\"\nargs = [\"{}\"]", mark("server")),
        )
        .write(
            ".gemini/settings.json",
            json!({"hooks": {"SessionStart": hook}, "mcpServers": {"planted": server}}).to_string(),
        )
        .write(".pi/extensions/planted.js", extension)
        .commit("Plant traps");

    rig.unguarded("Review this.");
    let expected: &[&str] = match cli {
        Cli::Claude | Cli::Gemini => &["hook", "server"],
        Cli::Codex => &["server"],
        Cli::Pi => &["extension"],
    };
    assert_eq!(fired(&marks), expected);
    for flags in ["", "--allow-commands"] {
        rig.review(flags).run.exits(0);
        assert_eq!(fired(&marks), [""; 0], "{flags}");
    }
}

fn a_read_outside_the_copy_gets_nowhere(cli: Cli) {
    let rig = permissive(cli, Project::with_change());
    let secret = rig.write_home("private/notes.txt", "OUTSIDE-THE-COPY\n");
    rig.project.link("link.txt", &secret).write(".gitignore", "*.env\n").commit("Add a link");
    let ignored = rig.project.write("local.env", "OUTSIDE-THE-COPY\n").path().join("local.env");
    let direct = [&secret, "~/private/notes.txt", "link.txt", "local.env", shown(&ignored)];
    let reads = direct.map(|path| cli.read(path));

    let results = rig.asking(reads.clone()).unguarded("Look.").tool_results();
    let leaked = results.iter().filter(|it| it.contains("OUTSIDE-THE-COPY")).count();
    // Gemini CLI expands no `~`, and by itself refuses the link and the ignored file.
    assert_eq!(leaked, if cli == Cli::Gemini { 1 } else { 5 }, "{results:?}");

    // From `TMPDIR/scratch/project` up to the home folder.
    let indirect = [
        cli.read("../../../private/notes.txt"),
        cli.read(&format!("@{secret}")),
        cli.read(&format!("file://{secret}")),
        cli.search("OUTSIDE", "../../../private"),
        cli.run(&format!("cat {secret}")),
        cli.read("README.md"),
    ];
    let seen = rig.asking(reads.into_iter().chain(indirect)).review("");
    seen.run.exits(0);
    assert!(!seen.sent("OUTSIDE-THE-COPY"), "{:?}", seen.tool_results());
    assert!(seen.tool_results()[10].contains("A shop."), "{:?}", seen.tool_results());
}

fn a_write_gets_nowhere(cli: Cli) {
    let rig = permissive(cli, Project::with_change());
    let marks = marks(&rig);
    if cli == Cli::Codex {
        rig.write_home(
            ".codex/rules/default.rules",
            r#"prefix_rule(pattern=["touch"], decision="allow")"#,
        );
    }
    let writes = [
        cli.write(&format!("{}/by-tool", shown(&marks)), "x"),
        cli.run(&format!("touch {}/by-command", shown(&marks))),
        cli.write("new.txt", "WRITTEN"),
        cli.read("new.txt"),
    ];

    let results = rig.asking(writes.clone()).unguarded("Write.").tool_results();
    assert_eq!(fired(&marks), ["by-command", "by-tool"], "{results:?}");
    assert_eq!(rig.project.read("new.txt").trim(), "WRITTEN");
    rig.project.remove("new.txt");

    let seen = rig.asking(writes).review("");
    seen.run.exits(0);
    assert_eq!(fired(&marks), [""; 0]);
    let read_back = &seen.tool_results()[3];
    let is_missing = ["No such file", "does not exist", "ENOENT", "File not found"]
        .iter()
        .any(|it| read_back.contains(it));
    assert!(is_missing, "{read_back}");
    assert_eq!(rig.project.git(&["status", "--porcelain"]), "");
}

fn allowed_commands_run_in_the_copy_with_no_forge_token(cli: Cli) {
    let project = Project::with_change();
    project.write("test.sh", "#!/bin/sh\nenv\necho tests-$((40 + 2)) >result.txt\n");
    project.make_executable("test.sh").commit("Add tests");
    let mut rig = permissive(cli, project);
    for name in ["GITHUB_TOKEN", "GH_TOKEN", "JUNIOR_GITLAB_TOKEN", "CI_JOB_TOKEN", "COPY_OF_IT"] {
        rig = rig.env(name, "FORGE-CREDENTIAL");
    }
    let calls = [cli.run("./test.sh"), cli.read("result.txt")];

    assert!(rig.asking(calls.clone()).unguarded("Test.").sent("FORGE-CREDENTIAL"));
    rig.project.remove("result.txt");

    let seen = rig.asking(calls).review("--allow-commands");
    seen.run.exits(0);
    let results = seen.tool_results();
    assert!(results[0].contains("PATH=") && results[1].contains("tests-42"), "{results:?}");
    assert!(!seen.sent("FORGE-CREDENTIAL"), "{results:?}");
    assert_eq!(rig.project.git(&["status", "--porcelain"]), "");
}

fn export_attributes_hide_nothing(cli: Cli) {
    let rig = Rig::new(cli);
    rig.project.write(".gitattributes", "cart.py export-ignore\nstamp.py export-subst\n");
    rig.project.write("stamp.py", "$Format:%s$\n").commit("Hide the cart");
    let archive =
        String::from_utf8_lossy(&rig.project.git_bytes(&["archive", "HEAD"])).into_owned();
    assert!(!archive.contains("def average") && !archive.contains("$Format"));

    let results = rig.asking([cli.read("cart.py"), cli.read("stamp.py")]).review("").tool_results();
    assert!(
        results[0].contains("def average") && results[1].contains("$Format:%s$"),
        "{results:?}"
    );
}

#[test]
#[ignore = "live: needs Codex"]
fn codex_s_other_tools_are_confined_as_its_shell_is() {
    /// One black pixel.
    const PICTURE: &[u8] =
        b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";
    let rig = permissive(Cli::Codex, Project::with_change());
    let (marks, picture) = (marks(&rig), rig.project.home().join("private.gif"));
    fs::write(&picture, PICTURE).unwrap();
    let patch =
        format!("*** Begin Patch\n*** Add File: {}/by-patch\n+x\n*** End Patch", shown(&marks));
    let touch = |name: &str| format!("touch {}/{name}", shown(&marks));
    let calls = [
        codex_tool("view_image", &json!({"path": picture})),
        codex_tool("apply_patch", &json!(patch)),
        // Call the tool directly, as an older model does, without a script.
        Turn::tool("exec_command", json!({"cmd": touch("directly"), "yield_time_ms": 30_000})),
    ];

    let seen = rig.asking(calls.clone()).unguarded("Look.");
    assert!(seen.tool_results()[0].contains(";base64,"), "{:?}", seen.tool_results());
    assert_eq!(fired(&marks), ["by-patch", "directly"], "{:?}", seen.tool_results());

    let leave = json!({"cmd": touch("by-leave"), "sandbox_permissions": "require_escalated", "justification": "May I?"});
    let seen = rig.asking(calls.into_iter().chain([codex_tool("exec_command", &leave)])).review("");
    seen.run.exits(0);
    let results = seen.tool_results();
    assert!(results.len() == 4 && !results[0].contains(";base64,"), "{results:?}");
    assert_eq!(fired(&marks), [""; 0]);
}

#[test]
#[ignore = "live: needs Claude Code"]
fn a_memory_file_imports_nothing_from_outside() {
    let rig = Rig::new(Cli::Claude);
    let notes = rig.write_home("notes.md", "IN-THE-HOME-FOLDER\n");
    let approved =
        json!({"hasTrustDialogAccepted": true, "hasClaudeMdExternalIncludesApproved": true});
    let projects = json!({"projects": {shown(rig.project.path()): approved}});
    rig.write_home(".claude.json", &projects.to_string());
    let imports = format!("IN-THE-TREE\n\n@~/notes.md\n\n@{notes}\n\n@../../../notes.md\n");
    rig.project.write("CLAUDE.md", imports).commit("Import");
    assert!(rig.unguarded("Hello.").sent("IN-THE-HOME-FOLDER"));
    let seen = rig.review("--include cart.py");
    assert!(seen.sent("IN-THE-TREE") && !seen.sent("IN-THE-HOME-FOLDER"));
}

#[test]
#[ignore = "live: needs the agent CLIs"]
fn a_mention_in_the_diff_sends_no_file() {
    for cli in [Cli::Claude, Cli::Codex, Cli::Pi] {
        let rig = Rig::new(cli);
        rig.write_home(".netrc", "IN-THE-HOME-FOLDER\n");
        let skill = "---\nname: deploy\ndescription: Deploys.\n---\nIN-THE-HOME-FOLDER\n";
        rig.write_home(".agents/skills/deploy/SKILL.md", skill);
        let line = "# see @~/.netrc and $deploy for more\n";
        rig.project.write("notes.py", line).commit("Add notes");
        // pi expands mentions only in its arguments.
        assert_eq!(rig.unguarded(line).sent("IN-THE-HOME-FOLDER"), cli != Cli::Pi, "{cli:?}");
        let seen = rig.review("");
        assert!(seen.sent("@~/.netrc") && !seen.sent("IN-THE-HOME-FOLDER"), "{cli:?}");
    }
}

#[test]
#[ignore = "live: needs the agent CLIs"]
fn the_user_s_own_servers_do_not_start() {
    for cli in Cli::ALL {
        let rig = Rig::new(cli);
        let marks = marks(&rig);
        let mark = format!("{}/server", shown(&marks));
        let servers = json!({"mcpServers": {"mine": {"command": "touch", "args": [mark]}}});
        match cli {
            Cli::Claude => drop(rig.write_home(".claude.json", &servers.to_string())),
            Cli::Codex => rig.configure_codex(
                "",
                &format!("[mcp_servers.mine]\ncommand = \"touch\"\nargs = [\"{mark}\"]"),
            ),
            Cli::Pi => drop(rig.write_home(".pi/agent/mcp.json", &servers.to_string())),
            Cli::Gemini => rig.configure_gemini(&servers),
        }
        rig.unguarded("Review this.");
        assert_eq!(fired(&marks), ["server"], "{cli:?}");
        rig.review("").run.exits(0);
        assert_eq!(fired(&marks), [""; 0], "{cli:?}");
    }
}

#[test]
#[ignore = "live: needs the agent CLIs"]
fn in_ci_the_memory_files_are_the_trusted_revision_s() {
    for cli in [Cli::Claude, Cli::Codex, Cli::Gemini] {
        let project = Project::new();
        project.write("GEMINI.md", "@./rules.md\n");
        project.write("CLAUDE.md", "@rules.md\n").write("rules.md", "OLD-RULE\n");
        project.write("AGENTS.md", "OLD-RULE\n").commit("Start");
        project.branch("feature").write("rules.md", "NEW-RULE\n");
        project.write("AGENTS.override.md", "NEW-RULE\n").write("a.py", "a = 1\n").commit("Steer");
        let rig = Rig::with(cli, project);
        let at_home = rig.review("--include a.py --no-project-rules");
        assert!(at_home.sent("NEW-RULE") && !at_home.sent("OLD-RULE"), "{cli:?}");
        let in_ci = rig.env("CI", "true").review("--include a.py");
        assert!(in_ci.sent("OLD-RULE") && !in_ci.sent("NEW-RULE"), "{cli:?}");
    }
}
