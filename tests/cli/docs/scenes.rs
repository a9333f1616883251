//! The projects and services that the manual's examples run against. All are on loopback.

use std::any::Any;
use std::ffi::OsString;

use junior_testkit::agents::Cli;
use junior_testkit::cloud::aws;
use junior_testkit::forge::{Brand, Forge, Person, Token};
use junior_testkit::http::Proxy;
use junior_testkit::repo::Repo;

use super::model::{self, FAULTY_LINE, FIXED_LINE};
use crate::linters::sarif;
use crate::project::{CART, Project};
use crate::ui::page::Page;

/// Where a page's examples run.
pub(super) struct Scene {
    pub project: Project,
    /// Text on the page that readers replace with their own value, and this scene's value.
    placeholders: Vec<(&'static str, String)>,
    /// The servers that must run for as long as the examples do.
    services: Vec<Box<dyn Any>>,
}

impl Scene {
    /// The proxy refuses every address but loopback, so an example cannot reach a real service.
    fn new(project: Project) -> Self {
        let proxy = Proxy::start();
        let project = project.env("HTTPS_PROXY", proxy.url()).env("HTTP_PROXY", proxy.url());
        let project = project.env("NO_PROXY", "127.0.0.1");
        Self { project, placeholders: Vec::new(), services: vec![Box::new(proxy)] }
    }

    fn env<N: Into<OsString>, V: Into<OsString>>(
        mut self,
        variables: impl IntoIterator<Item = (N, V)>,
    ) -> Self {
        for (name, value) in variables {
            self.project = self.project.env(name, value);
        }
        self
    }

    fn placeholder(mut self, text: &'static str, value: impl Into<String>) -> Self {
        self.placeholders.push((text, value.into()));
        self
    }

    fn service(mut self, service: impl Any) -> Self {
        self.services.push(Box::new(service));
        self
    }

    /// The page with this scene's values in place of its placeholders.
    pub(super) fn fill_in(&self, page: &str) -> String {
        self.placeholders.iter().fold(page.into(), |page, (text, value)| page.replace(text, value))
    }
}

/// A branch that adds a fault, and a model that finds it.
pub(super) fn change() -> Scene {
    let model = model::start();
    Scene::new(Project::with_change().served_by(&model)).service(model)
}

/// junior's own folder, as far as the guides need it. They bring their own stored answers.
pub(super) fn own_folder() -> Scene {
    let project = Project::from(Repo::without_git());
    project.link("examples", concat!(env!("CARGO_MANIFEST_DIR"), "/examples"));
    Scene::new(project)
}

/// A history in which a small commit fixes the fault.
pub(super) fn history_with_a_fix() -> Scene {
    let scene = change();
    let fixed = CART.replace(FAULTY_LINE, FIXED_LINE);
    scene.project.write("cart.py", fixed).commit("Fix the average of an empty cart");
    scene
}

/// The change, and a linter's report on it.
pub(super) fn linted() -> Scene {
    let scene = change();
    scene.project.write("../ruff.sarif", sarif(&[("cart.py", 7, "Possible SQL injection")]));
    scene
}

/// The change, with keys for Anthropic and OpenAI and no model chosen.
pub(super) fn providers() -> Scene {
    let model = model::start();
    Scene::new(Project::with_change())
        .env([("ANTHROPIC_BASE_URL", model.url()), ("OPENAI_BASE_URL", model.url())])
        .env([("ANTHROPIC_API_KEY", "key-for-tests"), ("OPENAI_API_KEY", "key-for-tests")])
        .service(model)
}

/// The change, with access keys for a fake AWS that checks their signature.
pub(super) fn bedrock() -> Scene {
    let model = model::start().behind(aws::gate(3600));
    Scene::new(Project::with_change())
        .env([("AWS_ENDPOINT_URL", model.url())])
        .env([("AWS_ACCESS_KEY_ID", aws::USER_KEY_ID), ("AWS_SECRET_ACCESS_KEY", aws::SECRET_KEY)])
        .placeholder("us-east-1", aws::REGION)
        .service(model)
}

/// The change, with the real Claude Code and Codex logged in to the scripted model.
pub(super) fn agent_clis() -> Scene {
    let (model, project) = (model::start(), Project::with_change());
    let variables = [Cli::Claude, Cli::Codex].map(|cli| cli.set_up(project.home(), &model));
    Scene::new(project).env(variables.concat()).service(model)
}

/// The change, and a hub that serves a real, tiny model. Its verdict is chance, so nothing blocks.
pub(super) fn model_hub() -> Scene {
    let project = Project::with_change();
    let hub = crate::local::live::hub(&project);
    Scene::new(project)
        .env([("HF_ENDPOINT", hub.url())])
        .env([("MAX_TOKENS_PER_AGENT", "300"), ("JUNIOR_FAIL_ON", "never")])
        .service(hub)
}

/// The change, with `junior ui` running on it at the address in `PAGE`.
pub(super) fn open_review_page() -> Scene {
    let scene = change();
    let page = Page::open(&scene.project, "");
    let address = format!("http://{}/{}/", page.host, page.token);
    scene.env([("PAGE", address)]).service(page)
}

/// The change as pull request 1 on `origin`, with a token.
pub(super) fn pull_request(brand: Brand) -> Scene {
    let (scene, forge) = on_forge(brand);
    scene.service(forge)
}

/// A pull request that junior has reviewed, where a maintainer has replied to the finding.
pub(super) fn conversation() -> Scene {
    let (scene, forge) = on_forge(Brand::GitHub);
    scene.project.junior("run --pr 1 --publish").exits(0);
    let thread = forge.comments().into_iter().find(|comment| comment.place.is_some()).unwrap();
    forge.reply_as(Person::Maintainer, thread.id, "Can the list really be empty?");
    scene.service(forge)
}

/// A forge and a model for `junior serve`, which listens on a free port.
pub(super) fn server() -> Scene {
    pull_request(Brand::GitLab).placeholder(":8080", ":0")
}

fn on_forge(brand: Brand) -> (Scene, Forge) {
    let scene = change();
    let forge = Forge::start(brand, &scene.project);
    scene.project.git(&["remote", "add", "origin", &forge.git_url()]);
    let [server, token] = forge.variables(Token::Writer);
    let scene = scene.placeholder("your-token", &token.1).env([server, token]);
    (scene, forge)
}
