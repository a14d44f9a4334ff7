//! `explain`, `schema`, `completions` and `man`: the built-in reference documentation.

use crate::cli::console;
use crate::cli::exit::Exit;
use crate::judge::rules;
use crate::model::change::ChangeKind;
use crate::show::{reference, to_json};
use crate::util::text::did_you_mean;
use anyhow::{Context, Result, bail};

#[derive(clap::Args)]
pub struct Args {
    /// A rule's id or a kind of change; without it, all are listed
    rule: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print Markdown
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
}

pub fn run(args: &Args) -> Result<Exit> {
    let text = match args.rule.as_deref().map(|id| rules::find(id).ok_or(id)) {
        None if args.json => to_json(&rules::all().map(reference::json).collect::<Vec<_>>()),
        None if args.markdown => reference::markdown(),
        None => reference::list(console::width()),
        Some(Ok(rule)) if args.json => to_json(&reference::json(rule)),
        Some(Ok(rule)) if args.markdown => reference::section(rule),
        Some(Ok(rule)) => reference::explain(rule, console::width()),
        Some(Err(id)) if let Ok(kind) = id.parse::<ChangeKind>() => match args.json {
            true => to_json(&reference::change_json(kind)),
            false => reference::change(kind),
        },
        Some(Err(id)) => bail!(
            "there is no rule `{id}`.{} `mcpcheck explain` lists them",
            did_you_mean(id, rules::all().map(|rule| rule.id))
        ),
    };
    console::print(&text).map(|()| Exit::Passed)
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Schema {
    Report,
    Config,
}

pub fn schema(which: Schema) -> Result<Exit> {
    let schema = match which {
        Schema::Report => schemars::schema_for!(crate::model::report::Report),
        Schema::Config => schemars::schema_for!(crate::model::config::Config),
    };
    console::print(&to_json(&schema)).map(|()| Exit::Passed)
}

pub fn completions(mut command: clap::Command, shell: clap_complete::Shell) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "mcpcheck", &mut script);
    console::print(&String::from_utf8_lossy(&script)).map(|()| Exit::Passed)
}

pub fn man(command: clap::Command) -> Result<Exit> {
    let mut page = Vec::new();
    clap_mangen::Man::new(command).render(&mut page).context("cannot write the manual page")?;
    console::print(&String::from_utf8_lossy(&page)).map(|()| Exit::Passed)
}

pub fn features(listing: &std::path::Path) -> Result<Exit> {
    let evidence = crate::model::snapshot::parse(&crate::util::files::read_text(listing)?)?;
    let config = crate::model::config::Config::default();
    let features = crate::judge::facts::reading::features(&crate::judge::facts::Facts::new(
        &evidence,
        &config,
        &[],
    ));
    console::print(&format!("{features}\n")).map(|()| Exit::Passed)
}
