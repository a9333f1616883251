//! Finding the pull request that a run is about: from `--pr`, from variables, or from `origin`.

use junior_base::text::excerpt;
use junior_base::{Environment, Failure, Result};

use crate::address::Address;
use crate::forges::ForgeKind;
use crate::git_remote::GitRemote;
use crate::settings::ForgeSettings;
use crate::site::SiteInputs;
use crate::urls::parse_number;

/// Runbooks that are not tied to a forge. They publish to the pull request that CI is building.
const ROAMING_RUNBOOKS: [&str; 3] = ["claude_review", "codex_review", "code_tour"];

/// The inputs from which [`find`] identifies the pull request, other than the forges' settings.
#[derive(Debug, Default)]
pub struct RequestQuery<'a> {
    /// The value of `--pr`.
    pub named: Option<&'a str>,
    pub runbook: &'a str,
    pub publishes: bool,
    /// The URL of the checkout's main remote.
    pub origin: Option<&'a str>,
}

/// The answer of [`find`].
#[derive(Debug)]
pub enum FoundRequest {
    At(Address),
    /// The runbook needs a pull request, but none is named. The failure says what to set.
    Unnamed(Failure),
    /// The run is not about a pull request.
    Nothing,
}

/// Works out which pull request a run is about. Sends nothing.
#[inline]
pub fn find(
    query: &RequestQuery,
    settings: &ForgeSettings,
    env: &Environment,
) -> Result<FoundRequest> {
    let wanted = ForgeKind::of_runbook(query.runbook);
    let roams = query.publishes && ROAMING_RUNBOOKS.contains(&query.runbook);
    if query.named.is_none() && wanted.is_none() && !roams {
        return Ok(FoundRequest::Nothing);
    }
    search(query, wanted, SiteInputs { settings, env })
}

fn search(
    query: &RequestQuery,
    wanted: Option<ForgeKind>,
    given: SiteInputs,
) -> Result<FoundRequest> {
    let finder = RequestFinder { given, origin: query.origin.and_then(GitRemote::parse) };
    if let Some(named) = query.named {
        return finder.named(named.trim(), wanted)?.checked().map(FoundRequest::At);
    }
    if let Some(forge) = wanted {
        return Ok(match finder.in_variables(forge, None)? {
            Ok(address) => FoundRequest::At(address.checked()?),
            Err(missing) => FoundRequest::Unnamed(missing),
        });
    }
    match finder.ci_forge() {
        Some(forge) => match finder.in_variables(forge, None)? {
            Ok(address) if address.account(given)?.is_somebody() => {
                address.checked().map(FoundRequest::At)
            }
            _ => Ok(FoundRequest::Nothing),
        },
        None => Ok(FoundRequest::Nothing),
    }
}

struct RequestFinder<'a> {
    given: SiteInputs<'a>,
    origin: Option<GitRemote>,
}

impl RequestFinder<'_> {
    fn named(&self, named: &str, wanted: Option<ForgeKind>) -> Result<Address> {
        let Some(number) = parse_number(named.trim_start_matches(['#', '!'])) else {
            return Address::parse(named, self.given);
        };
        if let Some(remote) = &self.origin
            && let Some(address) = self.on_remote(remote, wanted, number)?
        {
            return Ok(address);
        }
        if let Some(forge) = wanted.or_else(|| self.ci_forge())
            && let Ok(address) = self.in_variables(forge, Some(number))?
        {
            return Ok(address);
        }
        let why = match &self.origin {
            Some(remote) => {
                format!("`origin` is at `{}`, an unknown forge", excerpt(&remote.host, 80))
            }
            None => "there is no `origin` on a forge here".into(),
        };
        Err(Failure::usage(format!("cannot tell where pull request {number} is: {why}"))
            .hint("give `--pr` its whole URL"))
    }

    /// Locates pull request `number` from a git remote. Uses a configured server if the remote is
    /// on one, and otherwise guesses the forge from the remote's URL.
    fn on_remote(
        &self,
        remote: &GitRemote,
        wanted: Option<ForgeKind>,
        number: u64,
    ) -> Result<Option<Address>> {
        let at = |forge: ForgeKind, server: String| {
            let project = forge.project_of(remote, &server)?;
            Some(Address { forge, server, project, number })
        };
        let all = || ForgeKind::ALL.into_iter().rev();
        for forge in wanted.into_iter().chain(all()) {
            if let Some(address) = forge.forge().server(self.given)?.and_then(|url| at(forge, url))
            {
                return Ok(Some(address));
            }
        }
        let forge = wanted.or_else(|| ForgeKind::resembling(remote));
        Ok(forge.and_then(|forge| {
            at(forge, forge.forge().likely_server(&remote.without_alias(forge.profile())))
        }))
    }

    fn ci_forge(&self) -> Option<ForgeKind> {
        let own = ForgeKind::ALL.into_iter().find(|forge| forge.forge().is_ci(self.given));
        own.or_else(|| self.in_jenkins().map(|address| address.forge))
    }

    /// The pull request that a Jenkins multibranch pipeline is building, on any forge.
    fn in_jenkins(&self) -> Option<Address> {
        Address::parse(self.given.env.get("CHANGE_URL")?, self.given).ok()
    }

    /// Reads the pull request's address from the forge's settings and CI variables. The inner error
    /// says which variables are missing.
    fn in_variables(&self, forge: ForgeKind, number: Option<u64>) -> Result<Result<Address>> {
        let site = forge.forge();
        let project = site.named_project(self.given)?;
        let number = number.map_or_else(|| site.named_number(self.given), |it| Ok(Ok(it)))?;
        if number.is_err()
            && let Some(address) = self.in_jenkins().filter(|address| address.forge == forge)
        {
            return Ok(Ok(address));
        }
        let server = site.server(self.given)?;
        let of_origin = || forge.project_of(self.origin.as_ref()?, server.as_ref()?);
        let project = project.or_else(|variables| of_origin().ok_or(variables));
        let server_variable = format!("`{}`", forge.profile().server.variable());
        match (server.ok_or(server_variable.as_str()), project, number) {
            (Ok(server), Ok(project), Ok(number)) => {
                Ok(Ok(Address { forge, server, project, number }))
            }
            (server, project, number) => {
                let missing = [server.err(), project.err(), number.err()].into_iter().flatten();
                Ok(Err(self.unnamed(forge, &missing.collect::<Vec<_>>().join(", "))))
            }
        }
    }

    fn unnamed(&self, forge: ForgeKind, variables: &str) -> Failure {
        let failure = Failure::usage(format!("no pull request on {} is named", forge.name()));
        let ways =
            format!("pass `--pr URL`, run this in a pull request's pipeline, or set {variables}");
        failure.hint(match self.ci_forge().filter(|&other| other != forge) {
            Some(other) => {
                format!(
                    "this job is on {}: use `--runbook {}`; or {ways}",
                    other.name(),
                    other.runbook()
                )
            }
            None => ways,
        })
    }
}
