//! A `.junior.yaml` in a subfolder, which gives prompts, rules and ignores for that folder alone.

use std::path::Path;

use junior_base::{Environment, Failure, Result};
use junior_review::compose::{Globs, scoped_prompt};
use junior_settings::scalar::listed;
use junior_settings::{Choice, ConfigFile, Overrides, Owner, Prompt, Settings, front_matter};

use super::Guidance;
use super::source::GuidanceSource;
use crate::Reporter;
use crate::config::PROJECT_FILES;
use crate::markdown_imports::join;

/// The keys that can apply to one folder. The others are about a whole run.
const FOLDER_KEYS: [&str; 3] = ["context.prompts", "context.rules", "output.ignore"];
/// A placeholder for the repository's root while a file is parsed, because the file is not read
/// from disk.
const VIRTUAL_ROOT: &str = "/junior-repository";

/// Adds what the settings file in `folder` says about the changed `paths`, if there is such a file.
pub(super) fn add(
    guidance: &mut Guidance,
    source: &GuidanceSource<'_>,
    folder: &str,
    paths: &[&str],
    reporter: &dyn Reporter,
) -> Result<()> {
    for name in PROJECT_FILES.map(|name| format!("{folder}{name}")) {
        let Some(text) = source.own_or_trusted_text(&name)? else { continue };
        let Settings { context, output, .. } = parse(&name, folder, &text, reporter)?;
        let for_all = context.prompts.iter().map(|prompt| (&[][..], prompt));
        let for_some = context.rules.iter().map(|rule| (&rule.paths[..], &rule.prompt));
        for (patterns, prompt) in for_all.chain(for_some) {
            let globs = Globs::new(patterns)?;
            if globs.is_empty() || paths.iter().any(|path| globs.matches_within(folder, path)) {
                let text = prompt_text(source, &name, prompt)?;
                guidance.prompts.push(scoped_prompt(folder, patterns, &text));
            }
        }
        guidance.ignore.extend(output.ignore.into_iter().map(|rule| rule.within(folder)));
        break;
    }
    Ok(())
}

fn parse(name: &str, folder: &str, text: &str, reporter: &dyn Reporter) -> Result<Settings> {
    let (env, folder) = (Environment::default(), &Path::new(VIRTUAL_ROOT).join(folder));
    let file = ConfigFile { name, text, folder, working_dir: folder, owner: Owner::Project };
    let settings = Settings::load(&[file.parse(&env)?], &env, &Overrides::default(), folder)?;
    for warning in settings.choices.warnings() {
        reporter.warn(warning);
    }
    let set = settings.choices.iter().filter(|choice| !choice.origins().is_empty());
    let unused: Vec<_> = set.map(Choice::key).filter(|key| !FOLDER_KEYS.contains(key)).collect();
    if !unused.is_empty() {
        reporter.warn(&format!(
            "ignoring {} in {}: a subfolder's settings give only prompts, rules and ignores, unless \
             junior is started there",
            listed(unused),
            listed([name])
        ));
    }
    Ok(settings)
}

fn prompt_text(source: &GuidanceSource<'_>, config_name: &str, prompt: &Prompt) -> Result<String> {
    let path = match prompt {
        Prompt::Text(text) => return Ok(text.clone()),
        Prompt::File(path) => path,
    };
    let inside = path.strip_prefix(VIRTUAL_ROOT).ok();
    let name = inside.and_then(|path| join("", &path.to_string_lossy().replace('\\', "/")));
    let text = name.as_ref().map_or(Ok(None), |name| source.own_or_trusted_text(name))?;
    let Some((name, text)) = name.zip(text) else {
        let file = listed([inside.unwrap_or(path).to_string_lossy()]);
        let config = listed([config_name]);
        return Err(Failure::usage(format!(
            "{config} names the prompt file {file}, which the repository does not hold"
        ))
        .hint("commit the file, and give its path from that folder"));
    };
    Ok(front_matter::parse(&text).map_err(|mistake| mistake.in_file(&name))?.body.to_owned())
}
