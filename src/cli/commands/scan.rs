//! `mcpcheck scan`: static analysis of a server's source, with optional fixes.

use std::path::{Path, PathBuf};

use crate::cli::args::ReportArgs;
use crate::cli::exit::Exit;
use crate::cli::{console, output};
use crate::gather::source::{edits::patch, scan};
use crate::pipeline::grader::Grader;
use crate::pipeline::{self, settings};
use crate::util::files;
use crate::util::text::{plural, printable};
use anyhow::Result;

#[derive(clap::Args)]
pub struct Args {
    /// A folder or a file [default: the config's source, or the working directory]
    path: Option<PathBuf>,
    /// Make the mechanical fixes: prints go to stderr, and optional types take None
    #[arg(long)]
    fix: bool,
    /// Show those fixes as a diff, and change nothing
    #[arg(long)]
    diff: bool,
    #[command(flatten)]
    report: ReportArgs,
}

pub fn run(args: &Args) -> Result<Exit> {
    crate::pipeline::warm_up();
    let config = settings::config(args.report.config.as_deref())?;
    let path = args.path.as_ref().or(args.report.source.as_ref());
    let tree = settings::tree(path, &config)?;
    let grader = Grader::new(&args.report.options(), &config, None)?;
    let label = path.map_or(Path::new("."), PathBuf::as_path).display().to_string();
    if args.fix || args.diff {
        let options = pipeline::Options { config, ..Default::default() };
        let findings = pipeline::run(scan::evidence(&tree, &label), options).audit.findings;
        let edits = findings
            .iter()
            .filter_map(|own| Some((own.location.as_ref()?.file.as_str(), &own.edits[..])));
        let patches = patch::plan(&tree, &tree.read(), edits);
        if args.diff {
            console::print(&patches.iter().map(patch::Patch::diff).collect::<String>())?;
            log::info!("{} would change", plural(patches.len(), "file"));
            return Ok(Exit::Passed);
        }
        for patch in &patches {
            files::write(&patch.path, &patch.after)?;
            log::info!("Fixed {}", printable(&patch.path.to_string_lossy()));
        }
    }
    let evidence = scan::evidence(&tree, &label);
    for skipped in evidence.not_checked.iter().filter(|_| evidence.catalog.tools.is_empty()) {
        log::warn!("skipped {}: {}", skipped.what, skipped.reason);
    }
    output::write(&grader.grade(evidence), &args.report.output, None)
}
