//! `junior serve` and `junior serve setup`.

use clap::{Arg, ArgMatches, Command};
use junior_base::{Failure, Result};
use junior_forge::ForgeKind;
use junior_serve::{AppRegistration, RegisteredApp, ServerOption, ServerOptions};
use junior_settings::Overrides;

use crate::{Context, Exit, sink};

/// A placeholder for the server's address in the instructions, used if the user gave none.
const EXAMPLE_URL: &str = "https://junior.example.com";

#[derive(clap::Args)]
#[command(args_override_self = true, args_conflicts_with_subcommands = true)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Option<ServeAction>,
    #[command(flatten)]
    server: ServerFlags,
    #[command(flatten)]
    overrides: Overrides,
}

#[derive(clap::Subcommand)]
enum ServeAction {
    /// Create a GitHub App for the server, or show the steps for another forge
    Setup(SetupArgs),
}

#[derive(clap::Args)]
struct SetupArgs {
    /// The forge (default: GitHub if `--url` is given, and otherwise all of them)
    #[arg(value_parser = ForgeKind::ALL.map(ForgeKind::slug).map(clap::builder::PossibleValue::new))]
    forge: Option<String>,
    /// The address at which the forge can reach the server
    #[arg(long, value_name = "URL")]
    url: Option<String>,
    /// The GitHub organization that owns the App (default: your own account)
    #[arg(long, alias = "org", value_name = "NAME", requires = "url")]
    organization: Option<String>,
    /// The App's name, which must be unique on GitHub
    #[arg(long, requires = "url")]
    name: Option<String>,
    /// The address of the local page that sends your browser to GitHub
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:0")]
    listen: String,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    if let Some(ServeAction::Setup(setup)) = &args.action {
        return set_up(setup, context);
    }
    let mut launch = context.launch(args.overrides)?;
    if let Some(level) = context.log_level {
        launch.overrides.set("log_level", level)?;
    }
    let env =
        args.server.0.into_iter().fold(launch.env.clone(), |env, (name, it)| env.with(name, it));
    let options = ServerOptions::read(&env, &launch.cwd)?;
    junior_serve::serve(launch, options, &context.cancel)?;
    Ok(Exit::Stopped)
}

fn set_up(args: &SetupArgs, context: &Context) -> Result<Exit> {
    let forge = args.forge.as_deref().and_then(ForgeKind::of_slug);
    let url = args.url.as_deref().map(|url| url.trim().trim_end_matches('/'));
    if url.is_some_and(|url| !url.starts_with("https://") && !url.starts_with("http://")) {
        return Err(Failure::usage("`--url` is not a web address")
            .hint(format!("write it like `{EXAMPLE_URL}`")));
    }
    let text = match (forge, url) {
        (None | Some(ForgeKind::GitHub), Some(server_url)) => {
            let (organization, name) = (args.organization.as_deref(), args.name.as_deref());
            let show = |page: &str| sink::print(format!("Open this in your browser: {page}\n"));
            let app = AppRegistration { server_url, organization, name, listen: &args.listen };
            next_steps(&app.run(&context.launch(Overrides::default())?, &show, &context.cancel)?)
        }
        (Some(forge), _) => instructions(&[forge], url.unwrap_or(EXAMPLE_URL)),
        (None, None) => instructions(&ForgeKind::ALL, EXAMPLE_URL),
    };
    sink::print(text)?;
    Ok(Exit::Success)
}

fn next_steps(RegisteredApp { install_url, variables_file }: &RegisteredApp) -> String {
    let variables = variables_file.display();
    format!(
        "The App is made. Its key and the server's other variables are in `{variables}`.\n  \
         1. Install it on your repositories: {install_url}\n  \
         2. Add a model and its key to those variables, and start `junior serve` with them.\n"
    )
}

fn instructions(forges: &[ForgeKind], url: &str) -> String {
    let mut lines = vec![
        "Set `JUNIOR_WEBHOOK_SECRET` to a long random text, which is the secret below.".to_owned(),
        "Set `JUNIOR_REPOSITORIES` to the repositories to serve, such as `acme/*`.".to_owned(),
    ];
    for &forge in forges {
        lines.push(format!("\n{}", forge.name()));
        if forge == ForgeKind::GitHub {
            lines.push(format!(
                "  `junior serve setup --url {url} --organization NAME` makes an App. Without one:"
            ));
        }
        let steps = forge.webhook_instructions(url);
        lines.extend(steps.lines().zip(1..).map(|(step, number)| format!("  {number}. {step}")));
    }
    lines.join("\n") + "\n"
}

/// The flags of [`ServerOption::ALL`] that were given, each as its variable and its value.
struct ServerFlags(Vec<(String, String)>);

impl clap::Args for ServerFlags {
    fn augment_args(command: Command) -> Command {
        command.args(ServerOption::ALL.iter().map(|option| {
            let default = option.default.map(|value| format!(" [default: {value}]"));
            let (help, variable) = (option.help, option.variable());
            let help = format!("{help}{} [env: {variable}]", default.unwrap_or_default());
            let flag = Arg::new(option.flag).long(option.flag).value_name(option.value_name);
            flag.help(help).help_heading("Server")
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for ServerFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |option: &ServerOption| {
            Some((option.variable(), matches.get_one::<String>(option.flag)?.clone()))
        };
        Ok(Self(ServerOption::ALL.iter().filter_map(given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.0.extend(Self::from_arg_matches(matches)?.0);
        Ok(())
    }
}
