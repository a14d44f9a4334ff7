//! Standard output for the report, and standard error for progress and messages.

use std::io::{ErrorKind, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::gather::Progress;
use crate::show::page::{RED, YELLOW};
use crate::util::secrets::Secrets;
use crate::util::text::{clip, printable};
use anyhow::{Context, Result};

/// A log gets the current step this often, if it has changed.
const WORTH_A_LINE: Duration = Duration::from_secs(2);

static IS_HUSHED: AtomicBool = AtomicBool::new(false);

/// Shows no more progress.
pub fn hush() {
    IS_HUSHED.store(true, Ordering::Relaxed);
}

/// Asks the person at the terminal, and takes no one there for a no.
pub fn confirm(question: &str) -> bool {
    if !std::io::stdin().is_terminal()
        || !std::io::stderr().is_terminal()
        || IS_HUSHED.load(Ordering::Relaxed)
    {
        return false;
    }
    note(question);
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer).is_ok()
        && crate::util::text::among(&answer.trim().to_lowercase(), "y yes")
}

/// Prints to stdout, in colour where that is wanted. A reader that has left is no error.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = std::io::stdout().lock();
    let is_plain = text.contains('\x1b')
        && anstream::AutoStream::choice(&std::io::stdout()) == anstream::ColorChoice::Never;
    let written = if is_plain {
        stdout.write_all(without_colour(text).as_bytes())
    } else {
        anstream::AutoStream::always(&mut stdout).write_all(text.as_bytes())
    };
    match written.and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => other.context("cannot write to stdout"),
    }
}

pub fn without_colour(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

pub fn width() -> usize {
    terminal_size::terminal_size_of(std::io::stdout())
        .map_or(80, |(width, _)| usize::from(width.0).clamp(40, 100))
}

fn say(style: anstyle::Style, label: &str, message: &str) {
    let lines: Vec<_> =
        Secrets::from_environment().redact(message).lines().map(printable).collect();
    let _ = writeln!(anstream::stderr(), "{style}{label}{style:#}{}", lines.join("\n"));
}

pub fn error(message: &str) {
    say(RED, "error: ", message);
}

pub fn warn(message: &str) {
    say(YELLOW, "warning: ", message);
}

pub fn note(message: &str) {
    say(anstyle::Style::new(), "", message);
}

pub fn interrupted() {
    let clear = if std::io::stderr().is_terminal() { "\r\x1b[2K" } else { "" };
    let _ = writeln!(std::io::stderr(), "{clear}mcpcheck: interrupted");
}

/// Shows what mcpcheck is waiting for, until it is dropped.
pub struct Spinner {
    bar: ProgressBar,
    pub progress: Progress,
    logger: Option<tokio::task::JoinHandle<()>>,
}

impl Spinner {
    pub fn start(secrets: Secrets) -> Self {
        Self::hiding(|| secrets)
    }

    /// Asks for the secrets at the first step.
    pub fn hiding(secrets: impl FnOnce() -> Secrets + Send + 'static) -> Self {
        if IS_HUSHED.load(Ordering::Relaxed) {
            return Self { bar: ProgressBar::hidden(), progress: Arc::new(|_| {}), logger: None };
        }
        let bar = ProgressBar::new_spinner().with_style(
            ProgressStyle::with_template("{spinner} {elapsed:>3} {wide_msg}")
                .unwrap_or_else(|_| ProgressStyle::default_spinner()),
        );
        let step = Arc::new(Mutex::new(None::<String>));
        let (shown, latest, secrets) = (bar.clone(), step.clone(), LazyLock::new(secrets));
        let progress: Progress = Arc::new(move |step| {
            let message = printable(&clip(&secrets.redact(&step.to_string()), 120));
            shown.set_message(message.clone());
            *latest.lock().unwrap_or_else(PoisonError::into_inner) = Some(message);
        });
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
            return Self { bar, progress, logger: None };
        }
        let logger = tokio::spawn(async move {
            loop {
                tokio::time::sleep(WORTH_A_LINE).await;
                if let Some(message) = step.lock().unwrap_or_else(PoisonError::into_inner).take() {
                    note(&format!("mcpcheck: {message}"));
                }
            }
        });
        Self { bar, progress, logger: Some(logger) }
    }
}

impl Drop for Spinner {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
        self.logger.iter().for_each(tokio::task::JoinHandle::abort);
    }
}
