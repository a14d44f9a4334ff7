//! Writes an audit's outputs (stdout, report files and the snapshot), and picks the exit code.

use anyhow::Result;

use super::args::OutputArgs;
use super::console;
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

/// Writes every output, even after one has failed.
fn write_all(graded: &Graded, output: &OutputArgs) -> Result<()> {
    let Outcome { report, audit, .. } = &graded.outcome;
    let view = View { verbose: output.verbose, width: console::width() };
    let mut outcomes = vec![console::print(&show::render(report, output.format(), view))];
    for (format, path) in &output.files {
        outcomes.push(files::write(
            path,
            &console::without_colour(&show::render(report, *format, view)),
        ));
    }
    match &output.save {
        Some(path) if audit.evidence.stopped.is_some() => {
            log::warn!("{} was not written, because the audit was not finished", path.display())
        }
        Some(path) if graded.saves_its_baseline && !report.gate.passed => log::warn!(
            "{} was not written, because it is the baseline of a gate that failed. To accept the changes, save it with --no-baseline",
            path.display()
        ),
        Some(path) if audit.is_gradable() => outcomes.push(files::write(path, &audit.snapshot())),
        Some(path) => log::warn!(
            "{} was not written, because the server could not be audited or lists nothing",
            path.display()
        ),
        None => {}
    }
    if output.format() == Format::Github {
        let files_url = Run::from_environment()
            .ok()
            .and_then(|run| run.files_url(variable("GITHUB_REPOSITORY").as_deref(), None));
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
