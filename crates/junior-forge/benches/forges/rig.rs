//! A pull request that adds one file, and a connection to it.

use std::fmt::Write;
use std::sync::Arc;

use junior_base::{Cancel, Environment, Result, Secret};
use junior_change::{Change, Contents, Side, parse_diff};
use junior_forge::{
    Address, Connection, Discussion, ForgeHooks, ForgeKind, ForgeSetting, ForgeValue,
    PublishCounts, SettingRole,
};
use junior_review::Policy;
use junior_review::history::{ReconcileRules, ReviewedCode};
use junior_review::render::Footer;
use junior_review::{Finding, Review};
use junior_testkit::forge::{Brand, Forge, Token, is_write};
use junior_testkit::http::Request;
use junior_testkit::repo::Repo;

const PATH: &str = "rates.py";

/// A benchmark's test forge and repository, with a pull request that adds one file.
pub(crate) struct Rig {
    pub forge: Forge,
    repo: Repo,
    base: String,
    head: String,
    change: Change,
    text: Arc<str>,
}

impl Rig {
    pub(crate) fn new(brand: Brand, lines: u32) -> Self {
        let repo = Repo::new();
        let base = repo.write("README.md", "A shop.\n").commit("Start the shop");
        let mut text = String::new();
        for line in 1..=lines {
            writeln!(text, "rate_{line} = load({line})").unwrap();
        }
        let head = repo.branch("feature").write(PATH, &text).commit("Add rates");
        let (forge, change) = (Forge::start(brand, &repo), change_in(&repo));
        Self { forge, repo, base, head, change, text: text.into() }
    }

    /// Pushes a change to every line.
    pub(crate) fn rewrite(&mut self) {
        self.text = self.text.replace("load", "read").into();
        self.head = self.repo.write(PATH, &*self.text).commit("Read the rates");
        self.change = change_in(&self.repo);
        self.forge.push(&self.repo);
    }

    pub(crate) fn code(&self) -> ReviewedCode<'_> {
        let Self { base, head, change, .. } = self;
        ReviewedCode {
            base,
            head,
            target: "main",
            change,
            contents: self,
            since: None,
            is_borrowed: false,
        }
    }

    pub(crate) fn read(&self) -> Discussion {
        with_hooks(|hooks| self.connect().read(hooks)).unwrap().1.unwrap()
    }

    pub(crate) fn publish(&self, review: &Review) -> PublishCounts {
        let (connection, footer) = (self.connect(), Footer::default());
        let (code, policy) = (self.code(), Policy::default());
        with_hooks(|hooks| connection.publish_review(review, &footer, code, rules(&policy), hooks))
            .unwrap()
    }

    pub(crate) fn writes(&self) -> Vec<Request> {
        self.forge.requests().into_iter().filter(is_write).collect()
    }

    fn connect(&self) -> Connection {
        let variables = self.forge.variables(Token::Writer);
        let value = |setting: &'static ForgeSetting| {
            let (_, text) = variables.iter().find(|(name, _)| setting.variables.contains(name))?;
            Some(match setting.role {
                SettingRole::Token => (setting, ForgeValue::Secret(Secret::new(text))),
                _ => (setting, ForgeValue::Text(text.clone())),
            })
        };
        let settings = ForgeKind::all_settings().filter_map(value).collect();
        let is_it = |kind: &ForgeKind| kind.variables().iter().any(|it| it.name == variables[1].0);
        let forge = ForgeKind::ALL.into_iter().find(is_it).unwrap();
        let (server, project) = (self.forge.server_url(), self.forge.project());
        let address = Address { forge, server, project, number: 1 };
        Connection::new(address, &settings, &Environment::default()).unwrap()
    }
}

impl Contents for Rig {
    fn read(&self, side: Side, path: &str) -> Result<Option<Arc<str>>> {
        Ok((side == Side::New && path == PATH).then(|| Arc::clone(&self.text)))
    }
}

/// A review with one finding on each of these lines.
pub(crate) fn review(lines: impl Iterator<Item = u32>) -> Review {
    let finding = |line| Finding {
        id: format!("{line:08x}"),
        file_path: Some(PATH.into()),
        line_number: Some(line),
        message: format!("`rate_{line}` may be negative, and nothing checks it."),
        ..Finding::default()
    };
    Review { comments: lines.map(finding).collect(), ..Review::default() }
}

fn change_in(repo: &Repo) -> Change {
    parse_diff(repo.git(&["diff", "main", "feature"]) + "\n").unwrap()
}

fn with_hooks<T>(work: impl FnOnce(ForgeHooks) -> T) -> T {
    work(ForgeHooks { cancel: &Cancel::new(), note: &|note| panic!("{note}") })
}

pub(crate) fn rules(policy: &Policy) -> ReconcileRules<'_> {
    ReconcileRules { policy, author: "", is_incremental: true }
}
