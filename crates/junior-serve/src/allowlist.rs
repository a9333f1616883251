//! Which repositories the server works for.

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use junior_base::text::excerpt;
use junior_base::{Failure, Result};
use junior_forge::{Address, ForgeKind};

/// The globs of `JUNIOR_REPOSITORIES`. A glob matches from the start of a repository's name, and
/// ignores case. A glob that matches a group also matches every repository in it. If several globs
/// match, the last one decides.
pub(crate) struct RepositoryAllowlist {
    globs: Vec<RepositoryGlob>,
}

struct RepositoryGlob {
    /// The forge that the glob is limited to, by a prefix such as `gitlab:`.
    forge: Option<ForgeKind>,
    /// Whether the glob starts with `!`, and so excludes what it matches.
    excludes: bool,
    matcher: Gitignore,
}

impl RepositoryAllowlist {
    /// Parses a JSON list of globs, or globs separated by commas, semicolons or white space.
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let globs = serde_json::from_str::<Vec<&str>>(text).unwrap_or_else(|_| {
            text.split(|c: char| c == ',' || c == ';' || c.is_whitespace()).collect()
        });
        // `docker run --env-file` leaves the quotes around a value.
        let globs = globs.into_iter().map(|glob| glob.trim_matches(['"', '\'']));
        let globs = globs.filter(|glob| !glob.is_empty()).map(RepositoryGlob::parse);
        Ok(Self { globs: globs.collect::<Result<_>>()? })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.globs.is_empty()
    }

    pub(crate) fn allows(&self, Address { forge, project, .. }: &Address) -> bool {
        let matches = |glob: &&RepositoryGlob| {
            glob.forge.is_none_or(|only| only == *forge)
                && glob.matcher.matched_path_or_any_parents(project, true).is_ignore()
        };
        self.globs.iter().rfind(matches).is_some_and(|glob| !glob.excludes)
    }
}

impl RepositoryGlob {
    fn parse(text: &str) -> Result<Self> {
        let mistake = |why: &str| {
            Failure::usage(format!("`{}` in `JUNIOR_REPOSITORIES` {why}", excerpt(text, 80)))
                .hint("write globs such as `acme/*`, `!acme/secrets` or `gitlab:group/app`")
        };
        let glob = text.strip_prefix('!').unwrap_or(text);
        let (forge, glob) = match glob.split_once(':') {
            Some((name, glob)) => {
                let forge = ForgeKind::of_slug(name);
                (Some(forge.ok_or_else(|| mistake("does not begin with a forge's name"))?), glob)
            }
            None => (None, glob),
        };
        let mut builder = GitignoreBuilder::new("");
        let matcher = (builder.allow_unclosed_class(false).case_insensitive(true))
            .and_then(|it| it.add_line(None, &format!("/{}", glob.trim_matches('/'))))
            .and_then(|builder| builder.build());
        let matcher = matcher.map_err(|_| mistake("is not a glob"))?;
        Ok(Self { forge, excludes: text.starts_with('!'), matcher })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn allows(globs: &str, project: &str) -> bool {
        let (server, project) = (String::new(), project.into());
        let address = Address { forge: ForgeKind::GitLab, server, project, number: 1 };
        RepositoryAllowlist::parse(globs).unwrap().allows(&address)
    }

    #[test]
    fn globs_are_read_as_people_write_them() {
        for (globs, project, expected) in [
            ("", "acme/shop", false),
            ("*", "acme/shop", true),
            ("*/*", "acme/shop", true),
            ("acme/*", "ACME/Shop", true),
            ("acme/*", "acme/team/shop", true),
            ("acme", "acme/shop", true),
            ("acme", "evil/acme", false),
            ("acme/*", "acme-evil/shop", false),
            ("acme/shop", "acme/shop-2", false),
            ("other/*, acme/sh*\r\n", "acme/shop", true),
            ("\"other/* acme/*\"", "acme/shop", true),
            (r#"["acme/My Project/*"]"#, "acme/My Project/shop", true),
            ("acme/*,!acme/secrets", "acme/secrets", false),
            ("acme/*,!acme/team,acme/team/open", "acme/team/open", true),
            ("!acme/secrets", "acme/shop", false),
            ("gitlab:acme/*", "acme/shop", true),
            ("github:acme/*", "acme/shop", false),
        ] {
            assert_eq!(allows(globs, project), expected, "{globs} for {project}");
        }
    }

    #[test]
    fn a_url_or_a_broken_glob_is_refused() {
        for globs in ["https://github.com/acme/*", "acme/[a"] {
            let failure = RepositoryAllowlist::parse(globs).err().unwrap();
            assert!(failure.message.contains(globs), "{failure}");
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn an_owners_glob_allows_that_owner_alone(owner in "[ab-]{1,3}", project in "[abA-]{1,3}(/[ab]{1,2}){1,3}") {
            let is_theirs = project.to_lowercase().starts_with(&format!("{owner}/"));
            prop_assert_eq!(allows(&format!("{owner}/*"), &project), is_theirs);
        }
    }
}
