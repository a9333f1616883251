//! Recognises the paths that configure or instruct an agent CLI, in any spelling that a file system
//! accepts.

use std::borrow::Cow;
use std::path::Path;

use junior_review::compose::DIFF_FOLDER;

/// Names that are left out of the copy at any depth. They hold the CLIs' settings, hooks, servers,
/// skills and extensions, or would hide code from their searches.
const CONFIGURATION: [&str; 12] = [
    ".agents",
    ".claude.json",
    ".codex",
    ".fdignore",
    ".gemini",
    ".geminiignore",
    ".git",
    ".ignore",
    ".mcp.json",
    ".pi",
    ".rgignore",
    ".ripgreprc",
];
/// Claude Code's folder, which holds both its configuration and, as Markdown, instructions.
const CLAUDE_FOLDER: &str = ".claude";
const CLAUDE_EXTENSIONS: [&str; 7] =
    ["agents", "commands", "hooks", "output-styles", "plugins", "skills", "workflows"];
const MEMORY_FILES: [&str; 6] =
    ["AGENT.md", "AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md"];

/// How the copy's disk compares names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum DiskNaming {
    Exact,
    /// Case-insensitive, as on macOS and Windows, where `claude.md` is `CLAUDE.md`.
    Folded,
}

impl DiskNaming {
    /// Detects whether the file system ignores case. `folder` must exist and have a lower-case
    /// name.
    pub(super) fn of_disk(folder: &Path) -> Self {
        let shouted =
            folder.with_file_name(folder.file_name().unwrap_or_default().to_ascii_uppercase());
        if shouted.exists() { Self::Folded } else { Self::Exact }
    }

    /// Normalises a path, so that two paths to the same file on this file system are equal.
    pub(super) fn key(self, path: &str) -> Cow<'_, str> {
        match self {
            Self::Exact => Cow::Borrowed(path),
            Self::Folded => Cow::Owned(path.split('/').map(fold).collect::<Vec<_>>().join("/")),
        }
    }

    /// Whether an agent loads this file as instructions automatically.
    pub(super) fn is_instruction(self, path: &str) -> bool {
        let name = self.key(path.rsplit('/').next().unwrap_or(path));
        MEMORY_FILES.iter().any(|memory| self.key(memory) == name)
            || path.split('/').any(|part| fold(part) == CLAUDE_FOLDER)
    }
}

/// Whether a path stays out of the copy, on any disk.
pub(super) fn is_withheld(path: &str) -> bool {
    // With a `HEAD`, git could take the copy for a bare repository and run what its `config` says.
    if fold(path) == "head" {
        return true;
    }
    if !path.starts_with('.') && !path.contains("/.") && path.is_ascii() {
        return false;
    }
    let parts: Vec<_> = path.split('/').map(fold).collect();
    let is_markdown = Path::new(&parts[parts.len() - 1]).extension().is_some_and(|end| end == "md");
    let configures_claude = |(index, part): (usize, &String)| {
        let next = parts.get(index + 1).map(String::as_str).unwrap_or_default();
        part == CLAUDE_FOLDER && (!is_markdown || CLAUDE_EXTENSIONS.contains(&next))
    };
    parts[0] == DIFF_FOLDER
        || parts.iter().any(|part| CONFIGURATION.contains(&part.as_str()))
        || parts.iter().enumerate().any(configures_claude)
}

/// Normalises a name in every way that a file system might. APFS folds case, including `ſ`. HFS+
/// ignores invisible characters. NTFS drops a stream's name and trailing dots and spaces.
fn fold(name: &str) -> String {
    let is_invisible = |c: &char| matches!(c, '\u{200C}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{206A}'..='\u{206F}' | '\u{FEFF}');
    let name = name.split(':').next().unwrap_or(name).trim_end_matches(['.', ' ']);
    let visible = name.chars().filter(|c| !is_invisible(c));
    visible.flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn configuration_is_withheld_however_it_is_spelt() {
        for path in [
            ".claude/settings.json",
            ".claude/skills/x/SKILL.md",
            ".claude",
            "app/.claude/commands/x.md",
            ".CLAUDE/Settings.json",
            ".claude./settings.json",
            ".clau\u{200c}de/settings.json",
            "\u{feff}.codex/config.toml",
            ".agent\u{17f}/skills/x/SKILL.md",
            ".mcp.json::$DATA",
            ".pi/SYSTEM.md",
            "src/.ignore",
            ".Junior-Diff/a.py.diff",
            ".junior-diff",
            "HEAD",
        ] {
            assert!(is_withheld(path), "{path}");
        }
    }

    #[test]
    fn ordinary_files_and_instructions_stay() {
        for path in [
            "CLAUDE.md",
            ".claude/CLAUDE.md",
            ".claude/rules/sql.md",
            ".github/workflows/ci.yml",
            ".gitignore",
            "agents/pi/codex.rs",
            "fixtures/.junior-diff/a.diff",
            "head/office.txt",
        ] {
            assert!(!is_withheld(path), "{path}");
        }
    }

    #[test]
    fn a_memory_file_s_case_counts_only_where_the_disk_keeps_it() {
        assert!(DiskNaming::Exact.is_instruction("a/b/AGENTS.md"));
        for path in ["docs/agents.md", "AGENT\u{17f}.md", "Claude.md "] {
            assert!(
                DiskNaming::Folded.is_instruction(path) && !DiskNaming::Exact.is_instruction(path),
                "{path}"
            );
        }
    }
}
