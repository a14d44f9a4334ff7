//! Writes an audit's outputs (stdout, report files and the snapshot), and picks the exit code.

use std::path::PathBuf;

use anyhow::Result;

use super::args::OutputArgs;
use super::console::{self, without_colour};
use super::exit::Exit;
use super::watch::Last;
use crate::github::run::{Run, write_summary};
use crate::pipeline::Outcome;
use crate::pipeline::grader::Graded;
use crate::show::{self, Format, View};
use crate::util::environment::variable;
use crate::util::files;

/// With `last`, writes nothing if the result is the same as the one before.
pub fn write(graded: &Graded, output: &OutputArgs, last: Option<&mut Last>) -> Result<Exit> {
    let Outcome { report, audit, is_empty, .. } = &graded.outcome;
    if *is_empty {
        if last.is_none_or(|last| last.differs("", [])) {
            log::error!(
                "no tools, prompts or resources were found in {}: there is nothing to check",
                report.target
            );
        }
        return Ok(Exit::NothingToCheck);
    }
    if last.is_none_or(|last| last.differs(&audit.snapshot(), &report.findings)) {
        write_all(graded, output)?;
    }
    let is_unsaved = output.save.is_some() && !audit.is_gradable();
    Ok(if report.gate.passed && !is_unsaved { Exit::Passed } else { Exit::Failed })
}

/// Prints one format and writes the others to their files, even after one has failed.
pub fn emit(
    shown: Format,
    saved: &[(Format, PathBuf)],
    render: impl Fn(Format) -> String,
) -> Vec<Result<()>> {
    let save =
        |(format, path): &(_, PathBuf)| files::write(path, &without_colour(&render(*format)));
    [console::print(&render(shown))].into_iter().chain(saved.iter().map(save)).collect()
}

fn write_all(graded: &Graded, output: &OutputArgs) -> Result<()> {
    let Outcome { report, audit, .. } = &graded.outcome;
    let view = View { verbose: output.verbose, width: console::width() };
    let mut outcomes =
        emit(output.format(), &output.files, |format| show::render(report, format, view));
    if let Some(path) = &output.save {
        let refuse = |reason| log::warn!("{} was not written, because {reason}", path.display());
        if audit.evidence.stopped.is_some() {
            refuse("the audit was not finished");
        } else if graded.saves_its_baseline && !report.gate.passed {
            refuse(
                "it is the baseline of a gate that failed. To accept the changes, save it with --no-baseline",
            );
        } else if !audit.is_gradable() {
            refuse("the server could not be audited or lists nothing");
        } else {
            outcomes.push(files::write(path, &audit.snapshot()));
        }
    }
    if output.format() == Format::Github {
        let (run, repository) = (Run::from_environment().ok(), variable("GITHUB_REPOSITORY"));
        let files_url = run.and_then(|run| run.files_url(repository.as_deref(), None));
        outcomes.push(write_summary(report, files_url));
    }
    for caveat in report.gate.caveats.iter().filter(|_| output.format() != Format::Terminal) {
        log::warn!("{caveat}");
    }
    let unplaced = report.findings.iter().filter(|finding| finding.location.is_none()).count();
    if unplaced > 0 && output.formats().any(|format| format == Format::Sarif) {
        log::warn!(
            "no line was found for {}; SARIF has them as notifications only. Give --source, or commit a snapshot",
            crate::util::text::plural(unplaced, "finding")
        );
    }
    outcomes.into_iter().collect()
}
