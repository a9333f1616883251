//! The harnesses that run an agent CLI, such as Claude Code.

use junior_agents::{AgentCli, AgentOptions, CliSpec, SpareKey};
use junior_base::{Cancel, Environment, Result, Secret};
use junior_harness::Harness;

use super::kind::{
    HarnessCandidate, HarnessInfo, HarnessKind, HarnessSettings, Purpose, Readiness,
};
use crate::Host;

impl HarnessKind for CliSpec {
    fn about(&self) -> HarnessInfo {
        HarnessInfo {
            name: self.name,
            aliases: &[],
            description: self.title,
            variables: self.variables,
            needs: "its own login is enough; these are optional",
        }
    }

    fn build(
        &'static self,
        given: HarnessSettings<'_>,
        purpose: Purpose,
        host: Host<'_>,
    ) -> Result<Box<dyn Harness>> {
        given.ensure_takes(self.name, self.efforts, self.has_fast_mode)?;
        let agent = AgentCli::new(self, options(given))?;
        if purpose == Purpose::Run {
            agent.ensure_installed(host.cancel)?;
        }
        Ok(Box::new(agent))
    }

    fn readiness(&'static self, given: HarnessSettings<'_>, cancel: &Cancel) -> Readiness {
        // The configured model may be meant for another harness.
        let agent = AgentCli::new(self, AgentOptions { model: None, ..options(given) });
        let checkup = agent.map(|agent| agent.check_up(cancel));
        let version = checkup.as_ref().ok().and_then(|checkup| checkup.version.clone());
        let login = checkup.and_then(|checkup| checkup.login).map(|login| format!("uses {login}"));
        Readiness {
            version,
            efforts: self.efforts,
            fast: self.has_fast_mode,
            ..self.about().readiness(login)
        }
    }

    fn has_own_login(&self) -> bool {
        true
    }

    fn is_automatic(&self, _: &Environment) -> bool {
        true
    }

    fn build_if_ready(
        &'static self,
        given: HarnessSettings<'_>,
        _: Purpose,
        host: Host<'_>,
    ) -> Result<HarnessCandidate> {
        let agent = AgentCli::new(self, options(given))?;
        if !agent.is_on_path() {
            return Ok(HarnessCandidate::Absent);
        }
        let login = agent.check_up(host.cancel).login;
        host.cancel.check()?;
        if let Err(why) = login {
            return Ok(HarnessCandidate::Unready(why));
        }
        self.about().announce_as_first_ready(host);
        given.ensure_takes(self.name, self.efforts, self.has_fast_mode)?;
        Ok(HarnessCandidate::Chosen(Box::new(agent)))
    }
}

fn options(given: HarnessSettings<'_>) -> AgentOptions {
    let llm = &given.settings.llm;
    // If `llm.base_url` is set, the keys belong to that server. The CLI does not know its address,
    // so it must not get them.
    let spare = |key: &Option<Secret>, base_url: &Option<String>| {
        let key = key.clone().filter(|_| llm.base_url.is_none())?;
        Some(SpareKey { key, base_url: base_url.clone() })
    };
    AgentOptions {
        model: llm.model.clone(),
        effort: given.effort(),
        fast: llm.fast,
        allow_commands: llm.allow_commands,
        timeout: llm.timeout,
        env: given.without_forge_tokens(),
        anthropic: spare(&llm.anthropic_api_key, &llm.anthropic_base_url),
        openai: spare(&llm.openai_api_key, &llm.openai_base_url),
        gemini: spare(&llm.gemini_api_key, &None),
    }
}
